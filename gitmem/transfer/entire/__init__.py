"""Importing the sessions that Entire keeps on a branch of the repository."""

NAME = "entire"
BRANCH = "entire/checkpoints/v1"
FETCH_IT_ALL = f"git fetch --refetch --no-filter origin {BRANCH}"
