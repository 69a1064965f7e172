"""Typed records, their file format and their field-by-field merge."""
