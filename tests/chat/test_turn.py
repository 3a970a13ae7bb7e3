"""What a turn does with replies that are not yet an answer."""

import inspect
import json
import os
import signal
import subprocess
import sys
from typing import Any

import pytest
from pydantic import BaseModel

import exarch
from exarch.testing import Step, call, scripted
from exarch.types.request import SharedStart
from tests.support.asking import USER
from tests.support.vendor import Answer, failure, stall
from tests.support.wires import Turn, frames


def ping() -> str:
    return "pong"


def paused(text):
    return b"".join(frames("anthropic", Turn(text))).replace(b"end_turn", b"pause_turn")


def continued(text, token):
    ending = f'"CONTINUATION","continuationToken":"{token}"'.encode()
    return b"".join(frames("gemini", Turn(text))).replace(b'"STOP"', ending)


@pytest.mark.parametrize("empty", [Turn(""), Turn(["\n\n"]), Turn(reasoning="Hmm")], ids=["none", "blank", "thought"])
def test_an_empty_answer_is_asked_for_again(vendor, any_provider, empty):
    chat = any_provider.chat()
    vendor.answer(empty, "Here.")
    reply = chat.ask("Hi")
    assert (reply.text, reply.usage.input, len(chat.transcript)) == ("Here.", 20, 2)
    assert vendor.posts[0].body == vendor.posts[1].body


def test_an_answer_that_stays_empty_raises_but_complete_returns_it(vendor, provider):
    vendor.default = Turn("", cost=0.25)
    with pytest.raises(exarch.InvalidReplyError, match="empty 3 times") as caught:
        provider.ask("Hi")
    assert caught.value.usage.cost == 0.75
    assert provider.complete(exarch.Request([USER])).text == ""


def test_silence_after_a_tool_runs_it_only_once_and_ends_in_a_nudge():
    provider = scripted(call("ping"), "", "", "Done.")
    assert provider.ask("Go", tools=[ping]).text == "Done."
    assert [message["role"] for message in provider.requests[-1].transcript] == ["user", "assistant", "tool", "user"]


def test_a_paused_turn_is_resumed(vendor, bureau):
    chat = vendor.answer(paused("Searching."), " At six.").connect("anthropic", bureau=bureau).chat()
    with chat.stream("When is high water?") as stream:
        assert "".join(stream) == stream.reply.text == "Searching. At six."
    assert (vendor.last.body["messages"][-1]["role"], stream.reply.usage.output) == ("assistant", 10)
    chat.ask("Thanks")
    assert all(text in vendor.last.text for text in ("Searching.", "At six."))


def test_a_continuation_is_followed_and_joined(vendor, bureau):
    vendor.answer(continued('{"val', "b25l"), continued('ue": ', "dHdv"), "12}")
    reply = vendor.connect("gemini", bureau=bureau).ask("Count", schema=int)
    assert [post.body.get("continuationToken") for post in vendor.posts] == [None, "b25l", "dHdv"]
    assert vendor.last.body["contents"] == vendor.posts[0].body["contents"]
    assert (reply.value, reply.messages) == (12, [{"role": "assistant", "content": '{"value": 12}'}])


@pytest.mark.parametrize(("wire", "body"), [("anthropic", paused("On.")), ("gemini", continued("On.", "b25l"))])
def test_resuming_has_a_bound(vendor, bureau, wire, body):
    vendor.default = body
    with pytest.raises(exarch.TruncatedError) as caught:
        vendor.connect(wire, bureau=bureau).ask("Go")
    assert (len(vendor.posts), caught.value.reply.text, caught.value.usage.output) == (11, "On." * 11, 55)


def test_a_failure_while_resuming_keeps_the_text_so_far(vendor, bureau):
    vendor.answer(paused("One."), paused(" Two."), failure(400))
    with pytest.raises(exarch.ApiError) as caught:
        vendor.connect("anthropic", bureau=bureau).ask("Count")
    assert caught.value.reply.text == "One. Two."


class Stop(BaseModel):
    port: str
    days: list[int]


@pytest.mark.parametrize(
    ("hint", "sent", "received"),
    [
        (list[str], '["Oban", "Wick"]', ["Oban", "Wick"]),
        (list[str] | None, "null", None),
        (list[str], json.dumps('["Oban"]'), ["Oban"]),
        (dict[str, int], '{"a": 1}', {"a": 1}),
        (Stop, '{"port": "[1]", "days": "[1]"}', Stop(port="[1]", days=[1])),
        (list[Stop], ['{"port": "Oban", "days": [2]}'], [Stop(port="Oban", days=[2])]),
        (str, '["Oban"]', '["Oban"]'),
        (str | list[str], '["Oban"]', '["Oban"]'),
        (Any, '["Oban"]', '["Oban"]'),
        (list[str], '{"a": 1}', ...),
        (list[str], "Oban, Wick", ...),
    ],
)
def test_json_in_a_string_is_recovered_where_the_type_leaves_no_doubt(hint, sent, received):
    seen = []

    def tides(where: hint):
        seen.append(where)

    scripted(call("tides", where=sent), "Done.").ask("Go", tools=[tides])
    assert seen == ([] if received is ... else [received])


def test_complete_recovers_them_too(vendor, any_provider):
    parameters = {"type": "object", "properties": {"ports": {"type": "array", "items": {"type": "string"}}}}
    tools = [{"type": "function", "function": {"name": "tides", "parameters": parameters}}]
    vendor.answer(Turn(calls=[("tides", {"ports": '["Oban"]'})]))
    assert any_provider.complete(exarch.Request([USER], tools=tools)).tool_calls[0].arguments == {"ports": ["Oban"]}


def test_messages_are_the_whole_turn_and_a_chat_can_go_on_from_them(vendor, any_provider):
    vendor.answer(Turn(calls=[("ping", {})]), "Alive.")
    reply = any_provider.ask("Ping it", tools=[ping])
    assert [message["content"] for message in reply.messages] == [None, "pong", "Alive."]
    any_provider.chat(transcript=[USER, *reply.messages], tools=[ping]).ask("Again?")
    assert "pong" in vendor.last.text


def test_an_error_carries_the_steps_that_were_done(vendor, provider):
    vendor.answer(Turn(calls=[("ping", {})]), failure(400))
    with pytest.raises(exarch.ApiError) as caught:
        provider.ask("Ping it", tools=[ping])
    assert [message["content"] for message in caught.value.messages] == [None, "pong"]


def test_steps_that_were_cancelled_halfway_are_still_a_valid_transcript(vendor, any_provider):
    cancel = exarch.Cancel()

    def charge():
        cancel.cancel()
        return "charged"

    vendor.answer(Turn(calls=[("charge", {}), ("ping", {})]))
    with pytest.raises(exarch.CancelledError) as caught:
        any_provider.ask("Pay", tools=[charge, ping], cancel=cancel)
    any_provider.chat(transcript=[USER, *caught.value.messages], tools=[charge, ping]).ask("Go on")
    assert all(text in vendor.last.text for text in ("charged", "stopped before this call ran"))


def test_only_a_turn_that_nothing_goes_on_from_is_marked_as_such():
    provider = scripted("One.", call("ping"), "Two.", "Three.")
    provider.ask("Alone")
    provider.ask("A loop", tools=[ping])
    provider.chat().ask("A chat")
    assert [request.shared for request in provider.requests] == [SharedStart(), None, None, None]


@pytest.mark.parametrize(("given", "asked"), [(5, 5), (0, 0), (True, 0), (False, None)])
def test_logprobs_reach_the_request(given, asked):
    provider = scripted(then="Yes.")
    provider.ask("Well?", logprobs=given)
    list(provider.chat().stream("Well?", logprobs=given))
    assert [request.logprobs for request in provider.requests] == [asked, asked]
    with pytest.raises(exarch.InputError, match="logprobs"):
        provider.ask("Well?", logprobs="all")


def test_logprobs_come_back_through_ask_stream_and_a_chat(provider):
    replies = provider.ask("Hi", logprobs=2), provider.chat().stream("Hi", logprobs=2).reply
    assert [[(each.token, len(each.top)) for each in reply.logprobs] for reply in replies] == [
        [("Hello", 2), (" there.", 2)]
    ] * 2


def test_an_ask_is_few_frames_above_its_backend():
    depths = []
    scripted(lambda _: depths.append(len(inspect.stack(0))) or Step("Hi")).ask("Hi")
    assert depths[0] - len(inspect.stack(0)) <= 7  # three of them are the script's


@pytest.mark.skipif(os.name == "nt", reason="It sends SIGINT.")
@pytest.mark.parametrize(
    ("blocking", "answer"),
    [("provider.ask('Hi')", Answer(then="silence")), ("list(provider.stream('Hi'))", stall("One", then="hang"))],
    ids=["ask", "stream"],
)
def test_ctrl_c_frees_a_blocking_call_inside_asyncio_run(vendor, blocking, answer):
    vendor.answer(answer)
    script = f"""
import asyncio, exarch, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
provider = exarch.connect("test-model", url=sys.argv[1])
async def main():
    {blocking}
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script, vendor.url], stderr=subprocess.PIPE) as child:
        try:
            assert vendor.hanging.wait(120)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()
