"""A durable queue of background work."""
