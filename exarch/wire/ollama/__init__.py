"""Ollama's own chat route."""
