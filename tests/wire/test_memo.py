"""A remembered start of a conversation never changes what is sent."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exarch import InputError, Request
from exarch.accounts.service import Dialect
from exarch.types.settings import Tuning
from exarch.wire import native
from exarch.wire.target import Target
from tests.support.asking import IMAGE, USER, call, result

WORDS = st.sampled_from(["a", "b", "", " "])
BLOCKS = {
    "openai": {"reasoning": "r"},
    "openai-responses": {"type": "reasoning", "encrypted_content": "r"},
    "anthropic": {"type": "redacted_thinking", "data": "r"},
    "gemini": {"text": "", "thoughtSignature": "r"},
}


@pytest.fixture
def new_door(provider, protocol):
    from exarch.wire.door import Door  # only now, since connecting has loaded litellm without its downloads

    return lambda: Door(Target(protocol, "claude-sonnet-5-5", Tuning(), Dialect(), "here"))


def built(door, transcript):
    try:
        return door.manufacture(Request(transcript)).open()
    except InputError as error:
        return str(error)


def messages(kind, word, protocol):
    signed = {"role": "assistant", "content": word}
    native.attach(signed, [BLOCKS[protocol] | {"index": 1}], "here")
    return {
        "parts": [{"role": "user", "content": [{"type": "text", "text": word}, copy.deepcopy(IMAGE)]}],
        "calls": [{"role": "assistant", "content": word, "tool_calls": [call()]}, result(content=word)],
        "signed": [signed],
    }.get(kind, [{"role": kind, "content": word}])


def edit(message, word):
    """In place, and as deep as the message goes."""
    if "native" in message and word:
        message["native"]["blocks"][0]["index"] = {"a": True, "b": 1.0, " ": 2}[word]
    elif "tool_calls" in message:
        message["tool_calls"][0]["function"]["arguments"] = f'{{"a":"{word}"}}'
    elif isinstance(message["content"], list):
        message["content"][1]["image_url"]["url"] += "AAAA"
    else:
        message["content"] += word


KINDS = st.sampled_from(["user", "assistant", "system", "parts", "calls", "signed"])
STEPS = st.tuples(st.sampled_from(["add", "add", "edit", "edit", "drop", "cut"]), KINDS, WORDS, st.integers(0, 99))


@settings(max_examples=30)
@given(start=st.lists(st.tuples(KINDS, WORDS), min_size=8, max_size=12), steps=st.lists(STEPS, min_size=4, max_size=8))
def test_the_request_is_the_same_as_a_fresh_build(new_door, protocol, start, steps):
    door = new_door()
    transcript = [message for kind, word in start for message in messages(kind, word, protocol)]
    for action, kind, word, place in steps:
        built(door, transcript)
        place %= len(transcript)
        if action == "add":
            transcript += messages(kind, word, protocol)
        elif action == "edit":
            edit(transcript[place], word)
        else:
            transcript[place : place + 1 if action == "drop" else None] = [dict(USER)]
        assert built(door, transcript) == built(new_door(), transcript)


@pytest.mark.parametrize("word", ["a", "b"])
def test_an_edit_to_an_equal_number_is_seen(new_door, protocol, word):
    door = new_door()
    transcript = [message for _ in range(6) for message in (dict(USER), *messages("signed", "x", protocol))]
    before = built(door, transcript)
    edit(transcript[1], word)
    assert before != built(door, transcript) == built(new_door(), transcript)
