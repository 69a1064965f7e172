"""Transactions on the gitmem/main branch."""
