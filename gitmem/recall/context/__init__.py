"""Context packets: what an agent is told unasked."""
