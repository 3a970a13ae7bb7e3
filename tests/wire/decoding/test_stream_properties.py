"""What holds of every stream. These feed the stream loop directly, to try each of thousands of cuts."""

import json
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exarch import Cancel, ProviderError, Timeouts, Usage
from exarch.engine.events import BrokenOff, read_events
from tests.support.asking import HELLO, ONCE, said
from tests.support.vendor import Answer
from tests.support.wires import Turn, frame, frames

RICH = Turn(["Blue\u2028", "天😀", "!"], ["Hm", "m"], [("add", {"a": "é"})])
TEXTS = st.lists(st.text(min_size=1, max_size=5), max_size=4)
CALLS = st.lists(st.tuples(st.just("add"), st.dictionaries(st.text(max_size=3), st.integers(), max_size=2)), max_size=2)
TURNS = st.builds(Turn, TEXTS, TEXTS, CALLS, st.sampled_from(["end", "length"]), st.sampled_from([None, (3, 4)]))
EXTRAS = st.sampled_from(
    [
        {},
        {"cost": 0.5},
        {"usage": {"prompt_tokens": 1, "completion_tokens": 2}},
        {"x_groq": {"usage": {"prompt_tokens": 3, "completion_tokens": 4}}},
        {"usageMetadata": {"promptTokenCount": 5, "candidatesTokenCount": 6}},
        {"citations": ["https://example.invalid/"]},
        {"promptFeedback": {"blockReason": "SAFETY"}},
    ]
)
JUNK = st.sampled_from([None, True, -1, 1.5, 10**400, "", "x", [], [None], [[]], {}, {"type": 1}])


@pytest.fixture
def replay(any_provider):
    def read(chunks, shortcut=True):
        link = any_provider.backend
        decoder = link.decoder()
        if not shortcut:
            decoder.shortcut = lambda event: None
        answer = SimpleNamespace(read=iter([*filter(None, chunks), b""]).__next__, set_timeout=id)
        deltas = list(read_events(answer, link.framer(), decoder, Cancel(), Timeouts(), heard=True))
        return deltas, decoder.tally(), decoder.reply(Usage(), "here", 1)

    return read


def events_of(protocol, turn):
    return [json.loads(each.partition(b"data: ")[2]) for each in frames(protocol, turn) if b"{" in each]


@given(turn=TURNS, newline=st.sampled_from([b"\n", b"\r\n", b"\r"]), data=st.data())
def test_any_chunking_gives_the_same_reply(replay, protocol, turn, newline, data):
    whole = b"".join(frames(protocol, turn))
    body = whole.replace(b"\n", newline)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(body)), max_size=30)))
    deltas, _, reply = outcome = replay([body[start:end] for start, end in pairwise([0, *cuts, len(body)])])
    assert outcome == replay([whole])
    assert reply.text == said(deltas) == "".join(turn.text)


def test_a_cut_at_any_byte_before_the_terminal_event_never_passes_as_whole(replay, protocol):
    parts = frames(protocol, RICH)
    terminal = b"".join(parts[:-2] if protocol == "openai" else parts).rstrip()
    body, whole = b"".join(parts), replay(parts)[2]
    for cut in range(len(terminal)):
        with pytest.raises(BrokenOff):
            replay([body[:cut]])
    for cut in range(len(terminal), len(body)):
        assert replay([body[:cut]])[2] == whole


@given(turn=TURNS, data=st.data())
def test_the_text_shortcut_changes_no_result(replay, protocol, turn, data):
    chunks = [frame(data.draw(EXTRAS) | event) for event in events_of(protocol, turn)] + [b"data: [DONE]\n\n"]

    def outcome(shortcut):
        try:
            return replay(chunks, shortcut)
        except BrokenOff:
            return None

    assert outcome(True) == outcome(False)


def places(value):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield value, key
        yield from places(child)


@settings(max_examples=80)
@given(data=st.data())
def test_an_event_of_any_shape_gives_a_reply_or_a_typed_error(vendor, bureau, protocol, data):
    events = events_of(protocol, RICH)
    holder, key = data.draw(st.sampled_from([place for event in events for place in places(event)]))
    holder[key] = data.draw(JUNK)
    vendor.answer(Answer(b"".join(map(frame, events))))
    deltas = []
    try:
        reply = vendor.connect(protocol, bureau=bureau, retry=ONCE).complete(HELLO, deltas.append)
    except ProviderError as error:
        reply = error.reply
    assert reply.text == said(deltas)
    assert all(type(each.id) is type(each.name) is str for each in reply.tool_calls)
