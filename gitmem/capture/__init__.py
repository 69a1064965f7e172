"""Git hooks that record commits as they happen."""
