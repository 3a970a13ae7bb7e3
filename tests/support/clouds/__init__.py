"""Strict stand-ins for Bedrock, Azure, Vertex and Ollama."""
