"""The shapes that servers really stream, on each wire."""

import logging

import pytest

from exarch import ApiError, Say, Think, TransientError, TruncatedError
from exarch.reply import Citation
from tests.support.asking import HELLO, ONCE, raised
from tests.support.vendor import Answer
from tests.support.wires import Turn, frame, frames

DONE = b"data: [DONE]\n\n"
COUNT = {"prompt_tokens": 10, "completion_tokens": 5}


def chat(finish=None, top=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}], **(top or {})}


def gemini(text, top=None, **candidate):
    return {"candidates": [{"content": {"parts": [{"text": text}]}, **candidate}], **(top or {})}


@pytest.fixture
def hear(vendor, bureau):
    def complete(protocol, *events, then="end"):
        vendor.answer(Answer([event if isinstance(event, bytes) else frame(event) for event in events], then=then))
        return vendor.connect(protocol, bureau=bureau, retry=ONCE).complete(HELLO)

    return complete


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


@pytest.mark.parametrize("count", [{"prompt_tokens": 0, "completion_tokens": 0}, COUNT | {"prompt_tokens": -1}, "x"])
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


def test_responses_arguments_that_came_only_as_deltas_are_kept(hear):
    body = b"".join(frames("openai-responses", Turn(calls=[("add", {"a": 1})])))
    assert hear("openai-responses", body.replace(rb'"{\"a\": 1}"', b'""')).tool_calls[0].arguments == {"a": 1}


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
