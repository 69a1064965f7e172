"""Goals: tasks that a runner drives to their end with an agent."""
