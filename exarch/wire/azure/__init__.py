"""Azure, which serves OpenAI's wires by deployment."""
