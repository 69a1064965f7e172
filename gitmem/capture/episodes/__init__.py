"""From a session's traces to its pieces of work, their outcomes and their digests."""
