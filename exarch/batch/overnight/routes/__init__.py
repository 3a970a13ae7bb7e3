"""Each vendor's Batch API: its routes, and the envelopes around the wire's own bodies."""
