"""Another model answers when the first is held, down or out of credit."""

import exarch

provider = exarch.connect("claude-sonnet-5-5", fallback=["gpt-6-luna"], headers={"X-Title": "my-app"})
reply = provider.ask("Why is the sky blue?")
print(f"{reply.model} on {reply.account} took {reply.seconds:.1f} s (request {reply.request_id})")
