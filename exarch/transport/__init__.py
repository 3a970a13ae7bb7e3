"""Pooled HTTP that can be cancelled in any phase, and server-sent events."""
