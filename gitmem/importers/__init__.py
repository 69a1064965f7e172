"""Bringing records in from other tools' files, and writing them out."""
