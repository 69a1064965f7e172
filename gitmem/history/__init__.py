"""Reading the past: points in time, differences, undoing, and why things are as they are."""
