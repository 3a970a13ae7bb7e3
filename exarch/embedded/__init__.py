"""A real model in this process, for trying exarch with no key. It needs the `embedded` extra."""
