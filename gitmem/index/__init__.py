"""Disposable indexes derived from the branch: SQLite for queries, Whoosh for search."""
