"""What wraps a backend: fallback, the reply cache, tracing, and connecting late."""
