"""Remembering what an adapter built. Without it only the speed changes."""
