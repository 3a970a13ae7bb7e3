"""Sending the rows, within the job's limits."""
