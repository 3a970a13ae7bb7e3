"""A repeated request is answered from disk, in this run or a later one."""

import exarch

provider = exarch.connect(cache=True)
for _ in range(2):
    reply = provider.ask("Why is the sky blue?")
    print(reply.cached, reply.usage)
