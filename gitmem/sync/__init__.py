"""Exchanging the branch with a remote, and the conflicts that merging leaves."""
