"""Many rows through one engine: read, planned, sent within a budget, and journalled."""
