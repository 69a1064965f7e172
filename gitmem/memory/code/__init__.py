"""Fingerprinting cited code, and finding it again."""
