"""Each cloud's models: how they are listed, where each is served, and what it costs."""
