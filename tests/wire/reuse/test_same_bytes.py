"""Reuse gives the bytes of the plain path, from a new template, a remembered one, one on disk and a known prefix."""

import copy
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exarch import ConfigError, Request
from exarch.types.app import EXARCH
from exarch.types.request import SharedStart
from exarch.wire import native
from exarch.wire.registry import plain_adapter
from exarch.wire.reuse import adapter as reuse
from tests.support.asking import ADD, IMAGE, PDF, SCHEMA, USER, call, result
from tests.support.transcripts import (
    CLOUDS,
    OLLAMA,
    ORIGIN,
    TARGETS,
    TEXTS,
    WIRES,
    messages,
    native_blocks,
    transcripts,
)


def on_each(targets):
    return pytest.mark.parametrize("target", targets.values(), ids=targets)


every_target = on_each(TARGETS | CLOUDS | {"ollama": OLLAMA})
every_wire = on_each(WIRES | {"bedrock": CLOUDS["claude on bedrock"]})


class Counting:
    """Reuse around the plain adapter, counting the times that it needs it."""

    def __init__(self, target):
        self.plain, self.needed = plain_adapter(target), 0
        self.reusing = reuse.ReusingAdapter(target, self._need, EXARCH)

    def _need(self, cancel):
        self.needed += 1
        return self.plain

    def check(self, request, streamed=True):
        before = copy.deepcopy(request.transcript)
        assert outcome(self.reusing, request, streamed) == outcome(self.plain, request, streamed)
        assert request.transcript == before


def outcome(adapter, request, streamed):
    try:
        return adapter.build(request, streamed=streamed)
    except ConfigError as error:
        return type(error), str(error)


def requests(protocol):
    return st.builds(
        Request,
        transcripts(protocol) | transcripts(protocol).map(lambda transcript: transcript[:-1]),
        system=st.none() | TEXTS,
        tools=st.sampled_from([(), [ADD]]),
        schema=st.sampled_from([None, SCHEMA]),
        options=st.sampled_from([None, None, {"max_tokens": 3000}, {"extra_body": {"a": "b"}}]),
        shared=st.none() | st.builds(SharedStart, st.integers(0, 3), st.integers(0, 9)),
    )


@every_target
@settings(max_examples=25)
@given(data=st.data(), streamed=st.booleans())
def test_any_request(target, data, streamed):
    request = data.draw(requests(target.protocol))
    adapter = Counting(target)
    adapter.check(request, streamed)
    adapter.check(request, streamed)
    Counting(target).check(request, streamed)  # from the disk


def edit(message, text):
    """In place, and as deep as the message goes."""
    if "native" in message:
        message["native"]["blocks"][0]["index"] = len(text)
    elif "tool_calls" in message:
        message["tool_calls"][0]["function"]["arguments"] = f'{{"a":{len(text)}}}'
    elif isinstance(message["content"], list):
        message["content"].append({"type": "text", "text": text})
    else:
        message["content"] = text


@every_wire
@settings(max_examples=20)
@given(data=st.data())
def test_a_conversation_that_grows_and_is_edited(target, data):
    adapter = Counting(target)
    small_talk = [message for _ in range(4) for message in ({"role": "assistant", "content": "Yes?"}, dict(USER))]
    transcript = data.draw(transcripts(target.protocol, longest=3)) + small_talk
    adapter.check(Request(transcript))
    for action in data.draw(st.lists(st.sampled_from(["add", "add", "edit", "drop", "cut"]), min_size=3, max_size=6)):
        adapter.check(Request(transcript))
        place = data.draw(st.integers(0, len(transcript) - 1))
        if action == "add":
            transcript += data.draw(messages(target.protocol))
        elif action == "edit":
            edit(transcript[place], data.draw(TEXTS))
        else:
            transcript[place : place + 1 if action == "drop" else None] = [dict(USER)]
    adapter.check(Request(transcript))


def signed(protocol, number):
    arguments = f'{{"key_{number}": {number}}}'
    turn = {"role": "assistant", "content": f"Step {number}", "tool_calls": [call(f"call_{number}", arguments)]}
    native.attach(turn, native_blocks(protocol, turn, f"Thought {number}"), ORIGIN)
    return [turn, result(f"call_{number}", f"Result {number}")]


@every_wire
@pytest.mark.parametrize("number", [True, 1.0])
def test_an_edit_to_an_equal_number_is_seen(target, number):
    adapter = Counting(target)
    transcript = [USER, *(message for step in range(6) for message in signed(target.protocol, step))]
    transcript[3]["native"]["blocks"][0]["index"] = 1
    for _ in range(2):  # a conversation is remembered once it has gone on
        adapter.check(Request(transcript))
    transcript[3]["native"]["blocks"][0]["index"] = number
    adapter.check(Request(transcript))


@every_target
def test_a_loop_of_signed_calls_soon_needs_no_adapter(target):
    adapter, transcript = Counting(target), [USER]
    for step in range(12):
        transcript += signed(target.protocol, step)
        adapter.check(Request(transcript, "Be brief.", [ADD]))
    assert adapter.needed == 2  # with exchanges in the middle, and without


@on_each(WIRES)  # Bedrock numbers a transcript's documents, so there they take the plain path
def test_a_long_transcript_is_built_from_what_a_short_one_taught(target):
    def transcript(length, word):
        asked = {"role": "user", "content": [{"type": "text", "text": word}, IMAGE, PDF]}
        calling = {"role": "assistant", "content": None, "tool_calls": [call(arguments=f'{{"a":"{word}"}}')]}
        return [asked, *[calling, result(content=word), {"role": "assistant", "content": word}, asked] * length]

    Counting(target).check(Request(transcript(2, "first")))
    later = Counting(target)
    later.check(Request(transcript(50, "second")))
    assert later.needed == 0


@every_wire
@pytest.mark.parametrize("stray", ["", "\n", "\r\n  ", '"', "\\", "\x00", "=", "é", "\ud83d"], ids=ascii)
def test_long_values_that_are_base64_or_nearly(target, stray):
    data = "QUJD" * 40_000 + stray + "QUJD" * 40_000
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
    asked = {"role": "user", "content": [{"type": "text", "text": data}, image]}
    answered = {"role": "assistant", "content": "100%b"}
    Counting(target).check(Request([asked, answered, asked, answered, USER, answered, asked], system=data))


def test_every_character_is_spelled_the_same():
    text = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code <= 0xDFFF)
    Counting(WIRES["chat"]).check(Request([{"role": "user", "content": text}], system=text[:128] * 1000))


def test_a_subclass_of_str_is_text():
    class Prompt(str):
        pass

    Counting(WIRES["chat"]).check(Request([USER], system=Prompt("Be brief.")))


@every_wire
def test_rows_that_share_a_start_share_a_template(target):
    adapter = Counting(target)
    for row in ("short", "a longer row\n", '"quoted" \ud83d'):
        adapter.check(Request([{"role": "user", "content": f"Label: {row}"}], shared=SharedStart(0, 7)))
    assert adapter.needed == 1


class Meddling:
    def __init__(self, change):
        self.change = change

    def build(self, request, *, streamed=True):
        changed = [each | {"content": self.change(at, each["content"])} for at, each in enumerate(request.transcript)]
        return plain_adapter(WIRES["chat"]).build(replace(request, transcript=changed))


@pytest.mark.parametrize(
    "change",
    [lambda at, text: text.strip(), lambda at, text: ascii(text), lambda at, text: str(hash(text)), "{}. {}".format],
    ids=["trims", "quotes", "hashes", "numbers"],
)
def test_an_adapter_that_reads_texts_or_places_is_not_reused(change):
    adapter = Counting(WIRES["chat"])
    adapter.plain = Meddling(change)
    adapter.check(Request([{"role": role, "content": " Hi "} for role in ["user", "assistant"] * 5 + ["user"]]))
