"""The fuzzers' targets. Each takes any bytes and a folder, and fails only where exarch is at fault."""
