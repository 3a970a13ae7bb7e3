import asyncio

import instructor
import litellm
from pydantic import BaseModel


class Person(BaseModel):
    name: str
    age: int


asking = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Ada is 36."}], "response_model": Person}
client = instructor.from_litellm(litellm.completion)
asked_again, response = client.chat.completions.create_with_completion(**asking, max_retries=2)


async def awaited():
    completions = instructor.from_litellm(litellm.acompletion, async_client=True).chat.completions
    partials = [each async for each in completions.create_partial(**asking)]
    return partials[-1].age, (await completions.create(**asking)).age


RESULT = [asked_again.age, response.usage.total_tokens, *asyncio.run(awaited())]
