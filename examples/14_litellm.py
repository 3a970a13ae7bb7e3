"""A litellm program, with only its import changed."""

import exarch.litellm as litellm

messages = [{"role": "user", "content": "Why is the sky blue?"}]
try:
    response = litellm.completion("claude-sonnet-5-5", messages, max_tokens=1000, fallbacks=["gpt-6-luna"])
except litellm.RateLimitError as error:
    print("Try again after", error.resets_at)
else:
    print(response.choices[0].message.content, response.usage.cost)
