"""The work that every client is given. A task sets itself up untimed, and returns the function to time."""

import itertools
import json
import random
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from benchmarks.rig.peers import Heard
from tests.support.wires import Turn

DELTAS, PACED_DELTAS, MESSAGES, TOOLS, THREADS = 2000, 250, 400, 20, 64
_SAMPLE = 'the of light scatters more when its wavelength is short, "blue" naïve café 空 — so\n it 42'
_WORDS = _SAMPLE.split(" ")
_numbers = itertools.count()


def words(count, seed=0):
    return [f" {word}" for word in random.Random(seed).choices(_WORDS, k=count)]


def prose(count, seed=0):
    return "".join(words(count, seed)).strip()


def prompt():
    """A new one each time, so that no cache can answer for it."""
    return f"Question {next(_numbers)}: why is the sky blue?"


def image(size):
    return b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(size)


def call_in_fragments(count, words_each=2):
    text = json.dumps({"path": "notes.txt", "text": prose(count * words_each)})
    step = len(text) // count + 1
    return Turn(calls=[("write", [text[at : at + step] for at in range(0, len(text), step)])])


def check(heard, turn):
    assert heard.text == "".join(turn.text), f"wrong text: {heard.text[:80]!r}"
    assert heard.reasoning == "".join(turn.reasoning), f"wrong reasoning: {heard.reasoning[:80]!r}"
    assert [call[1:] for call in heard.calls] == [(name, json.loads("".join(parts))) for name, parts in turn.calls]


def _tool(number):
    def tool(path: str, query: str, limit: int = 10) -> str:
        return f"{path} has {limit} lines about {query}. {_RESULT}"

    tool.__name__, tool.__doc__ = f"search_{number}", prose(25, number).replace("\n", "")
    properties = {"path": {"type": "string"}, "query": {"type": "string"}, "limit": {"type": "integer", "default": 10}}
    parameters = {"type": "object", "properties": properties, "required": ["path", "query"]}
    return tool, {"name": tool.__name__, "description": tool.__doc__, "parameters": parameters}


_RESULT = prose(60)
_FUNCTIONS, _DESCRIBED = zip(*map(_tool, range(TOOLS)), strict=True)


def _call(number):
    return f"search_{number % TOOLS}", {"path": f"src/file_{number}.py", "query": prose(4, number)}


def history(client):
    """Exchanges of a question, a call, its result and an answer."""
    messages = []
    for number in range(MESSAGES // 4):
        call = (f"call_earlier_{number:016d}", *_call(number))
        messages += [
            client.user(f"{prompt()} {prose(30, number)}"),
            client.assistant(Heard(calls=[call])),
            client.result(*call[:2], prose(70, number)),
            client.assistant(Heard(prose(60, number))),
        ]
    return messages


def calls(method, count, client):
    return lambda: [getattr(client, method)(prompt()) for _ in range(count)]


def threads(count, client):
    pool = ThreadPoolExecutor(THREADS)
    return lambda: list(pool.map(client.complete, [prompt() for _ in range(count)]))


def mapped(count, client):
    return lambda: client.map([prompt() for _ in range(count)])


def long_prompts(count, client):
    text = prose(200_000)
    return lambda: [client.ask(prompt() + text) for _ in range(count)]


def images(count, client):
    picture = image(5_000_000)
    return lambda: [client.ask_about(prompt(), picture) for _ in range(count)]


def turns(count, client, *, recorded=False, long=True):
    folder = tempfile.TemporaryDirectory()
    record = f"{folder.name}/record.jsonl" if recorded else None
    turn = client.chat(*((history(client), _FUNCTIONS, _DESCRIBED) if long else ([], (), ())), record)
    turn(prompt())
    return lambda folder=folder: [turn(prompt()) for _ in range(count)]


def first_turns(count, client):
    chats = [client.chat(history(client), _FUNCTIONS, _DESCRIBED, None) for _ in range(count)]
    return lambda: [turn(prompt()) for turn in chats]


def tool_loop(count, client):
    return lambda: [client.chat([], _FUNCTIONS, _DESCRIBED, None)(prompt())]


@dataclass(frozen=True)
class Work:
    name: str
    task: Callable
    count: int
    script: list[Turn]
    target: float | None = 2
    """The least that the fastest peer's CPU divided by ours should be."""
    unit: str = "call"
    pace: float = 0.0
    tls: bool = False
    drop_in: bool = False
    traced: bool = False

    @property
    def units(self):
        turn = self.script[-1]
        return self.count * (len(turn.text) + len(turn.reasoning) if self.unit == "delta" else 1)


_SHORT, _BURST = [Turn(words(5))], [Turn(words(DELTAS))]
_LOOP = [*(Turn(calls=[_call(number)]) for number in range(MESSAGES // 2 - 1)), *_SHORT]


def _short(name, method, count=100):
    return Work(name, partial(calls, method), count, _SHORT)


def _burst(name, method):
    return Work(name, partial(calls, method), 2, _BURST, unit="delta")


_complete = partial(calls, "complete")
_CORE = [
    _burst("Burst of text deltas", "complete"),
    Work("Paced stream", _complete, 1, [Turn(words(PACED_DELTAS))], unit="delta", pace=0.001),
    _short("Short call", "complete"),
    Work("Chat turn, 400 messages", turns, 10, _SHORT),
    Work("64 threads of short calls", threads, THREADS * 5, _SHORT),
]
GROUPS = {
    "Main work": [
        *_CORE,
        Work("Reasoning deltas", _complete, 2, [Turn(words(5), words(DELTAS, 1))], unit="delta"),
        Work("Tool arguments, 2,000 fragments", _complete, 10, [call_in_fragments(DELTAS)]),
        Work("Tool loop, 200 steps", tool_loop, len(_LOOP), _LOOP),
    ],
    "Over TLS": [replace(work, name=f"{work.name}, TLS", tls=True) for work in _CORE],
    "Each interface": [
        _short("Short `submit`", "submit"),
        _short("Short `ask`", "ask"),
        _short("Short `exarch.ask`", "top_level_ask"),
        _short("Short `stream`", "stream"),
        Work("Short `map`", mapped, 200, _SHORT),
        Work("New `Chat`, 20 turns", partial(turns, long=False), 20, _SHORT),
        Work("`Chat` with a record, 400 messages", partial(turns, recorded=True), 10, _SHORT),
        _burst("Burst through `submit`", "submit"),
        _burst("Burst through `ask`", "ask"),
        _burst("Burst through `stream`", "stream"),
    ],
    "Each feature": [
        _short("With a fallback behind it", "ask_with_fallback"),
        _short("With `cache=`, a new request", "ask_with_cache"),
        _short("With `cache=`, a repeat", "repeat_with_cache"),
        replace(_short("Traced, beside one span by hand", "ask_traced"), traced=True),
        replace(_burst("Burst, traced", "stream_traced"), traced=True),
    ],
    "Large requests": [
        Work("First turn on 400 new messages", first_turns, 3, _SHORT),
        Work("1 MB prompt", long_prompts, 5, _SHORT),
        Work("5 MB image", images, 2, _SHORT),
    ],
    "The drop-in": [
        replace(work, target=5 if "not streamed" in work.name else 8, drop_in=True)
        for work in (
            replace(_burst("`completion`, burst", "complete"), count=1, script=[Turn(words(DELTAS // 4))]),
            _short("`completion`, short stream", "complete", 30),
            _short("`completion`, short, not streamed", "ask_unstreamed", 30),
            Work("`completion`, 400 messages", turns, 5, _SHORT),
        )
    ],
    "Against a peer that does not stream": [
        Work("A short `ask`", partial(calls, "ask_unstreamed"), 100, _SHORT, target=None),
        Work("A long `ask`", partial(calls, "ask_unstreamed"), 10, _BURST, target=None),
    ],
}
WORK = {work.name: work for group in GROUPS.values() for work in group}
