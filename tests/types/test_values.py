"""Errors, deltas, settings and the small helpers."""

import copy
import json
import pickle
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exarch
from exarch import Cancel, CancelledError, ConfigError, RetryPolicy, Timeouts, Tuning
from exarch._util import jsonio
from exarch._util.text import one_line, printable, span
from tests.support.asking import HELLO, ONCE, raised
from tests.support.vendor import KEY, failure, overflow, stall
from tests.support.wires import Turn

ANY_TEXT = st.text(st.characters(exclude_categories=()))


@pytest.mark.parametrize(
    "answer",
    [
        failure(401, KEY),
        failure(503, headers={"retry-after": "5"}),
        failure(429, headers={"retry-after": "500"}),
        overflow(),
        stall("So far"),
        Turn(calls=[("add", "{")]),
    ],
)
def test_errors_pickle_with_their_facts_and_no_secret(vendor, bureau, answer):
    error = raised(vendor.answer(answer).connect(bureau=bureau, retry=ONCE))
    data = pickle.dumps(error)
    assert KEY.encode() not in data
    for twin in (pickle.loads(data), copy.deepcopy(error)):
        assert (type(twin), str(twin), vars(twin)) == (type(error), str(error), vars(error))


def test_a_cancelled_call_pickles(provider):
    cancel = Cancel()
    error = raised(provider, CancelledError, on_delta=lambda _: cancel.cancel(), cancel=cancel)
    assert pickle.loads(pickle.dumps(error)).reply.text == "Hello"


def test_replies_and_deltas_pickle(any_provider, vendor):
    vendor.answer(failure(503), Turn("Hi", "Hm", [("add", {"a": 1})]), stall("So far"))
    deltas = []
    replies = [any_provider.complete(HELLO, deltas.append) for _ in range(2)]
    values = [*replies, *deltas[1:], HELLO, Tuning("low"), ONCE, Timeouts(), exarch.Fault.Response(429)]
    assert pickle.loads(pickle.dumps(values)) == values
    assert pickle.loads(pickle.dumps(deltas[0])).cause.status == 503


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (Tuning, "effort", "huge"),
        (Tuning, "temperature", float("nan")),
        (Tuning, "top_p", 2),
        (Tuning, "max_tokens", True),
        (Tuning, "max_tokens", "5"),
        (RetryPolicy, "rate_attempts", 0),
        (RetryPolicy, "transient_attempts", None),
        (Timeouts, "read", None),
        (Timeouts, "header", 1e30),
        (Timeouts, "deadline", 0),
    ],
)
def test_a_bad_setting_is_named(kind, name, value):
    with pytest.raises(ConfigError, match=name):
        kind(**{name: value})


def test_one_cancel_wakes_every_waiter():
    cancel, outcomes = Cancel(), []

    def wait():
        try:
            cancel.wait(threading.Event(), 30)
        except CancelledError as error:
            outcomes.append(error)

    waiters = [threading.Thread(target=wait) for _ in range(4)]
    for waiter in waiters:
        waiter.start()
    cancel.cancel()
    for waiter in waiters:
        waiter.join()
    assert len(outcomes) == 4


@given(ANY_TEXT)
def test_any_text_encodes_as_json_that_vendors_take(text):
    mended = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert json.loads(jsonio.encode({"text": text}).decode()) == {"text": mended}


@given(ANY_TEXT)
def test_other_peoples_text_cannot_steer_a_terminal(text):
    assert not set(printable(text)) & set("\x1b\x07\x9b\r\u202e")
    assert len(one_line(text, 10).splitlines()) <= 1
    assert len(one_line(text, 10)) <= 11


@pytest.mark.parametrize(
    ("seconds", "shown"), [(0.25, "0.2s"), (40, "40s"), (190, "3m 10s"), (3605, "1h"), (187200, "2d 4h")]
)
def test_spans(seconds, shown):
    assert span(seconds) == shown
