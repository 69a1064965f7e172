"""Moving records in from other tools, and out as JSON lines."""
