"""Skills: drafting them, settling their uses, and installing them for agents."""
