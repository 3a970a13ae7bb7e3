"""The shapes that servers really stream, on each wire."""

import logging

import pytest

from exarch import ApiError, Say, Think, TransientError, TruncatedError
from exarch.types.reply import Citation
from tests.support.asking import HELLO, raised
from tests.support.vendor import Answer
from tests.support.wires import Turn, frames

DONE = b"data: [DONE]\n\n"
COUNT = {"prompt_tokens": 10, "completion_tokens": 5}


def chat(finish=None, top=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}], **(top or {})}


def gemini(text, top=None, **candidate):
    return {"candidates": [{"content": {"parts": [{"text": text}]}, **candidate}], **(top or {})}


def test_deltas_come_in_order_and_add_up_to_the_reply(any_provider, vendor):
    vendor.answer(Turn(["Blue", " 天空"], ["Let", " me"], usage=(12, 7)))
    deltas = []
    reply = any_provider.complete(HELLO, deltas.append)
    assert deltas == [Think("Let"), Think(" me"), Say("Blue"), Say(" 天空")]
    assert (str(reply), reply.reasoning, reply.stop_reason, reply.cut_short) == ("Blue 天空", "Let me", "end", None)
    assert (reply.usage.input, reply.usage.output, reply.usage.unreported) == (12, 7, 0)


@pytest.mark.parametrize(("stop", "kind"), [("length", "length"), ("refusal", "filtered")])
def test_a_reply_that_the_service_stopped_says_so(any_provider, vendor, stop, kind):
    vendor.answer(Turn("So far", stop=stop))
    reply = any_provider.complete(HELLO)
    assert (reply.text, reply.stop_reason, reply.cut_short.kind) == ("So far", stop, kind)


@pytest.mark.parametrize(
    ("protocol", "usual", "reason"),
    [
        ("openai", b'"stop"', "brand_new"),
        ("anthropic", b'"end_turn"', "pause_turn"),
        ("gemini", b'"STOP"', "CONTINUATION"),
        ("openai-responses", b'"completed"', "cancelled"),
    ],
)
def test_an_unknown_stop_reason_never_passes_as_whole(hear, protocol, usual, reason):
    body = b"".join(frames(protocol, Turn("So far")))
    reply = hear(protocol, body.replace(usual, f'"{reason}"'.encode()))
    assert (reply.stop_reason, reply.raw_stop_reason, reply.cut_short.kind) == ("other", reason, "unfinished")


@pytest.mark.parametrize(("cap", "window", "stop"), [(5, 999, "length"), (None, 16, "length"), (6, 17, "end")])
def test_a_completed_response_that_used_all_its_room_was_cut_off(vendor, bureau, cap, window, stop):
    vendor.models = [{"id": "test-model", "max_model_len": window}]
    vendor.answer(Turn("So far", usage=(10, 5)))
    assert vendor.connect("openai-responses", bureau=bureau, max_tokens=cap).complete(HELLO).stop_reason == stop


def test_arguments_that_are_not_json_are_never_run(any_provider, vendor):
    vendor.answer(Turn(calls=[("add", '{"a": 1')]))
    try:
        reply = any_provider.complete(HELLO)
    except TruncatedError as error:
        reply = error.reply
    assert reply.cut_short
    assert not reply.tool_calls
    assert "tool_calls" not in reply.message


def test_what_follows_the_terminal_event_is_no_part_of_the_reply(hear, protocol):
    whole = frames(protocol, Turn("Once."))
    again = [] if protocol == "gemini" else frames(protocol, Turn("Twice."))
    reply = hear(protocol, *whole, *again, b"data: {junk\n\n", then="reset")
    assert (reply.text, reply.cut_short, reply.usage.output) == ("Once.", None, 5)


@pytest.mark.parametrize(
    ("protocol", "event"),
    [("openai", chat("stop", content="x")), ("gemini", gemini("x", finishReason="STOP"))],
    ids=["openai", "gemini"],
)
def test_a_server_that_finishes_every_chunk_is_read_to_its_end(hear, protocol, event):
    assert hear(protocol, *[event] * 5).text == "xxxxx"
    with pytest.raises(TransientError):
        hear(protocol, *[event] * 5, then="reset")


def test_text_after_a_finish_reason_needs_an_ending_of_its_own(hear):
    with pytest.raises(TransientError):
        hear("openai", chat("stop", content="a"), chat(content="b"))
    assert hear("openai", chat("stop", content="a"), chat(content="b"), DONE).text == "ab"


def test_a_count_that_more_text_followed_is_not_reported(hear):
    assert hear(
        "openai", chat(content="a", top={"usage": COUNT}), chat(content="b"), chat("stop"), DONE
    ).usage.unreported
    early = {"usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 1}}
    assert hear("gemini", gemini("a", early), gemini("b", finishReason="STOP")).usage.unreported
    assert hear("gemini", gemini("a", early), gemini("b"), gemini("", finishReason="STOP")).usage.unreported
    assert hear("gemini", gemini("a", early), gemini("", finishReason="STOP")).usage.output == 1


@pytest.mark.parametrize("count", [COUNT | {"prompt_tokens": -1}, "x"])
def test_a_count_that_makes_no_sense_is_unreported(hear, count):
    assert hear("openai", chat("stop", {"usage": count}, content="a"), DONE).usage.unreported == 1


def test_cached_tokens_are_part_of_the_input(hear):
    start = {"input_tokens": 3, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20, "output_tokens": 1}
    usage = hear(
        "anthropic",
        {"type": "message_start", "message": {"usage": start}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 9}},
        {"type": "message_stop"},
    ).usage
    assert (usage.input, usage.output, usage.cache_read, usage.cache_write) == (123, 9, 100, 20)


def test_citations_are_gathered_once_each(hear):
    source = {"url": "https://example.invalid/", "title": "Sky"}
    note = chat(annotations=[{"type": "url_citation", "url_citation": source}])
    grounded = {"groundingChunks": [{"web": {"uri": source["url"], "title": "Sky"}}] * 2}
    message = {"type": "message", "content": [{"type": "output_text", "text": "a", "annotations": [source] * 2}]}
    cited = {"type": "content_block_delta", "index": 0, "delta": {"type": "citations_delta", "citation": source}}
    *start, stop, delta, end = frames("anthropic", Turn("a"))
    for reply in (
        hear("openai", note, note, chat("stop", content="a"), DONE),
        hear("gemini", gemini("a", finishReason="STOP", groundingMetadata=grounded)),
        hear("openai-responses", {"type": "response.completed", "response": {"output": [message]}}),
        hear("anthropic", *start, cited, cited, stop, delta, end),
    ):
        assert (reply.text, reply.citations) == ("a", [Citation(**source)])


def test_a_spoken_refusal_and_a_blocked_prompt_are_refusals(hear):
    reply = hear("openai", chat(refusal="I cannot."), chat("stop"), DONE)
    assert (reply.text, reply.stop_reason) == ("I cannot.", "refusal")
    assert hear("gemini", {"promptFeedback": {"blockReason": "OTHER"}}).stop_reason == "refusal"


def test_a_character_split_across_two_events_is_joined(hear):
    halves = (b'data: {"choices":[{"delta":{"content":"%b"}}]}\n\n' % half for half in (rb"a\ud83d", rb"\ude00\udc00"))
    assert hear("openai", *halves, chat("stop"), DONE).text == "a😀\ufffd"


def test_keep_alives_and_unknown_events_are_passed_over(hear, protocol, caplog):
    first, *rest = frames(protocol, Turn("One two"))
    noise = [b": ping\n\n", b"data:\n\n", b"data: null\n\n", b"id: 4\nretry: 9\n\n", {"type": "brand.new"}]
    with caplog.at_level(logging.DEBUG, "exarch"):
        assert hear(protocol, b"\xef\xbb\xbf" + first, *noise, *rest).text == "One two"
    assert ("brand.new" in caplog.text) == (protocol in ("anthropic", "openai-responses"))


@pytest.mark.parametrize("event", [b"{not json}", b"[1]", b'"text"', b"[" * 100_000 + b"]" * 100_000], ids=len)
def test_a_malformed_event_is_neither_skipped_nor_retried(any_provider, vendor, protocol, event):
    first, *rest = frames(protocol, Turn("One two"))
    vendor.answer(Answer([first, b"data: %b\n\n" % event, *rest]))
    assert "not a reply on this wire" in raised(any_provider, ApiError).summary
    assert len(vendor.posts) == 1


@pytest.mark.parametrize("body", [b"<html>Sign in to the Wi-Fi</html>", b'{"choices": []}', b"OK"])
def test_a_200_that_is_no_stream_is_terminal_and_keeps_its_body(any_provider, vendor, body):
    vendor.answer(Answer(body))
    error = raised(any_provider, ApiError)
    assert (error.blocker, len(vendor.posts)) == ("address", 1)
    assert error.body in (body.decode(), {"choices": []})


def fragment(arguments=None, name=None, call_id=None, index=0):
    return chat(tool_calls=[{"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}])


def routed(reason, upstreams):
    return {"choices": [{"delta": {}, "finish_reason": reason, "native_finish_reason": upstreams}]}


def called(reply):
    return [(call.name, call.arguments) for call in reply.tool_calls]


A1, A2 = '{"a":1}', '{"a":2}'
ONE_CALL, TWO_CALLS = [("f", {"a": 1})], [("f", {"a": 1}), ("g", {"a": 2})]
FRAGMENTS = {
    "a blank one is none": ([("", "", "")], []),
    "the id changes": ([("", "f", "x"), ("", None, "y"), ('{"a"', None, "y"), (":1}", None, "z")], ONE_CALL),
    "the id changes beside the name": ([('{"a"', "f", "x"), (":1}", "f", "y")], ONE_CALL),
    "the id comes first": ([(None, None, "x"), (A1, "f"), (None, None, "y"), (A2, "g")], TWO_CALLS),
    "only ids tell them apart": (
        [("{", "f", "x"), ("{", "g", "y"), (A1[1:], None, "x"), (A2[1:], None, "y")],
        TWO_CALLS,
    ),
    "the name is in pieces": ([(None, "f", "x"), (None, "g"), (A1,)], [("fg", {"a": 1})]),
    "the name comes again": ([(A1, "f", "x"), ("", "f")], ONE_CALL),
    "the call comes again": ([(A1, "f", "x"), ('{"a": 1}', "f")], ONE_CALL),
    "the arguments come again": ([('{"a"', "f", "x"), (":1}",), (A1,)], ONE_CALL),
    "the arguments are cumulative": ([('{"a"', "f", "x"), ('{"a":1',), (A1,)], ONE_CALL),
    "a placeholder comes first": ([("{}", "f", "x"), (A1,)], ONE_CALL),
    "an object is nested": ([('{"a":', "f", "x"), ('{"a":1}}',)], [("f", {"a": {"a": 1}})]),
    "the first has no id or arguments": ([("", "f"), (A2, "g")], [("f", {}), ("g", {"a": 2})]),
    "two share an id": ([(A1, "f", "x"), (A2, "g", "x", 1)], TWO_CALLS),
    "two share an id and an index": ([(A1, "f", "x"), (A2, "g", "x")], TWO_CALLS),
}


@pytest.mark.parametrize(("pieces", "calls"), FRAGMENTS.values(), ids=FRAGMENTS)
def test_fragments_make_the_calls_that_the_model_made(hear, pieces, calls):
    reply = hear("openai", *(fragment(*piece) for piece in pieces), chat("tool_calls"), DONE)
    assert called(reply) == calls
    assert len({call.id for call in reply.tool_calls}) == len(calls)


def test_two_different_objects_are_not_one_calls_arguments(hear):
    with pytest.raises(TruncatedError):
        hear("openai", fragment(A1, "f", "x"), fragment(A2), chat("tool_calls"), DONE)


def test_a_call_in_the_old_shape_is_a_call(hear):
    reply = hear("openai", chat(function_call={"name": "f", "arguments": A1}), chat("function_call"), DONE)
    assert called(reply) == ONE_CALL


@pytest.mark.parametrize(
    ("upstreams", "stop"),
    [
        ("max_output_tokens", "length"),
        ("SAFETY", "refusal"),
        ("MALFORMED_FUNCTION_CALL", "other"),
        ("STOP", "tool_calls"),
        ("brand_new", "tool_calls"),
    ],
)
def test_a_router_does_not_hide_its_upstreams_cut(hear, upstreams, stop):
    reply = hear("openai", fragment("", "f", "x"), routed("tool_calls", upstreams), DONE)
    assert (reply.stop_reason, len(reply.tool_calls)) == (stop, stop == "tool_calls")


@pytest.mark.parametrize(("cap", "stop"), [(5, "length"), (6, "tool_calls")])
def test_a_call_that_used_all_its_room_is_not_run(vendor, bureau, cap, stop):
    vendor.answer(Turn(calls=[("add", {})], usage=(10, 5)))
    assert vendor.connect(bureau=bureau, max_tokens=cap).complete(HELLO).stop_reason == stop


@pytest.mark.parametrize(
    ("protocol", "usual", "reason"), [("openai", b'"stop"', b'"tool_calls"'), ("anthropic", b"end_turn", b"tool_use")]
)
def test_a_stop_for_a_call_that_never_came_is_not_whole(hear, protocol, usual, reason):
    reply = hear(protocol, b"".join(frames(protocol, Turn("Let me look."))).replace(usual, reason))
    assert (reply.stop_reason, reply.cut_short.kind) == ("other", "unfinished")


@pytest.mark.parametrize(
    "failed",
    [chat("error"), chat("stop", {"error": {"code": 502}}), chat("stop", {"x_groq": {"error": "over_capacity"}})],
)
def test_a_failed_finish_takes_back_a_whole_one(hear, failed):
    with pytest.raises(TransientError):
        hear("openai", chat("stop", content="a"), failed, DONE)


def test_an_error_after_the_finish_keeps_the_reply_and_its_count(hear):
    reply = hear("openai", chat("length", content="a"), chat(top={"error": {"code": 400}, "usage": COUNT}), DONE)
    assert (reply.stop_reason, reply.usage.output) == ("length", 5)


def test_a_failure_stated_beside_no_choices_is_read(hear):
    with pytest.raises(ApiError, match="no credit"):
        hear("openai", {"choices": None, "base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}})


def test_only_a_closing_count_stands_in_for_a_finish_reason(hear):
    counted = {"usage": COUNT}
    assert hear("openai", chat(content="a"), chat(top=counted), DONE).cut_short is None
    assert hear("openai", chat(top=counted, content="a"), chat(top=counted, content="b"), DONE).cut_short
    assert hear("openai", chat(content="a"), chat(top={"usage": dict.fromkeys(COUNT, 0)}), DONE).cut_short


@pytest.mark.parametrize("usage", [(0, 0), (0, 5), (10, 0)])
def test_a_zero_that_cannot_be_true_is_unreported(any_provider, vendor, usage):
    vendor.answer(Turn("Hi", usage=usage))
    assert any_provider.complete(HELLO).usage.unreported == 1


@pytest.mark.parametrize(
    "delta",
    [
        {"content": [{"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]}]},
        {"content": [{"type": "reasoning", "text": "Hm"}]},
        {"content": [{"type": "thinking", "thinking": "Hm"}]},
        {"reasoning_text": "Hm"},
    ],
)
def test_reasoning_stays_out_of_the_answer(hear, delta):
    reply = hear("openai", chat(**delta), chat("stop", content=[{"type": "text", "text": "a"}]), DONE)
    assert (reply.reasoning, reply.text) == ("Hm", "a")


def response(kind, **fields):
    return {"type": f"response.{kind}", **fields}


def completed(*output):
    return response("completed", response={"status": "completed", "output": output})


def test_an_answer_that_came_in_no_delta_is_kept(hear):
    whole = {"delta": {}, "message": {"role": "assistant", "content": "a"}, "finish_reason": "stop"}
    assert hear("openai", {"choices": [whole]}, DONE).text == "a"
    blocks = [{"type": "text", "text": "a"}, {"type": "tool_use", "id": "x", "name": "f", "input": {"a": 1}}]
    start = {"type": "message_start", "message": {"content": blocks, "stop_reason": "tool_use"}}
    reply = hear("anthropic", start, {"type": "message_stop"})
    assert (reply.text, called(reply)) == ("a", ONE_CALL)
    done = response("output_text.done", text="a")
    assert hear("openai-responses", done, done, completed()).text == "aa"
    assert hear("openai-responses", response("output_text.delta", delta="a"), done, completed()).text == "a"
    assert hear("openai-responses", completed({"type": "reasoning", "summary": [{"text": "Hm"}]})).reasoning == "Hm"


BARE_CALL = {"type": "function_call", "id": "fc", "call_id": "x", "name": "f", "arguments": ""}


@pytest.mark.parametrize(
    ("before", "listed"),
    [
        ([response("function_call_arguments.delta", item_id="fc", delta=A1)], []),
        ([response("function_call_arguments.delta", item_id="another", output_index=0, delta=A1)], []),
        ([response("function_call_arguments.done", item_id="fc", arguments=A1)], []),
        ([], [BARE_CALL | {"arguments": A1}]),
    ],
)
def test_responses_arguments_are_found_wherever_they_are_stated(hear, before, listed):
    done = response("output_item.done", output_index=0, item=BARE_CALL)
    assert called(hear("openai-responses", *before, done, done, completed(*listed))) == ONE_CALL


def test_an_incomplete_item_spoils_a_completed_response(hear):
    reply = hear("openai-responses", completed(BARE_CALL | {"status": "incomplete"}))
    assert (reply.tool_calls, reply.cut_short.kind) == ([], "unfinished")


def test_a_second_reply_inside_the_first_is_transient(hear):
    parts = frames("anthropic", Turn("a"))
    assert hear("anthropic", *parts[:2], parts[0], *parts[2:]).text == "a"
    with pytest.raises(TransientError):
        hear("anthropic", *parts[:2], b"".join(parts).replace(b"msg_1", b"msg_2"))


def ended_with(**usage):
    *start, _, end = frames("anthropic", Turn("a", usage=(10, 5)))
    return (
        *start,
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5, **usage}},
        end,
    )


def test_a_prompt_that_turns_out_to_be_cached_is_counted_once(hear):
    assert hear("anthropic", *ended_with(input_tokens=0, cache_read_input_tokens=10)).usage.input == 10
    assert hear("anthropic", *ended_with(input_tokens=0, cache_read_input_tokens=0)).usage.input == 10


def test_vertexs_spellings(hear):
    unblocked = {"promptFeedback": {"blockReason": "BLOCKED_REASON_UNSPECIFIED"}}
    sources = {"citations": [{"uri": "https://example.invalid/"}]}
    reply = hear("gemini", gemini("a", unblocked), gemini("b", finishReason="STOP", citationMetadata=sources))
    assert (reply.stop_reason, reply.citations) == ("end", [Citation("https://example.invalid/")])
