"""What is left of each account, and the holds that keep requests out of a known limit."""
