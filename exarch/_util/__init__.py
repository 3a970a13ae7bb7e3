"""Files, JSON, threads and the clock. Nothing here knows about models."""
