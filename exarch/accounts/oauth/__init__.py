"""Sign in with ChatGPT: OpenAI's token-sharing route for open-source apps."""
