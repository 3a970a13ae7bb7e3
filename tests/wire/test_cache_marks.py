"""Where a request asks for the prompt cache."""

import pytest

from exarch.types.request import SharedStart
from tests.support.asking import ADD, IMAGE, USER, call, result

MARK, HOUR = {"type": "ephemeral"}, {"type": "ephemeral", "ttl": "1h"}


def user(text, mark=None):
    return {"role": "user", "content": [{"type": "text", "text": text, "cache_control": mark}] if mark else text}


def said(text):
    return {"role": "assistant", "content": text}


def marked(body):
    blocks = [*body.get("tools", ()), *body.get("system", ()), *(b for m in body["messages"] for b in m["content"])]
    return [block.get("text") or block.get("name") or block["type"] for block in blocks if "cache_control" in block]


def test_a_conversation_marks_the_system_prompt_and_the_last_two_messages(sent):
    body = sent("anthropic", transcript=[USER, {"role": "assistant", "tool_calls": [call()]}, result()], system="S")
    assert marked(body) == ["S", "add", "tool_result"]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"shared": SharedStart()}, []),
        ({"shared": SharedStart(), "tools": [ADD]}, ["add"]),
        ({"shared": SharedStart(), "tools": [ADD], "system": "S"}, ["S"]),
        ({"shared": SharedStart(2)}, ["glad"]),
        ({"shared": SharedStart(2, 7)}, ["Label: "]),
        ({"shared": SharedStart(2, 10)}, ["Label: row \n"]),
    ],
)
def test_a_single_request_marks_only_what_others_share(sent, asked, expected):
    body = sent("anthropic", transcript=[user("Label: example"), said("glad"), user("Label: row \n")], **asked)
    assert marked(body) == expected
    assert "".join(block["text"] for block in body["messages"][-1]["content"]) == "Label: row \n"


def test_a_rows_own_attachment_is_not_cached(sent):
    row = {"role": "user", "content": [IMAGE, {"type": "text", "text": "Label this"}]}
    assert marked(sent("anthropic", transcript=[row], shared=SharedStart(0, 5))) == []


@pytest.mark.parametrize(
    ("own", "expected"),
    [(1, ["S", "0", "x", "Hi"]), (2, ["S", "0", "1", "Hi"]), (4, list("0123")), (5, list("1234"))],
)
def test_a_callers_marks_are_kept_and_ours_take_the_room_left(sent, own, expected):
    earlier = [message for number in range(own) for message in (user(str(number), MARK), said("x"))]
    assert marked(sent("anthropic", transcript=[*earlier, USER], system="S")) == expected


def test_none_of_ours_comes_before_a_mark_that_lasts_longer(sent):
    body = sent("anthropic", transcript=[user("Book", HOUR), said("x"), USER], system="S")
    assert marked(body) == ["Book", "x", "Hi"]
    assert body["messages"][0]["content"][0]["cache_control"] == HOUR


def test_marks_on_whole_messages_and_tools_are_kept(sent):
    calling = {"role": "assistant", "tool_calls": [call(name="called")]}
    transcript = [{"role": "system", "content": "S"}, USER, calling, result()]
    transcript = [message if message is USER else message | {"cache_control": HOUR} for message in transcript]
    body = sent("anthropic", transcript=transcript, tools=[ADD | {"cache_control": HOUR}], shared=SharedStart())
    assert marked(body) == ["add", "S", "called", "tool_result"]
    assert str(body).count("1h") == 4


@pytest.mark.parametrize("where", ["openai", "openai-responses", "gemini", "@openai", "@openrouter"])
def test_no_other_wire_is_marked(sent, vendor, where):
    sent(where, transcript=[user("Label: row")], system="S", shared=SharedStart(0, 7))
    assert "cache_control" not in vendor.last.text
    assert "Label: row" in vendor.last.text


@pytest.mark.parametrize("where", ["openai", "@openrouter"])
def test_a_callers_own_mark_reaches_a_gateway(sent, where):
    assert sent(where, "anthropic/claude", [user("Long", MARK)])["messages"] == [user("Long", MARK)]


@pytest.mark.parametrize("where", ["openai", "@openai"])
def test_openais_cache_options_are_let_through(sent, vendor, where):
    asked = {
        "role": "user",
        "content": [{"type": "text", "text": "Hi", "prompt_cache_breakpoint": {"mode": "explicit"}}],
    }
    body = sent(where, "gpt-6-luna", [asked], options={"prompt_cache_options": {"mode": "explicit"}})
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    assert "prompt_cache_breakpoint" in vendor.last.text
