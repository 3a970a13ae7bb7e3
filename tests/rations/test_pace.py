"""Rate-limit headers on successful replies, against a simulated bucket on the test's clock."""

import math
import threading
import time
from datetime import UTC, datetime

import pytest

import exarch
from exarch.rations import pace
from tests.support.vendor import Answer, failure
from tests.support.wires import Turn, frames
from tests.support.world import HELLO


def stating(kind, limit, remaining, reset, style="openai", now=0):
    if style == "openai":
        facts = {"limit": limit, "remaining": remaining, "reset": f"{reset:.3f}s"}
        return {f"x-ratelimit-{fact}-{kind}": str(value) for fact, value in facts.items()}
    facts = {
        "limit": limit,
        "remaining": remaining,
        "reset": f"{datetime.fromtimestamp(math.ceil(now + reset), UTC):%Y-%m-%dT%H:%M:%SZ}",
    }
    return {f"anthropic-ratelimit-{kind}-{fact}": str(value) for fact, value in facts.items()}


class Bucket:
    """Holds 20 requests' worth, and refills in `period` seconds: evenly, or all at once."""

    def __init__(self, clock, style, kind, *, even, period=20, hidden_cost=1):
        self.clock, self.style, self.kind, self.even, self.period = clock, style, kind, even, period
        self.cost = (1 if kind == "requests" else 1000) * hidden_cost
        self.size = self.level = 20 * self.cost
        self.began = self.filled = clock.now()
        self.arrivals, self.refused = [], 0

    def __call__(self, _):
        now = self.clock.now()
        if self.even:
            self.level, self.filled = min(self.level + (now - self.filled) * self.size / self.period, self.size), now
        elif now >= self.filled + self.period:
            self.level, self.filled = self.size, now
        if self.level < self.cost:
            self.refused += 1
            return failure(429, headers={"retry-after": str(self.period)})
        self.level -= self.cost
        self.arrivals.append(now)
        full_in = self.period * (1 - self.level / self.size) if self.even else self.filled + self.period - now
        headers = stating(self.kind, self.size, int(self.level), full_in, self.style, now)
        # The server's own Date is real time, from which the test's clock would seem skewed.
        return Answer(Turn("Hi", usage=(900, 100)), headers=headers | {"date": ""})


def drain(vendor, provider, bucket, calls=70):
    vendor.default = bucket
    for _ in range(calls):
        provider.complete(HELLO)
    return bucket.arrivals[-1] - bucket.began


@pytest.mark.parametrize("kind", ["requests", "tokens"])
@pytest.mark.parametrize("style", ["openai", "anthropic"])
class TestBuckets:
    def test_an_even_refill_is_used_as_it_comes(self, vendor, provider, clock, style, kind):
        bucket = Bucket(clock, style, kind, even=True)
        assert drain(vendor, provider, bucket) < 50 / 0.9 + 3
        assert bucket.refused == 0 and max(clock.slept) <= 1

    def test_a_fixed_window_is_never_overdrawn(self, vendor, provider, clock, style, kind):
        bucket = Bucket(clock, style, kind, even=False)
        assert drain(vendor, provider, bucket) < 4 * 20
        assert bucket.refused == 0


def test_tokens_charged_beyond_the_usage_are_learnt(vendor, provider, clock):
    bucket = Bucket(clock, "openai", "tokens", even=True, hidden_cost=8)
    drain(vendor, provider, bucket)
    assert bucket.refused == 0


def test_a_slow_bucket_that_refills_evenly_holds_nobody_until_it_is_full(vendor, provider, clock):
    bucket = Bucket(clock, "openai", "requests", even=True, period=1000)
    assert drain(vendor, provider, bucket, calls=23) < 4 * 50
    assert bucket.refused == 0


def answer_stating(vendor, provider, *facts, body=None):
    vendor.answer(Answer(body or Turn("Hi"), headers=stating(*facts)))
    provider.complete(HELLO)


def test_plenty_left_means_no_wait(vendor, provider, clock):
    for remaining in range(499, 480, -1):
        answer_stating(vendor, provider, "requests", 500, remaining, 30)
    assert not clock.slept


@pytest.mark.parametrize("kind", ["requests", "tokens"])
def test_an_empty_bucket_is_waited_for(vendor, provider, clock, kind):
    answer_stating(vendor, provider, kind, 1000, 0, 40)
    provider.complete(HELLO)
    assert 25 < sum(clock.slept) < 40.01


def test_an_empty_bucket_with_a_far_reset_raises_with_nothing_sent(vendor, provider, clock):
    answer_stating(vendor, provider, "requests", 50, 0, 7200)
    with pytest.raises(exarch.RefusedError, match="nothing was sent") as caught:
        provider.complete(HELLO)
    assert len(vendor.posts) == 1
    assert caught.value.resets_at.timestamp() == pytest.approx(provider.held_until())
    clock.skip(7200)
    assert provider.complete(HELLO).text


def test_an_estimate_alone_never_raises(vendor, provider, clock):
    answer_stating(vendor, provider, "tokens", 100_000, 5, 7200)
    assert provider.complete(HELLO).text and not clock.slept


@pytest.mark.parametrize("cached", [False, True])
def test_a_large_request_waits_for_tokens_unless_they_may_be_cached(vendor, provider, clock, cached):
    body = b"".join(frames("openai", Turn("Hi", usage=(20_000, 5))))
    details = b'"prompt_tokens_details":{"cached_tokens":%d},"prompt_tokens"' % (1000 * cached)
    answer_stating(vendor, provider, "tokens", 30_000, 10_000, 40, body=body.replace(b'"prompt_tokens"', details))
    provider.complete(HELLO)
    assert bool(clock.slept) is not cached


@pytest.mark.parametrize(
    "headers",
    [
        {"x-ratelimit-remaining-requests": "0"},
        {"x-ratelimit-remaining-requests": "-1", "x-ratelimit-limit-requests": "-1", "x-ratelimit-reset-requests": "0"},
        {"x-ratelimit-remaining-tokens": "nan", "x-ratelimit-reset-tokens": "soon"},
        {"x-ratelimit-remaining-tokens": "900", "x-ratelimit-limit-tokens": "0", "x-ratelimit-reset-tokens": "9s"},
    ],
)
def test_headers_that_say_too_little_hold_nothing_back(vendor, bureau, provider, clock, headers):
    vendor.default = Answer(Turn("Hi"), headers=headers)
    assert [provider.complete(HELLO).text for _ in range(3)] == ["Hi"] * 3
    assert not clock.slept and str(bureau.limits())


def test_of_two_close_requests_the_lower_reading_stands(vendor, monkeypatch):
    monkeypatch.setattr(pace, "_TRANSIT", 1000)
    arrived, release = ([threading.Event(), threading.Event()] for _ in range(2))

    def leaving(count):
        return Answer(Turn("Hi"), headers=stating("requests", 1000, count, time.time() + 7200, "anthropic"))

    def held(at, count):
        return lambda _: (arrived[at].set(), release[at].wait(30), leaving(count))[-1]

    provider = vendor.answer(leaving(900), held(0, 0), held(1, 1)).connect(bureau=exarch.Bureau.open())
    provider.complete(HELLO)
    calls = [(provider.submit(HELLO), event.wait(30))[0] for event in arrived]
    for call, event in zip(calls, release, strict=True):
        event.set()
        call.result(30)
    with pytest.raises(exarch.RefusedError):
        provider.complete(HELLO)
    assert len(vendor.posts) == 3


def test_threads_together_spend_no_more_than_was_stated(vendor, monkeypatch):
    monkeypatch.setattr(pace, "_TRANSIT", 1000)  # a loaded machine can reorder any two
    ends = time.time() + 7200

    def count_down(_):
        left = stock.pop()
        return Answer(Turn("Hi"), headers=stating("requests", 1000, left, ends, "anthropic"))

    stock, vendor.default = list(range(10)), count_down
    provider = vendor.connect(bureau=exarch.Bureau.open())
    provider.complete(HELLO)
    errors = [call.exception(60) for call in [provider.submit(HELLO) for _ in range(24)]]
    assert len(vendor.posts) == 10
    assert sum(isinstance(error, exarch.RefusedError) for error in errors) == 15


@pytest.mark.parametrize("kind", ["requests", "tokens"])
def test_short_lived_workers_pace_themselves_as_one(vendor, clock, kind):
    bucket = vendor.default = Bucket(clock, "openai", kind, even=True)
    for _ in range(70):
        vendor.connect(bureau=exarch.Bureau.open(clock=clock)).complete(HELLO)
    assert bucket.refused == 0 and bucket.arrivals[-1] - bucket.began < 50 / 0.9 + 6


def test_a_bucket_named_for_a_minute_refills_in_one(vendor, provider, clock):
    stated = {
        "limit-req-minute": "60",
        "remaining-req-minute": "0",
        "limit-tokens-month": "900",
        "remaining-tokens-month": "800",
    }
    vendor.answer(Answer(Turn("Hi"), headers={f"x-ratelimit-{name}": value for name, value in stated.items()}))
    provider.complete(HELLO)
    assert [each.label for each in provider.allowances()] == ["test-model 1m requests", "test-model monthly tokens"]
    provider.complete(HELLO)
    assert 50 < sum(clock.slept) <= 61
