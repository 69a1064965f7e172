"""Purging records and strings from everything that gitmem keeps."""
