"""Embeddings. Only here are the packages of the `semantic` extra imported, and only when used."""
