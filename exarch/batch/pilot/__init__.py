"""Trying a job on a few rows, and estimating the rest."""
