"""Recording work as it happens: git's hooks, agents' hooks and transcripts, and episodes."""
