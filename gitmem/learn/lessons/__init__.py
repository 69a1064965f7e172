"""What a session's traces prove, with no model. Each module finds one kind of lesson."""
