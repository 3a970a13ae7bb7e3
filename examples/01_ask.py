"""One question, one whole answer, and what it cost."""

import exarch

reply = exarch.ask("Why is the sky blue?", system="Answer in two sentences.")
print(reply)
print(reply.usage)
