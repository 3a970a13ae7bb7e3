"""Text as it arrives. If the reply breaks off, the loop raises."""

import exarch

provider = exarch.connect(max_tokens=1000)
with provider.stream("Tell a very short story about a lighthouse.") as stream:
    for text in stream:
        print(text, end="", flush=True)
print(f"\n{stream.reply.stop_reason}: {stream.reply.usage}")
