"""What the benchmarks share: the server, the clients and the work that they are given."""
