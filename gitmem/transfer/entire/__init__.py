"""Importing the sessions that Entire keeps in the repository."""

NAME = "entire"
BRANCH = "entire/checkpoints/v1"
REFS = "refs/entire/checkpoints/"  # one for each checkpoint, in later releases
FETCH_IT_ALL = f"git fetch --refetch --no-filter origin {BRANCH}"
