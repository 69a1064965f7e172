"""Learning more with a language model, which is opt-in."""
