"""Many questions at once, with a tool that runs on the program's own event loop."""

import asyncio

import exarch


async def high_water(port: str) -> str:
    """The time of today's high water at a port."""
    await asyncio.sleep(0.1)
    return "06:10"


async def main():
    provider = exarch.connect(max_tokens=1000)
    questions = [provider.ask_async(f"When is high water at {port}?", tools=[high_water]) for port in ("Oban", "Wick")]
    for reply in await asyncio.gather(*questions):
        print(reply.text, reply.usage)


asyncio.run(main())
