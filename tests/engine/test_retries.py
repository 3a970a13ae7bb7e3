import logging
import time

import pytest
import tenacity

from exarch import ApiError, RefusedError, Request, Retry, RetryPolicy, Say, Think, Timeouts, TransientError
from tests.support.asking import HELLO, ONCE, USER, raised, said
from tests.support.vendor import Answer, Vendor, failure, overflow, stall
from tests.support.wires import Turn, frame, frames

DOWN, BUSY = failure(503), failure(429)


def after_text(protocol, *tail):
    """Two words, and then `tail` in place of the ending."""
    parts = frames(protocol, Turn("So far"))
    return Answer([*parts[: next(at for at, part in enumerate(parts) if b'" far"' in part) + 1], *tail])


def test_transient_faults_get_four_attempts_with_growing_jittered_waits(provider, vendor, clock):
    vendor.default = DOWN
    assert raised(provider, TransientError).status == 503
    assert len(vendor.posts) == 4
    assert all(most / 2 <= wait < most for wait, most in zip(clock.slept, (1, 2, 4), strict=True))


def test_rate_limits_get_eight(provider, vendor, clock):
    vendor.default = BUSY
    raised(provider, RefusedError)
    assert len(vendor.posts) == 8
    assert 30 <= max(clock.slept) <= 60


def test_the_two_budgets_are_separate(provider, vendor):
    vendor.answer(DOWN, *[BUSY] * 7, DOWN, DOWN, "At last.")
    deltas = []
    assert provider.complete(HELLO, deltas.append).text == "At last."
    assert [delta.cause.status for delta in deltas if isinstance(delta, Retry)] == [503, *[429] * 7, 503, 503]


def test_the_policy_sets_the_attempts_and_the_ceiling(vendor, bureau, clock):
    vendor.default = DOWN
    raised(vendor.connect(bureau=bureau, retry=RetryPolicy(transient_attempts=9, transient_ceiling=2)), TransientError)
    assert len(vendor.posts) == 9
    assert max(clock.slept) <= 2


@pytest.mark.parametrize("status", [429, 503])
def test_a_named_wait_is_honoured_and_logged(provider, vendor, clock, caplog, status):
    vendor.answer(failure(status, headers={"retry-after": "40"}))
    began = clock.now()
    with caplog.at_level(logging.WARNING):
        provider.complete(HELLO)
    assert clock.now() - began >= 40
    assert sum(clock.slept) < 41
    assert "Waiting" in caplog.text


@pytest.mark.parametrize(
    "answer",
    [
        failure(429, headers={"retry-after": "3600"}),
        failure(503, headers={"retry-after": "3600"}),
        failure(429, type="usage_limit_reached"),
        failure(429, code="insufficient_quota"),
        failure(400),
        failure(401),
        overflow(),
    ],
)
def test_what_waiting_cannot_mend_surfaces_at_once(any_provider, vendor, clock, answer):
    vendor.default = answer
    raised(any_provider)
    assert (len(vendor.posts), clock.slept) == (1, [])


def test_a_stated_limit_narrows_the_window_unless_it_is_absurd(provider, vendor):
    for limit, window in ((3, None), (4096, 4096), (8192, 4096)):
        vendor.answer(overflow(limit=limit))
        raised(provider)
        assert provider.window == window


@pytest.mark.parametrize("then", ["end", "reset"])
def test_a_break_after_text_that_was_heard_is_a_stall(any_provider, vendor, then):
    vendor.answer(stall("So far", then))
    deltas = []
    reply = any_provider.complete(HELLO, deltas.append)
    assert (reply.text, said(deltas), reply.stop_reason, len(vendor.posts)) == ("So far", "So far", "stalled", 1)
    assert isinstance(reply.cut_short.cause, TransientError)
    assert (reply.usage.unreported, reply.usage.cost) == (1, None)
    any_provider.complete(Request([USER, reply.message, USER]))
    assert "So far" in vendor.last.text


def test_a_break_after_text_that_nobody_heard_is_retried(any_provider, vendor):
    vendor.answer(stall("So far"), "Whole.")
    reply = any_provider.complete(HELLO)
    assert (reply.text, reply.cut_short, reply.usage.output, reply.usage.unreported) == ("Whole.", None, 5, 1)
    assert vendor.posts[0].raw == vendor.posts[1].raw


def test_the_last_attempts_text_is_on_the_error(any_provider, vendor):
    vendor.default = stall("So far")
    error = raised(any_provider, TransientError)
    assert (error.reply.text, error.usage.unreported) == ("So far", 4)


def test_a_break_after_reasoning_alone_is_retried_and_its_usage_is_lost(any_provider, vendor, protocol):
    parts = frames(protocol, Turn("Never", "Hm"))
    vendor.answer(Answer(parts[: next(at for at, part in enumerate(parts) if b'"Hm"' in part) + 1]), DOWN, "Whole.")
    deltas = []
    reply = any_provider.complete(HELLO, deltas.append)
    thought, broken, down, text = deltas
    assert (thought, broken.lost.unreported, down.lost, text) == (Think("Hm"), 1, None, Say("Whole."))
    assert (reply.reasoning, reply.usage.unreported) == ("", 1)


def test_reasoning_that_is_not_shown_is_output_too(vendor, bureau):
    opened = frames("openai-responses", Turn("Never", "Hm"))[:2]
    vendor.answer(Answer(opened), "Whole.")
    assert vendor.connect("openai-responses", bureau=bureau).complete(HELLO).usage.unreported == 1


def test_a_request_that_was_turned_down_costs_nothing(any_provider, vendor):
    limited = frame({"type": "error", "error": {"type": "rate_limit_error"}})
    vendor.answer(DOWN, Answer(limited), "Whole.")
    assert any_provider.complete(HELLO).usage.unreported == 0


@pytest.mark.parametrize(
    "broken",
    [
        Answer(b""),
        Answer(b"", then="reset"),
        Answer(then="silence"),
        Answer(b"<html>"),
        Answer(b"data: {oops\n\n"),
        failure(504),
    ],
    ids=["empty", "reset", "no headers", "a page", "not JSON", "a gateway gave up"],
)
def test_a_request_that_was_sent_and_not_turned_down_is_an_unreported_turn(vendor, bureau, protocol, broken):
    provider = vendor.answer(broken).connect(protocol, bureau=bureau, retry=ONCE, timeouts=Timeouts(header=0.5))
    usage = raised(provider).usage
    assert (usage.unreported, usage.cost) == (1, None)


def test_a_request_that_never_left_costs_nothing(bureau):
    with Vendor() as vendor:
        provider = vendor.connect(bureau=bureau)
    raised(provider, TransientError)  # the first may go out on a connection that was left open
    usage = raised(provider, TransientError).usage
    assert (usage.unreported, usage.cost) == (0, 0)


def test_a_retryable_frame_after_text_is_a_stall(any_provider, vendor, protocol):
    vendor.answer(after_text(protocol, frame({"type": "error", "error": {"type": "overloaded_error"}})))
    assert "overloaded_error" in str(any_provider.complete(HELLO, id).cut_short)


def test_a_terminal_frame_after_text_is_raised_with_the_text(any_provider, vendor, protocol):
    vendor.answer(after_text(protocol, frame({"error": {"code": "never_heard_of"}}), b"data: [DONE]\n\n"))
    assert raised(any_provider, ApiError, on_delta=id).reply.text == "So far"


def test_plain_json_at_the_end_of_a_stream_is_read_as_its_error(any_provider, vendor, protocol):
    vendor.answer(after_text(protocol, b'{\n "error": {\n  "code": 429,\n  "message": "Retry in 2h."\n }\n}\n'))
    assert raised(any_provider, RefusedError).resets_at.timestamp() == pytest.approx(time.time() + 7200, abs=30)


def test_a_new_attempt_opens_with_its_retry_delta_and_leaving_there_sends_nothing(provider, vendor, clock):
    vendor.answer(DOWN)
    seen = []

    def leave(delta):
        seen.append((type(delta), len(clock.slept)))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        provider.complete(HELLO, leave)
    assert (seen, len(vendor.posts)) == ([(Retry, 1)], 1)


@pytest.mark.parametrize(
    ("strategy", "result", "expected"), [("wait_exponential", 0, 4), ("stop_after_attempt", True, 1)]
)
def test_tenacitys_strategies_decide(provider, vendor, clock, monkeypatch, strategy, result, expected):
    monkeypatch.setattr(getattr(tenacity, strategy), "__call__", lambda *_: result)
    vendor.default = DOWN
    raised(provider, TransientError)
    assert (len(vendor.posts), sum(clock.slept)) == (expected, 0)


def test_a_field_of_our_own_that_is_refused_is_dropped_and_costs_no_attempt(vendor, bureau):
    def strict(request):
        return (
            failure(422, "stream_options: Extra inputs are not permitted") if "stream_options" in request.body else "Hi"
        )

    vendor.default, vendor.models, deltas = strict, [{"id": "fussy"}], []
    reply = vendor.connect(model="fussy", bureau=bureau, retry=ONCE).complete(HELLO, deltas.append)
    assert (deltas, reply.usage.unreported, len(vendor.posts)) == ([Say("Hi")], 0, 2)
