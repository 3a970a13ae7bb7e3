"""Any transcript is accepted by any service."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exarch import InputError, Request
from exarch.types.settings import Tuning
from exarch.wire import native
from exarch.wire.registry import plain_adapter
from tests.support import strict
from tests.support.asking import ADD, USER, call, result
from tests.support.transcripts import ORIGIN, TARGETS, WIRES, transcripts


def built(name, transcript, **request):
    target = TARGETS[name]
    sent = plain_adapter(target).build(Request(transcript, **request))
    body, headers = json.loads(sent.body), {key.lower(): value for key, value in sent.headers.items()}
    strict.load()
    host = name if name == target.adapter else None
    assert strict.refusal(target.protocol, body, target.model, headers=headers, host=host) is None
    return body


@pytest.mark.parametrize("name", [*WIRES, "gpt on chat", "mistral", "plan"])
@settings(max_examples=12)
@given(data=st.data())
def test_a_generated_transcript(name, data):
    issuer = "elsewhere" if name in ("gpt on chat", "mistral") else ORIGIN  # they issue no blocks of their own
    transcript = data.draw(transcripts(TARGETS[name].protocol, issuer))
    body = json.dumps(built(name, transcript, tools=[ADD]))
    calls = sum(len(message.get("tool_calls", ())) for message in transcript)
    assert body.count('"name": "made_up"') + body.count('"name": "add"') >= calls + 1


def test_calls_that_share_an_id_keep_their_own_results():
    turn = {"role": "assistant", "tool_calls": [call("same", '{"a":1}'), call("same", '{"a":2}')]}
    _, calls, results = built("anthropic", [USER, turn, result("same", "one"), result("same", "two")])["messages"]
    answers = {block["tool_use_id"]: block["content"] for block in results["content"]}
    assert [(block["input"]["a"], answers[block["id"]]) for block in calls["content"]] == [(1, "one"), (2, "two")]


def test_an_id_that_its_own_server_reads_goes_back_as_it_came():
    turn = {"role": "assistant", "tool_calls": [call("functions.add:0")]}
    assert (
        built("moonshot", [USER, turn, result("functions.add:0")])["messages"][2]["tool_call_id"] == "functions.add:0"
    )


def paused(text):
    search = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "tides"}}
    turn = {"role": "assistant", "content": text}
    native.attach(turn, [{"type": "text", "text": text}, search], ORIGIN)
    return turn


@pytest.mark.parametrize("text", ["Searching. ", ""])
def test_a_paused_search_goes_back_only_to_be_resumed(text):
    assert "srvtoolu_1" in str(built("anthropic", [USER, paused(text)], search=True))
    assert "srvtoolu_1" not in str(built("anthropic", [USER, paused(text), USER], search=True))


def test_a_turn_that_only_reasoned_is_left_out():
    turn = {"role": "assistant", "content": "", "reasoning_content": "Nothing to add."}
    assert built("chat", [USER, turn, USER])["messages"] == [USER, USER]


def test_claude_is_not_asked_to_start_thinking_in_another_services_turn():
    transcript = [USER, {"role": "assistant", "tool_calls": [call()]}, result()]
    assert TARGETS["claude with a budget"].tuning == Tuning(effort="low")
    assert "thinking" not in built("claude with a budget", transcript, tools=[ADD])
    assert "thinking" in built("claude with a budget", [*transcript, USER], tools=[ADD])


def test_thinking_under_litellms_name_goes_back_to_claude_alone():
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    turn = {"role": "assistant", "tool_calls": [call()], "thinking_blocks": [thinking, {"thinking": "Unsigned."}]}
    blocks = built("anthropic", [USER, turn, result()], tools=[ADD])["messages"][1]["content"]
    assert (blocks[0], [block["type"] for block in blocks]) == (thinking, ["thinking", "tool_use"])
    assert "signed" not in str(built("chat", [USER, turn, result()], tools=[ADD]))


@pytest.mark.parametrize(
    ("name", "url", "fetched"),
    [
        ("chat", "http://example.invalid/a.png", True),
        ("responses", "https://example.invalid/a.png", True),
        ("anthropic", "https://example.invalid/a.png", True),
        ("anthropic", "http://example.invalid/a.png", False),
        ("gemini", "https://example.invalid/a.png", False),
        ("moonshot", "https://example.invalid/a.png", False),
    ],
)
def test_an_images_address_is_sent_where_the_vendor_fetches_it(name, url, fetched):
    transcript = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}]
    if fetched:
        assert url in str(built(name, transcript))
    else:
        with pytest.raises(InputError, match="fetches nothing"):
            built(name, transcript)
