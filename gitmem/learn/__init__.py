"""Learning from captured work: observations, summaries, skills, the profile and statistics."""
