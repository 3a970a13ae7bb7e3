import json
import pickle

import pytest

import exarch
from exarch import Retry, RetryPolicy, Say
from tests.support.vendor import KEY, MODEL, Vendor, failure, overflow, stall
from tests.support.wires import Turn
from tests.support.world import HELLO

pytest_plugins = ["tests.support.world"]
ONCE = RetryPolicy(transient_attempts=1, rate_attempts=1)
HELD = failure(429, "Slow down.", {"retry-after": "3600"})
OUTAGE = failure(503, "Down.")
NO_CREDIT = failure(402, "Insufficient balance.")


@pytest.fixture
def spare():
    with Vendor() as server:
        server.default = "From the spare."
        yield server


@pytest.fixture
def pair(vendor, spare, bureau):
    return lambda **options: vendor.connect(
        bureau=bureau, fallback=[spare.connect("anthropic", bureau=bureau)], **options
    )


@pytest.mark.parametrize("fault", [HELD, OUTAGE, NO_CREDIT, overflow()], ids=["held", "down", "credit", "overflow"])
def test_the_next_provider_serves(vendor, spare, pair, fault):
    vendor.default, deltas = fault, []
    reply = pair(retry=ONCE).complete(HELLO, deltas.append)
    assert (reply.text, len(vendor.posts), len(spare.posts)) == ("From the spare.", 1, 1)
    assert type(deltas[0]) is Retry and deltas[0].cause.status == fault.status and spare.url in reply.account


@pytest.mark.parametrize("fault", [failure(400, "Bad value."), failure(401, "Bad key."), failure(404, "No model.")])
def test_a_mistake_is_not_passed_on(vendor, spare, pair, fault):
    vendor.default = fault
    with pytest.raises(exarch.ApiError):
        pair().ask("Hi")
    assert not spare.posts


def test_text_that_was_read_is_never_followed_by_anothers(vendor, spare, pair):
    vendor.default, deltas = stall("Once upon"), []
    reply = pair().complete(HELLO, deltas.append)
    assert (reply.text, reply.stop_reason, spare.posts) == ("Once upon", "stalled", [])
    assert {type(delta) for delta in deltas} == {Say}


def test_usage_covers_every_provider_tried(vendor, spare, pair):
    vendor.default = stall("Once upon")
    usage = pair(retry=ONCE).ask("Hi").usage
    assert (usage.input, usage.unreported, usage.cost) == (10, 1, None)
    spare.default = stall("Twice upon")
    with pytest.raises(exarch.TransientError) as caught:
        pair(retry=ONCE).ask("Hi")
    assert caught.value.usage.unreported == 5 and "Tried before" in caught.value.__notes__[0]


def test_a_tool_loop_goes_on_from_the_failed_step(vendor, spare, pair):
    charges = []

    def charge(amount: int) -> str:
        """Charge the card."""
        charges.append(amount)
        return "charged"

    vendor.answer(Turn(calls=[("charge", {"amount": 5})]), HELD)
    reply = pair().ask("Pay", tools=[charge])
    assert (reply.text, charges, reply.usage.input) == ("From the spare.", [5], 20)
    assert "charged" in json.dumps(spare.last.body["messages"][-1])


@pytest.mark.parametrize("fault", [failure(429, headers={"retry-after": "30"}), failure(429), OUTAGE])
def test_by_default_it_does_not_wait_long_for_the_first(vendor, pair, clock, fault):
    vendor.default, provider = fault, pair()
    for _ in range(6):
        clock.slept.clear()
        assert provider.ask("Hi").text == "From the spare." and sum(clock.slept) < 7


def test_the_first_serves_again_after_its_hold(vendor, pair, clock):
    vendor.answer(HELD)
    provider = pair()
    assert [provider.ask("Hi").text for _ in range(2)] == ["From the spare."] * 2 and len(vendor.posts) == 1
    assert provider.held_until() is None
    clock.skip(3601)
    assert provider.ask("Hi").text == "Hello there."


def test_a_near_reset_is_waited_for_when_nobody_else_can_serve(vendor, spare, pair, clock):
    vendor.answer(failure(429, headers={"retry-after": "30"}))
    spare.default = HELD
    assert pair().ask("Hi").text == "Hello there." and 20 < sum(clock.slept) < 40


def test_it_is_held_until_the_first_of_them_is_free(vendor, spare, pair, clock):
    vendor.default, spare.default, provider = HELD, failure(429, headers={"retry-after": "900"}), pair()
    with pytest.raises(exarch.RefusedError):
        provider.ask("Hi")
    assert provider.held_until() == pytest.approx(clock.now() + 900, abs=30)


def test_a_name_takes_the_same_tuning_and_its_own_key(world):
    world.add("deepseek", "a").default = OUTAGE
    second = world.add("xai", "b", key="sk-the-second-key")
    provider = world.open().connect("a", max_tokens=77, fallback=["b"])
    for each in (
        provider,
        pickle.loads(pickle.dumps(world.open().connect("a", max_tokens=77, retry=ONCE, fallback="b"))),
    ):
        assert each.ask("Hi").account == "xai"
        assert second.last.body["max_output_tokens"] == 77 and KEY not in str(second.last.headers)


def test_a_name_may_be_another_model_of_the_same_endpoint(vendor, bureau):
    vendor.answer(HELD).models.append({"id": "sibling"})
    vendor.connect(bureau=bureau, fallback=["sibling"]).ask("Hi")
    assert [post.body["model"] for post in vendor.posts] == [MODEL, "sibling"]


@pytest.mark.parametrize("fallback", [["no-such-model"], [3], 3])
def test_a_wrong_fallback_is_told_at_once(vendor, fallback):
    with pytest.raises(exarch.ConfigError, match=r"no-such-model|fallback takes"):
        vendor.connect(fallback=fallback)


def test_the_command_falls_back(world):
    world.add("deepseek", "a").default = HELD
    world.add("xai", "b").default = "From the spare."
    result = world.run("ask", "-m", "a", "--fallback", "b", "Hi")
    assert result.stdout == "From the spare.\n" and " on xai." in result.stderr


def test_a_spares_limit_is_not_the_first_providers_window(vendor, spare, pair):
    vendor.default, spare.default, provider = OUTAGE, overflow(limit=1000), pair(retry=ONCE)
    with pytest.raises(exarch.ContextOverflowError) as raised:
        provider.complete(HELLO)
    assert (raised.value.limit, provider.window) == (1000, None)
