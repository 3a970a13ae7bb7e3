"""A reply's message goes back to its own service whole, and to any other as plain text and calls."""

import pytest

from exarch import Request
from tests.support.asking import ADD, HELLO, USER, followed_up
from tests.support.vendor import Answer, Vendor
from tests.support.wires import PROTOCOLS, Turn, frame

TURN = Turn("Adding now.", "Private thought.", [("add", {"a": 1}), ("add", {"a": 2})], signature="SIGNED")


def go_on(provider, vendor, first):
    vendor.answer(first)
    reply = provider.complete(HELLO)
    provider.complete(Request(followed_up(reply), tools=[ADD]))
    return reply


def test_reasoning_goes_back_to_its_own_service(any_provider, vendor, protocol):
    reply = go_on(any_provider, vendor, TURN)
    assert (reply.text, reply.reasoning, reply.stop_reason) == ("Adding now.", "Private thought.", "tool_calls")
    assert [each.arguments for each in reply.tool_calls] == [{"a": 1}, {"a": 2}]
    assert len({each.id for each in reply.tool_calls}) == 2
    assert vendor.last.text.count("Private thought." if protocol == "openai" else "SIGNED") == 1
    assert vendor.last.text.count("Adding now.") == 1
    assert "digest" not in vendor.last.text


@pytest.mark.parametrize("other", PROTOCOLS)
def test_another_wire_or_service_gets_the_turn_without_it(any_provider, vendor, bureau, protocol, other):
    vendor.answer(TURN)
    reply = any_provider.complete(HELLO)
    with Vendor() as second:
        server = second if other == protocol else vendor
        server.connect(other, bureau=bureau).complete(Request(followed_up(reply), tools=[ADD]))
    assert not any(word in server.last.text for word in ("SIGNED", "Private thought", "native", "digest"))
    assert server.last.text.count("Adding now.") == 1
    assert server.last.text.count('"42"') == 2


def test_an_edited_turn_is_sent_as_edited(any_provider, vendor):
    vendor.answer(TURN)
    transcript = followed_up(any_provider.complete(HELLO))
    transcript[1]["content"] = "Edited."
    any_provider.complete(Request(transcript))
    assert "Edited." in vendor.last.text
    assert "Adding now." not in vendor.last.text


def test_a_turn_cut_off_in_a_call_goes_back_without_the_call(any_provider, vendor):
    reply = go_on(any_provider, vendor, Turn("Adding.", "Hm.", [("add", {"a": 987})], stop="length"))
    assert (reply.stop_reason, reply.tool_calls, reply.cut_short.kind) == ("length", [], "arguments")
    assert "987" not in vendor.last.text
    assert "Adding." in vendor.last.text


def anthropic_turn(blocks, stop):
    events = [{"type": "message_start", "message": {"usage": {"input_tokens": 1, "output_tokens": 1}}}]
    events += [{"type": "content_block_start", "index": at, "content_block": block} for at, block in enumerate(blocks)]
    events += [{"type": "message_delta", "delta": {"stop_reason": stop}}, {"type": "message_stop"}]
    return Answer(list(map(frame, events)))


BLOCKS = [
    {"type": "thinking", "thinking": "", "signature": "one"},
    {"type": "text", "text": "Searching."},
    {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {"query": "sky"}},
    {"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": []},
    {"type": "redacted_thinking", "data": "two"},
    {"type": "text", "text": "Found."},
]


def test_anthropics_blocks_keep_their_order(vendor, bureau):
    go_on(vendor.connect("anthropic", bureau=bureau), vendor, anthropic_turn(BLOCKS, "end_turn"))
    back = vendor.last.body["messages"][1]["content"]
    assert back.pop()["text"] == "Found."
    assert back == BLOCKS[:-1]


def test_text_that_reaches_its_cap_after_a_search_is_not_a_cut_off_call(vendor, bureau):
    vendor.answer(anthropic_turn(BLOCKS, "max_tokens"))
    assert vendor.connect("anthropic", bureau=bureau).complete(HELLO).cut_short.kind == "length"


def test_claude_may_drop_thinking_that_an_edit_has_made_stale(vendor, bureau):
    vendor.models = [{"id": "claude-sonnet-5-5"}]
    go_on(vendor.connect("anthropic", "claude-sonnet-5-5", bureau=bureau), vendor, TURN)
    assert vendor.last.body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert "thinking-binding" in vendor.last.headers["anthropic-beta"]


def test_openrouters_reasoning_fragments_go_back_as_one_block(provider, vendor):
    pieces = [{"text": "Let me "}, {"text": "see."}, {"signature": "SIGNED"}]
    deltas = [{"reasoning_details": [{"type": "reasoning.text", "index": 0, **piece}]} for piece in pieces]
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    events.append({"choices": [{"delta": {"content": "Yes."}, "finish_reason": "stop"}]})
    assert go_on(provider, vendor, Answer(list(map(frame, events)))).reasoning == "Let me see."
    assert vendor.last.body["messages"][1]["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "Let me see.", "signature": "SIGNED"}
    ]


def test_deepseek_gets_reasoning_content_on_every_turn(sent):
    body = sent("@deepseek", transcript=[USER, {"role": "assistant", "content": "Hm."}, USER], tools=[ADD])
    assert body["messages"][1]["reasoning_content"] == ""


def test_a_call_that_an_older_gemini_left_unsigned_is_taken_by_a_newer(vendor, bureau):
    vendor.models = [{"id": "gemini-2.5-flash"}, {"id": "gemini-3.8-flash"}]
    older, newer = (vendor.connect("gemini", each["id"], bureau=bureau) for each in vendor.models)
    vendor.answer(Turn(calls=[("add", {"a": 1})], call_ids=["call_0"]))
    called = older.complete(Request([USER], tools=[ADD])).message
    newer.complete(Request([USER, called, {"role": "tool", "tool_call_id": "call_0", "content": "2"}], tools=[ADD]))
    assert vendor.last.body["contents"][1]["parts"][-1]["thoughtSignature"]
