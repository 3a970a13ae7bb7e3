"""Faults that users of similar libraries have reported. Sign-in has its own, beside the accounts' tests."""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
import socket
import time
import traceback
import tracemalloc

import pytest

import exarch
from exarch import ApiError, Request, Timeouts, TransientError, TruncatedError
from tests.support.asking import HELLO, ONCE, raised, said
from tests.support.vendor import KEY, Answer, failure, stall
from tests.support.wires import Turn, frame, frames

forking = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def calls_from(provider, vendor, *fragments):
    events = [{"choices": [{"delta": {"tool_calls": [fragment]}}]} for fragment in fragments]
    vendor.answer(Answer([*map(frame, [*events, {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}])]))
    return provider.complete(HELLO).tool_calls


def piece(arguments, name=None, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


def test_a_stream_that_closes_early_is_not_a_normal_stop(any_provider, vendor):
    vendor.answer(Answer(b""), stall("So far"))
    reply = any_provider.complete(HELLO, id)
    assert (reply.text, reply.stop_reason, reply.usage.output, len(vendor.posts)) == ("So far", "stalled", 0, 2)


@pytest.mark.skipif(not hasattr(socket, "TCP_KEEPIDLE"), reason="the option has another name")
def test_a_dead_peer_is_found_and_timeouts_are_finite(provider):
    from exarch.transport.connections import sending

    def look(_):
        sock = sending.interrupter.sock
        idle, gap, count = (
            sock.getsockopt(socket.IPPROTO_TCP, name)
            for name in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT)
        )
        is_probed = sock.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        seen.add((is_probed, idle + gap * count, sock.gettimeout() <= 600))

    seen = set()
    provider.complete(HELLO, look)
    assert seen == {(1, 45, True)}
    assert (Timeouts().header, Timeouts().read) == (180, 600)


def test_keep_alive_comments_cannot_outlast_a_deadline(vendor, bureau):
    def comments():
        while True:
            yield b": PROCESSING\n\n"
            time.sleep(0.01)

    vendor.answer(Answer(comments()))
    assert "deadline" in raised(vendor.connect(bureau=bureau, timeouts=Timeouts(deadline=0.3)), TransientError).summary


def test_nothing_is_retried_after_an_interrupt(provider, vendor):
    vendor.default = failure(503)
    with pytest.raises(KeyboardInterrupt):
        provider.complete(HELLO, lambda _: signal.default_int_handler(signal.SIGINT, None))
    assert len(vendor.posts) == 1


def test_call_fragments_with_no_index(provider, vendor):
    calls = calls_from(provider, vendor, piece('{"a"', "f", id="one"), piece(":1}"), piece('{"a":2}', "g"))
    assert [(call.name, call.arguments) for call in calls] == [("f", {"a": 1}), ("g", {"a": 2})]
    assert calls[0].id == "one" != calls[1].id != ""


def test_parallel_calls_that_share_an_index(provider, vendor):
    calls = calls_from(provider, vendor, piece('{"a":1}', "f", id="x", index=0), piece('{"a":2}', "f", id="y", index=0))
    assert [(call.id, call.arguments) for call in calls] == [("x", {"a": 1}), ("y", {"a": 2})]


def test_absent_arguments_are_empty_but_cut_off_ones_fail(provider, vendor):
    assert calls_from(provider, vendor, {"id": "x", "function": {"name": "f"}})[0].arguments == {}
    with pytest.raises(TruncatedError):
        calls_from(provider, vendor, piece('{"a":', "f", id="x"))


def test_a_retry_doubles_no_text_and_keeps_no_half_call(any_provider, vendor, protocol):
    parts = frames(protocol, Turn(calls=[("stale", {"a": 1})]))
    vendor.answer(Answer(parts[: -3 if protocol == "openai" else -1]), Turn("Once.", calls=[("add", {"a": 2})]))
    deltas = []
    reply = any_provider.complete(HELLO, deltas.append)
    assert (said(deltas), [(call.name, call.arguments) for call in reply.tool_calls]) == ("Once.", [("add", {"a": 2})])


def test_usage_that_never_came_is_unreported_and_not_zero(any_provider, vendor):
    vendor.answer(Turn("Hi", usage=None))
    usage = any_provider.complete(HELLO).usage
    assert (usage.unreported, usage.cost, usage.measured_input()) == (1, None, None)


def test_usage_that_shares_a_chunk_with_choices(provider, vendor):
    usage = {"prompt_tokens": 100, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 90}}
    vendor.answer(Answer(frame({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}], "usage": usage})))
    assert provider.complete(HELLO).usage.cache_read == 90


def test_running_totals_are_not_added_up(vendor, bureau):
    *start, delta, end = frames("anthropic", Turn("Hi", usage=(10, 5)))
    again = delta.replace(b'"output_tokens":5', b'"input_tokens":10,"output_tokens":7')
    usage = vendor.answer(Answer([*start, delta, again, end])).connect("anthropic", bureau=bureau).complete(HELLO).usage
    assert (usage.input, usage.output) == (10, 7)


def test_short_lived_providers_share_a_connection_and_leave_no_memory(vendor, bureau):
    def held_after(calls):
        for _ in range(calls):
            vendor.connect(bureau=bureau).complete(HELLO)
            ports.add(vendor.posts.pop().port)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    ports = set()
    held_after(5)
    tracemalloc.start()
    try:
        assert -held_after(10) + held_after(100) < 40_000
    finally:
        tracemalloc.stop()
    assert len(ports) <= 2


def test_a_refusal_frees_its_connection_and_an_early_break_closes_it(vendor, bureau):
    provider = vendor.connect(bureau=bureau, retry=ONCE)
    for _ in range(5):
        vendor.answer(failure(429, headers={"retry-after-ms": "1"}))
        raised(provider, exarch.RefusedError)
    assert len({post.port for post in vendor.posts}) <= 2
    vendor.answer(stall("So far", "hang"))
    with provider.stream("Hi") as stream:
        next(iter(stream))
    assert vendor.hung_up.wait(5)


def in_a_child(work):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(work()), daemon=True)
    child.start()
    assert receiver.poll(30)
    child.join()
    return receiver.recv()


@forking
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_has_its_own_connection_and_cache_key(vendor, bureau):
    provider = vendor.connect("openai-responses", bureau=bureau)
    provider.complete(HELLO)
    assert in_a_child(lambda: provider.complete(HELLO).text) == provider.complete(HELLO).text
    before, child, after = ((post.port, post.body["prompt_cache_key"]) for post in vendor.posts)
    assert before[1] == after[1] != child[1]
    assert child[0] not in (before[0], after[0])


@forking
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_an_error_crosses_to_another_process(provider, vendor):
    vendor.answer(failure(401, "Bad key."))
    error = in_a_child(lambda: raised(provider))
    assert (type(error), error.status, error.blocker) == (ApiError, 401, "credentials")


def test_a_lone_surrogate_is_replaced(any_provider, vendor):
    any_provider.complete(Request([{"role": "user", "content": "a\ud800b"}], system="c\udfffd"))
    assert "a\ufffdb" in vendor.last.text
    assert "c\ufffdd" in vendor.last.text


def test_line_separators_and_split_characters_arrive_whole(any_provider, vendor, protocol):
    text = "a\u2028b\u2029c\x85d 天😀"
    body = b"".join(frames(protocol, Turn([text])))
    vendor.answer(Answer([body[at : at + 1] for at in range(len(body))]))
    assert any_provider.complete(HELLO).text == text


@pytest.mark.parametrize(
    "answer", [failure(401, f"Bad {KEY}"), Answer(frame({"error": KEY})), Answer(KEY.encode()), stall("a", "reset")]
)
def test_the_key_is_in_no_url_error_traceback_or_log(any_provider, vendor, caplog, answer):
    vendor.default = answer
    with caplog.at_level(logging.DEBUG):
        error = raised(any_provider)
    shown = traceback.TracebackException.from_exception(error, capture_locals=True).format()
    assert KEY not in f"{vendor.last.path}{any_provider!r}{vars(error)}{caplog.text}{''.join(shown)}"


def test_the_call_works_inside_a_running_event_loop(provider):
    async def main():
        return provider.complete(HELLO).text

    assert asyncio.run(main()) == "Hello there."


@pytest.mark.parametrize(
    "options", [{"extra_headers": {"X-Key": "hush"}}, {"headers": {"a": "hush"}}, {"api_key": "hush"}]
)
def test_a_credential_given_as_an_option_is_not_sent_in_the_body(any_provider, vendor, options):
    with pytest.raises(exarch.InputError, match="headers= or key=") as raised:
        any_provider.ask("Hello", options=options)
    assert ("hush" in str(raised.value), vendor.posts) == (False, [])
