"""Keeping a job within `max_cost` and `max_total_tokens`."""
