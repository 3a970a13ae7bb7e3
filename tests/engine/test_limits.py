"""The stated limits refuse quickly, in a process that has little memory to spare."""

import sys
import time

import pytest

from exarch import Timeouts, TransientError
from tests.support.asking import HELLO, ONCE, raised
from tests.support.command import python
from tests.support.vendor import Answer
from tests.support.wires import Turn, frame, frames

CAPPED = """
import resource, sys, exarch
provider = exarch.connect("test-model", url=sys.argv[1], retry=exarch.RetryPolicy(transient_attempts=1))
request = exarch.Request([{"role": "user", "content": "Hi"}])
provider.complete(request)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200 * 2**20,) * 2)
for _ in range(int(sys.argv[2])):
    try:
        provider.complete(request)
    except exarch.ProviderError as error:
        print(type(error).__name__, error.summary[-200:])
"""


def endless(start, piece):
    yield start
    while True:
        yield piece * (65536 // len(piece))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_endless_and_deep_answers_are_refused_under_a_memory_cap(vendor):
    deep = b"[" * 500_000 + b"]" * 500_000
    cases = [
        (Answer(endless(b"data: ", b"x")), "ApiError", "larger than 64 MB"),
        (Answer(endless(b"", b"data: xy\n")), "ApiError", "larger than 64 MB"),
        (Answer(endless(b"", b"<p>text</p>\n")), "ApiError", "not an event stream"),
        (Answer(endless(b'{"error": "', b"x"), 500), "TransientError", "xxx"),
        (Answer(b"data: %b\n\n" % deep), "ApiError", "nested too deeply"),
        (Answer(deep, 400), "ApiError", "[[["),
    ]
    vendor.answer("Warm.", *(answer for answer, *_ in cases))
    done = python(CAPPED, vendor.url, len(cases))
    assert done.stderr == ""
    for line, (_, kind, words) in zip(done.stdout.splitlines(), cases, strict=True):
        assert line.startswith(kind)
        assert words in line


def test_a_large_tool_argument_is_within_the_limits(any_provider, vendor):
    vendor.answer(Turn(calls=[("save", {"text": "x" * 10_000_000})]))
    assert len(any_provider.complete(HELLO).tool_calls[0].arguments["text"]) == 10_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_endless_reply_is_refused_under_a_memory_cap_and_not_retried(vendor):
    piece = frame({"choices": [{"delta": {"content": "words " * 100}}]})
    vendor.answer("Warm.", Answer(endless(b"", piece)))
    done = python(CAPPED, vendor.url, 1)
    assert (done.stderr, len(vendor.posts)) == ("", 2)
    assert done.stdout.startswith("ApiError") and "longer than" in done.stdout


@pytest.mark.parametrize("keep_alive", [b": PROCESSING\n\n", frame({"type": "ping"})])
def test_keep_alives_alone_cannot_hold_a_call(vendor, bureau, protocol, keep_alive):
    def only_keep_alives():
        while True:
            yield keep_alive
            time.sleep(0.01)

    vendor.answer(Answer(only_keep_alives()))
    provider = vendor.connect(protocol, bureau=bureau, retry=ONCE, timeouts=Timeouts(progress=0.1))
    error = raised(provider, TransientError)
    assert "keep-alives" in error.summary
    assert (error.usage.unreported, Timeouts().progress) == (1, 1800)


@pytest.mark.parametrize(
    "turn", [Turn("word " * 12), Turn("Hi", "word " * 12), Turn(calls=[("add", ["{", *" " * 12, "}"])])]
)
def test_slow_output_of_any_kind_is_no_keep_alive(vendor, bureau, protocol, turn):
    def slowly():
        for each in frames(protocol, turn):
            yield each
            time.sleep(0.05)

    vendor.answer(Answer(slowly()))
    provider = vendor.connect(protocol, bureau=bureau, retry=ONCE, timeouts=Timeouts(progress=0.45))
    assert provider.complete(HELLO).cut_short is None
