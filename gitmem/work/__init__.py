"""Tasks, claims, checkpoints, handoffs and resuming."""
