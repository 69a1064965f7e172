"""Jobs that span features: set-up, settings, editing, status and repair."""
