"""Google Vertex AI, which serves other vendors' wires at its own paths."""
