"""Finding what bears on a question, handing it to agents, and learning how that went."""
