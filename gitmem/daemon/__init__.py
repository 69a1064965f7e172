"""One process for each repository, which runs jobs and serves hooks and commands warm."""
