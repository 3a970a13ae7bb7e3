"""The client CPU of `ask_async` beside the vendors' async SDKs, and of the drop-in's `acompletion` beside litellm's.

    python -m benchmarks.awaiting [--wire WIRE] [--ours NAME] [--rounds N]

Each client has its own process, and they take turns in every round. Every reply is checked. A peer is timed both
streaming and not streaming.
"""

import argparse
import asyncio
import statistics
import time
from contextlib import ExitStack

from benchmarks.rig.peers import MAX_TOKENS, litellm_address
from benchmarks.rig.server import KEY, MODELS, child, serving
from benchmarks.rig.work import DELTAS, prompt, words
from tests.support.wires import Turn

WORK = {
    "Short calls, one at a time": (Turn(words(20)), 50, 1),
    "Short calls, 200 at once": (Turn(words(20)), 200, 200),
    f"Replies of {DELTAS:,} deltas": (Turn(words(DELTAS)), 2, 1),
}
"""The reply, how many calls, and how many of them are in flight."""
PAIRS = {"ask_async": "SDK", "acompletion": "litellm"}


def _user(text):
    return [{"role": "user", "content": text}]


def _ours(site, wire):
    import exarch
    from exarch.bureau import stand_ins

    account, model = MODELS[wire]
    stand_ins.append(exarch.Bureau.open(services=site.services))
    return exarch.connect(model, account=account)


def _ask_async(site, wire):
    provider = _ours(site, wire)

    async def ask(text, stream):
        return (await provider.ask_async(text, on_delta=[].append if stream else None)).text

    return ask


def _chat_shaped(create, **fixed):
    async def ask(text, stream):
        response = await create(messages=_user(text), stream=stream, **fixed)
        if not stream:
            return response.choices[0].message.content
        return "".join([chunk.choices[0].delta.content or "" async for chunk in response if chunk.choices])

    return ask


def _acompletion(site, wire):
    from exarch.litellm import acompletion

    _ours(site, wire)
    return _chat_shaped(acompletion, model="/".join(MODELS[wire]))


def _litellm(site, wire):
    import litellm

    return _chat_shaped(litellm.acompletion, **litellm_address(wire, site.services[MODELS[wire][0]]))


def _sdk(site, wire):
    account, model = MODELS[wire]
    url = site.services[account]
    if wire == "gemini":
        return _gemini(url, model)
    if wire == "anthropic":
        return _anthropic(url, model)
    import openai

    client = openai.AsyncOpenAI(base_url=url, api_key=KEY)
    if wire == "openai":
        return _chat_shaped(client.chat.completions.create, model=model)

    async def ask(text, stream):
        response = await client.responses.create(model=model, input=_user(text), stream=stream, store=False)
        if not stream:
            return response.output_text
        return "".join([event.delta async for event in response if event.type == "response.output_text.delta"])

    return ask


def _anthropic(url, model):
    import anthropic

    create = anthropic.AsyncAnthropic(base_url=url.removesuffix("/v1"), api_key=KEY).messages.create

    async def ask(text, stream):
        response = await create(model=model, max_tokens=MAX_TOKENS, messages=_user(text), stream=stream, timeout=60)
        if not stream:
            return response.content[0].text
        return "".join([event.delta.text async for event in response if event.type == "content_block_delta"])

    return ask


def _gemini(url, model):
    from google import genai

    address = {"base_url": url.removesuffix("/v1"), "api_version": "v1"}
    client = genai.Client(api_key=KEY, vertexai=False, http_options=address)

    async def ask(text, stream):
        if not stream:
            return (await client.aio.models.generate_content(model=model, contents=text)).text
        chunks = await client.aio.models.generate_content_stream(model=model, contents=text)
        return "".join([chunk.text or "" async for chunk in chunks])

    return ask


CLIENTS = {"ask_async": _ask_async, "SDK": _sdk, "acompletion": _acompletion, "litellm": _litellm}


def _work_for(pipe, name, wire, site):
    async def timed(title, stream):
        turn, count, at_once = WORK[title]
        began = time.process_time()
        for _ in range(count // at_once):
            texts = await asyncio.gather(*(ask(prompt(), stream) for _ in range(at_once)))
            assert set(texts) == {"".join(turn.text)}, texts[0][:80]
        await asyncio.sleep(0.05)  # litellm goes on working after a call has returned
        return (time.process_time() - began) / count

    site.enter()
    ask = CLIENTS[name](site, wire)
    with asyncio.Runner() as runner:
        while True:
            pipe.send(runner.run(timed(*pipe.recv())))


def _median_costs(pipes, title, stream, rounds):
    samples = {name: [] for name in pipes}
    for _ in range(rounds + 1):  # the first is for imports and connections
        for name, pipe in pipes.items():
            pipe.send((title, stream))
            samples[name].append(pipe.recv())
    return {name: statistics.median(each[1:]) * 1000 for name, each in samples.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--wire", action="append", choices=MODELS)
    parser.add_argument("--ours", action="append", choices=PAIRS)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print("| Wire | Ours | Work | Streamed (ms of ours / theirs) | Not streamed |\n|---|---|---|---|---|")
    with serving() as server:
        for wire, ours in ((wire, ours) for wire in options.wire or MODELS for ours in options.ours or PAIRS):
            with ExitStack() as stack:
                pipes = {
                    name: stack.enter_context(child(_work_for, name, wire, server.plain))
                    for name in (ours, PAIRS[ours])
                }
                for title, (turn, *_) in WORK.items():
                    server.play(wire, [turn])
                    costs = [_median_costs(pipes, title, stream, options.rounds).values() for stream in (True, False)]
                    cells = [f"{theirs / mine:.1f}x ({mine:.2f} / {theirs:.2f})" for mine, theirs in costs]
                    print(f"| {wire} | `{ours}` | {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
