"""The operator's profile, in the personal store."""
