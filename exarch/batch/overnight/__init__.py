"""Sending a job through its vendor's Batch API, which is slower and costs half."""
