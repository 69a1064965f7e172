"""Memories and their lifecycle."""
