"""One completion: its attempts, the stream loop and the retries."""
