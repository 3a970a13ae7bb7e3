"""What callers hold: requests, replies, usage, deltas and settings."""
