"""Cancel, Ctrl-C, timeouts and the caller's own exceptions, in each phase of a call."""

import signal
import socket
import threading
import time
from concurrent import futures
from contextlib import ExitStack, contextmanager

import pytest

import exarch
from exarch import Cancel, CancelledError, Request, Timeouts, TransientError
from tests.support.asking import HELLO, ONCE, USER, raised
from tests.support.tls import Authority
from tests.support.vendor import Answer, Vendor, failure, stall
from tests.support.wires import Turn

PROMPTLY = 1.0  # the promise is 100 ms; this leaves room for a loaded machine, and is far below any timeout
WAITS = {
    "headers": Answer(then="silence"),
    "body": stall("So far", "hang"),
    "error body": Answer(b"{", 500, then="hang"),
}


@pytest.fixture(params=["cancel", "ctrl-c"])
def stop(request):
    """Runs a call, stops it once `ready()` returns, and checks that the caller was freed."""

    def run(provider, ready):
        cancel, stopped = Cancel(), []

        def stopper():
            ready()
            time.sleep(0.05)
            stopped.append(time.monotonic())
            if request.param == "cancel":
                cancel.cancel()
            else:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        threading.Thread(target=stopper, daemon=True).start()
        with pytest.raises(CancelledError if request.param == "cancel" else KeyboardInterrupt):
            provider.complete(HELLO, id, cancel)
        assert time.monotonic() - stopped[0] < PROMPTLY

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield run
    signal.signal(signal.SIGINT, before)


def serving(secure, monkeypatch, tmp_path):
    authority = Authority(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", authority.file)
    return Vendor(authority.serving() if secure else None)


@contextmanager
def gone_deaf(vendor, backlog=8):
    """Puts a socket that reads nothing at the vendor's port. Its pooled connections must have been closed."""
    vendor.__exit__()
    with socket.create_server(vendor.server_address, backlog=backlog) as listener:
        listener.settimeout(10)
        yield listener


def connect_without_pooling(vendor, bureau, **options):
    vendor.pages["/models"] = Answer({"data": vendor.models}, headers={"connection": "close"})
    return vendor.connect(bureau=bureau, **options)


@pytest.fixture(autouse=True)
def litellm_is_loaded(provider):
    """Or connecting would dial ahead."""


@pytest.mark.parametrize("secure", [False, True], ids=["http", "https"])
@pytest.mark.parametrize("phase", WAITS)
def test_stopping_a_wait_for_the_server_closes_the_socket(stop, bureau, monkeypatch, tmp_path, phase, secure):
    with serving(secure, monkeypatch, tmp_path) as vendor:
        provider = vendor.answer(WAITS[phase]).connect(bureau=bureau)
        stop(provider, vendor.hanging.wait)
        assert vendor.hung_up.wait(5)
        assert len(vendor.posts) == 1
        assert provider.complete(HELLO).text == "Hello there."


def test_stopping_a_tls_handshake(stop, bureau, monkeypatch, tmp_path):
    with serving(True, monkeypatch, tmp_path) as vendor:
        provider, peers = connect_without_pooling(vendor, bureau), []
        with gone_deaf(vendor) as listener:
            stop(provider, lambda: peers.append(listener.accept()[0]))
    with peers[0] as peer:
        peer.settimeout(5)
        assert peer.makefile("rb").read().startswith(b"\x16\x03")  # a hello, and then the end


def test_stopping_a_connect(stop, bureau):
    with Vendor() as vendor:
        provider = connect_without_pooling(vendor, bureau)
        with gone_deaf(vendor, backlog=0), ExitStack() as others:
            for _ in range(4):  # a full backlog leaves the next SYN unanswered
                other = others.enter_context(socket.socket())
                other.setblocking(False)
                other.connect_ex(vendor.server_address)
            stop(provider, lambda: time.sleep(0.1))


def test_stopping_a_name_lookup(stop, bureau, monkeypatch):
    asked, over = threading.Event(), threading.Event()
    with Vendor() as vendor:
        provider = connect_without_pooling(vendor, bureau)
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: (asked.set(), over.wait(10)))
        stop(provider, asked.wait)
    over.set()


def test_stopping_a_backoff(stop, vendor):
    answered = threading.Event()
    vendor.answer(lambda _: answered.set() or failure(503, headers={"retry-after": "50"}))
    stop(vendor.connect(bureau=exarch.Bureau.open()), answered.wait)
    assert len(vendor.posts) == 1


def test_cancelling_an_upload_that_nobody_reads(bureau):
    with Vendor() as vendor:
        provider = connect_without_pooling(vendor, bureau, timeouts=Timeouts(connect=0.2), retry=ONCE)
        with gone_deaf(vendor) as listener:
            cancel = Cancel()
            future = provider.submit(Request([{"role": "user", "content": "x" * 20_000_000}]), cancel=cancel)
            with listener.accept()[0]:
                assert not futures.wait([future], 0.4).done  # the connect timeout does not bound the upload
                cancel.cancel()
                assert isinstance(future.exception(PROMPTLY), CancelledError)


def test_a_cancelled_call_keeps_its_text_and_says_no_more(any_provider, vendor):
    vendor.answer("One two three")
    cancel, deltas = Cancel(), []
    error = raised(any_provider, CancelledError, on_delta=lambda d: (deltas.append(d), cancel.cancel()), cancel=cancel)
    assert (error.reply.text, len(deltas), error.usage.unreported) == ("One", 1, 1)
    raised(any_provider, CancelledError, cancel=cancel)
    assert len(vendor.posts) == 1


@pytest.mark.parametrize(("phase", "unreported"), [("headers", 1), ("body", 1), ("error body", 0)])
def test_a_cancelled_request_has_no_known_cost_unless_it_was_turned_down(provider, vendor, phase, unreported):
    vendor.answer(WAITS[phase])
    future = provider.submit(HELLO, cancel=(cancel := Cancel()))
    assert vendor.hanging.wait(10)
    time.sleep(0.2)  # for the status to be read
    cancel.cancel()
    assert future.exception(10).usage.unreported == unreported


def test_a_call_cancelled_beforehand_costs_nothing(provider):
    (cancel := Cancel()).cancel()
    assert raised(provider, CancelledError, cancel=cancel).usage.cost == 0


def test_an_event_is_not_taken_for_a_cancel(provider, vendor):
    for call in (provider.complete, provider.submit):
        with pytest.raises(exarch.InputError, match=r"exarch\.Cancel"):
            call(HELLO, cancel=threading.Event())
    assert not vendor.posts


def test_a_late_cancel_leaves_the_pooled_connection_alone(provider, vendor):
    provider.complete(HELLO, cancel=(cancel := Cancel()))
    cancel.cancel()
    provider.complete(HELLO)
    assert len({post.port for post in vendor.posts}) == 1


@pytest.mark.parametrize("mine", [ValueError(), ConnectionResetError(), TransientError("mine"), StopIteration()])
def test_an_exception_in_on_delta_is_the_callers(provider, vendor, mine):
    def fail(_):
        raise mine

    vendor.answer(stall("So far", "hang"))
    with pytest.raises(type(mine)) as caught:
        provider.complete(HELLO, fail)
    assert caught.value is mine
    assert vendor.hung_up.wait(5)
    assert len(vendor.posts) == 1


def test_silence_before_the_headers_times_out_and_is_retried(vendor, bureau):
    vendor.default = Answer(then="silence")
    error = raised(vendor.connect(bureau=bureau, timeouts=Timeouts(header=0.05)), TransientError)
    assert "timed out" in error.summary
    assert len({post.port for post in vendor.posts}) > 1


def test_silence_in_the_body_times_out_as_a_stall(vendor, bureau):
    vendor.answer(stall("So far", "hang"))
    reply = vendor.connect(bureau=bureau, timeouts=Timeouts(read=0.3)).complete(HELLO, id)
    assert (reply.text, reply.stop_reason) == ("So far", "stalled")
    assert "timed out" in str(reply.cut_short)


def test_a_server_that_lingers_after_the_ending_does_not_hold_the_caller(any_provider, vendor):
    vendor.answer(Answer(Turn("Whole."), then="hang"))
    assert any_provider.submit(HELLO).result(4).text == "Whole."
    assert vendor.hung_up.wait(5)


def test_a_deadline_ends_the_call_and_leaves_the_callers_cancel_alone(vendor, bureau):
    vendor.default = Answer(then="silence")
    error = raised(
        vendor.connect(bureau=bureau, timeouts=Timeouts(deadline=0.2)), TransientError, cancel=(c := Cancel())
    )
    assert "deadline of 0.2s" in error.summary
    assert (error.usage.unreported, error.usage.cost) == (1, None)
    assert not c.cancelled


def test_a_wait_that_would_pass_the_deadline_is_not_begun(vendor, bureau, clock):
    vendor.answer(failure(429, headers={"retry-after": "50"}))
    raised(vendor.connect(bureau=bureau, timeouts=Timeouts(deadline=30)), exarch.RefusedError)
    assert clock.slept == []


def test_submit_streams_on_a_worker_from_the_transcript_as_it_was(provider, vendor):
    threads, transcript = set(), [USER]
    future = provider.submit(Request(transcript), lambda _: threads.add(threading.current_thread()))
    transcript.append({"role": "user", "content": "Later"})
    assert future.result(10).text == "Hello there."
    assert len(threads - {threading.current_thread()}) == 1
    assert "Later" not in vendor.last.text
    vendor.answer(failure(400))
    assert isinstance(provider.submit(HELLO).exception(10), exarch.ApiError)


def test_cancelling_the_future_cancels_the_call(provider, vendor):
    vendor.answer(stall("So far", "hang"))
    future = provider.submit(HELLO)
    assert vendor.hanging.wait(10)
    assert future.cancel()
    assert vendor.hung_up.wait(5)
