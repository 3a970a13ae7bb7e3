"""One refusal holds every thread and provider of a bureau."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

import exarch
from exarch import RefusedError, RetryPolicy
from exarch._util.clock import Clock
from exarch.rations import ramp
from tests.support.vendor import failure
from tests.support.world import HELLO

pytest_plugins = ["tests.support.world"]
ONCE = RetryPolicy(rate_attempts=1)


def slow_down(seconds=None):
    return failure(429, "Slow down.", {} if seconds is None else {"retry-after": str(seconds)})


def spent(seconds=None):
    return failure(429, "Spent.", type="usage_limit_reached", **({"resets_in_seconds": seconds} if seconds else {}))


def refusal(provider):
    with pytest.raises(RefusedError) as caught:
        provider.complete(HELLO)
    return caught.value


def test_after_one_far_refusal_forty_calls_from_eight_threads_send_nothing(vendor, bureau, protocol):
    vendor.answer(slow_down(3600))
    first = refusal(vendor.connect(protocol, bureau=bureau))
    with ThreadPoolExecutor(8) as pool:
        held = list(pool.map(lambda _: refusal(vendor.connect(protocol, bureau=bureau)), range(40)))
    assert len(vendor.posts) == 1
    assert {(error.limit, error.status, error.resets_at) for error in held} == {("rate", 429, first.resets_at)}
    assert "Slow down" in str(held[0]) and "nothing was sent" in str(held[0])


def test_a_hold_ends_at_its_reset(vendor, provider, clock):
    vendor.answer(slow_down(3600))
    refusal(provider)
    assert provider.held_until() == pytest.approx(clock.now() + 3600, abs=30)
    clock.skip(3600)
    assert provider.held_until() is None and provider.complete(HELLO).text and not clock.slept


@pytest.mark.parametrize(
    ("answer", "sibling_is_held"), [(slow_down(3600), False), (spent(3600), True), (spent(), True)]
)
def test_a_rate_holds_the_model_and_an_allowance_the_account(world, answer, sibling_is_held):
    vendor = world.add("openai", "a", "b").answer(answer)
    world.add("xai", "c")
    bureau = world.open()
    refusal(bureau.connect("a"))
    if sibling_is_held:
        assert refusal(bureau.connect("b")).limit == "allowance"
    else:
        bureau.connect("b").complete(HELLO)
    assert len(vendor.posts) == (1 if sibling_is_held else 2)
    assert bureau.connect("c").complete(HELLO).text


def test_an_allowance_with_no_reset_is_tried_again_after_two_minutes(vendor, provider, clock):
    vendor.answer(spent())
    refusal(provider)
    assert refusal(provider).resets_at is None
    clock.skip(121)
    assert provider.complete(HELLO).text and len(vendor.posts) == 2


def test_another_key_starts_afresh(world, monkeypatch):
    world.add("openai", "m").answer(spent(3600))
    provider = world.open().connect("m")
    refusal(provider)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-another-key-entirely")
    assert provider.complete(HELLO).text


def test_a_moved_endpoint_starts_afresh(world, home):
    world.declare("lab", "m").answer(slow_down(3600))
    bureau = world.open()
    refusal(bureau.connect("m"))
    (home / "config.toml").write_text("# moved\n")
    world.declare("lab", "m")
    assert bureau.connect("m").complete(HELLO).text


@pytest.mark.parametrize("order", [(3600, 600), (600, 3600)])
def test_the_later_reset_stands(vendor, order):
    provider, together = vendor.connect(bureau=exarch.Bureau.open()), threading.Barrier(2, timeout=30)
    vendor.answer(*(lambda _, seconds=seconds: (together.wait(), slow_down(seconds))[1] for seconds in order))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(refusal, [provider] * 2))
    assert provider.held_until() == pytest.approx(time.time() + 3600, abs=60)


def test_a_near_reset_is_waited_out_and_told_once(vendor, bureau, clock, caplog):
    vendor.answer(slow_down(40))
    resets_at = refusal(vendor.connect(bureau=bureau, retry=ONCE)).resets_at.timestamp()
    vendor.answer(lambda _: str(clock.now()))
    with caplog.at_level(logging.WARNING):
        assert resets_at <= float(vendor.connect(bureau=bureau).complete(HELLO).text) < resets_at + 10
    assert len(caplog.messages) == 1 and caplog.messages[0].startswith("Waiting ")


def test_near_and_far_follow_each_providers_own_ceiling(vendor, bureau):
    vendor.answer(slow_down(300))
    refusal(vendor.connect(bureau=bureau))
    assert vendor.connect(bureau=bureau, retry=RetryPolicy(rate_ceiling=400)).complete(HELLO).text


@pytest.mark.parametrize("answer", [slow_down(), slow_down(0)])
def test_a_refusal_that_names_no_reset_backs_others_off_ever_longer(vendor, bureau, clock, answer):
    def backoff():
        vendor.answer(lambda _: arrivals.append(clock.now()) or answer)
        refusal(provider := vendor.connect(bureau=bureau, retry=ONCE))
        return (provider.held_until() or clock.now()) - arrivals[-1]

    arrivals = []
    longest = [backoff() for _ in range(9)][-1]
    gaps = [later - earlier for earlier, later in pairwise(arrivals)]
    assert all(gap >= least for gap, least in zip(gaps, (0.5, 1, 2, 4, 8, 15, 15, 15), strict=True))
    assert longest < 45
    vendor.connect(bureau=bureau).complete(HELLO)
    assert backoff() < 15


def test_waiters_can_be_cancelled_wherever_they_are_in_the_queue(vendor):
    class Watched(Clock):
        def sleep(self, seconds, cancel):
            waiting.set()
            super().sleep(seconds, cancel)

    waiting, cancels = threading.Event(), [exarch.Cancel() for _ in range(4)]
    provider = vendor.answer(slow_down(55)).connect(bureau=exarch.Bureau.open(clock=Watched()), retry=ONCE)
    refusal(provider)
    calls = [provider.submit(HELLO, cancel=cancel) for cancel in cancels]
    assert waiting.wait(30)
    for at in (2, 0, 3, 1):
        cancels[at].cancel()
        assert isinstance(calls[at].exception(30), exarch.CancelledError)
    assert len(vendor.posts) == 1


def held_first_answer(vendor, provider, first):
    """Start 16 calls while the server sits on the first. Gives how many it had seen by then, and the outcomes."""
    before, arrived, release = len(vendor.posts), threading.Event(), threading.Event()
    vendor.answer(lambda _: (arrived.set(), release.wait(30), first)[-1])
    calls = [provider.submit(HELLO) for _ in range(16)]
    assert arrived.wait(30)
    time.sleep(0.2)
    seen = len(vendor.posts) - before
    release.set()
    return seen, [call.exception(30) for call in calls]


def test_after_a_hold_one_request_goes_first(vendor, monkeypatch):
    monkeypatch.setattr(ramp, "DOUBLING", 1000)
    provider = vendor.answer(slow_down(0.1)).connect(bureau=exarch.Bureau.open(), retry=ONCE)
    refusal(provider)
    assert held_first_answer(vendor, provider, "Fine.") == (1, [None] * 16)


def test_a_cold_start_on_a_spent_account_costs_one_request(vendor, monkeypatch):
    monkeypatch.setattr(ramp, "FIRST_DOUBLING", 1000)
    _, errors = held_first_answer(vendor, vendor.connect(bureau=exarch.Bureau.open()), slow_down(3600))
    assert len(vendor.posts) == 1 and {type(error) for error in errors} == {RefusedError}


@pytest.mark.parametrize("held", [False, True])
def test_slow_answers_do_not_keep_the_rest_back(vendor, provider, held):
    if held:
        vendor.answer(slow_down(1))
    together = threading.Barrier(12, timeout=60)
    vendor.default = lambda _: (together.wait(), "All here.")[1]
    assert {call.result(90).text for call in [provider.submit(HELLO) for _ in range(12)]} == {"All here."}


@pytest.mark.parametrize("seconds_past", [1, 600])
def test_setting_the_clock_back_revives_no_hold(vendor, provider, clock, seconds_past):
    vendor.answer(slow_down(3600))
    refusal(provider)
    clock.skip(3600 + seconds_past)
    provider.complete(HELLO)
    clock.skip(-3000)
    for each in (provider, vendor.connect(bureau=exarch.Bureau.open(clock=clock))):
        assert each.held_until() is None and each.complete(HELLO).text
    assert not clock.slept


def test_setting_the_clock_back_lengthens_no_hold(vendor, provider, clock):
    vendor.answer(slow_down(100))
    refusal(provider)
    clock.skip(-86_400)
    for each in (provider, vendor.connect(bureau=exarch.Bureau.open(clock=clock))):
        assert each.held_until() == pytest.approx(clock.now() + 100, abs=30)
