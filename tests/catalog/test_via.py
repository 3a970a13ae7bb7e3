import pytest

import exarch
from exarch import ConfigError
from tests.support.vendor import failure
from tests.support.wires import Turn
from tests.support.world import HELLO, endpoints, priced

pytest_plugins = ["tests.support.world"]
UPSTREAMS = (
    ("big", 1_000_000),
    ("acme/fp8", 64_000),
    ("acme/fp4", 32_000),
    ("acme/flex", 8000),
    ("silent", None),
    ("acme/fp8", 48_000),
)


@pytest.fixture
def router(world):
    vendor = world.add("openrouter", priced("a/m"))
    vendor.pages["/models/a/m/endpoints"] = endpoints(*UPSTREAMS)
    return vendor


def test_a_via_is_sent_in_order_with_no_fallbacks(world, router):
    bureau = world.open()
    bureau.connect("a/m", via="silent, big").complete(HELLO)
    assert router.last.body["provider"] == {"order": ["silent", "big"], "allow_fallbacks": False}
    bureau.connect("a/m").complete(HELLO)
    assert "provider" not in router.last.body


@pytest.mark.parametrize(
    ("via", "window"),
    [("big", 1_000_000), (["big", "acme/fp8"], 48_000), ("acme", 32_000), ("acme/flex", 8000), ("big,silent", 200_000)],
)
def test_its_window_is_the_least_of_its_upstreams(world, router, via, window):
    assert world.open().connect("a/m", via=via).window == window


def test_upstreams_come_once_each_in_the_servers_order(world, router):
    rows = world.open().upstreams("a/m")
    assert [row.via for row in rows] == ["big", "acme/fp8", "acme/fp4", "acme/flex", "silent"]
    assert rows[-1].cells() == ("silent", "200k", "1 / 4")


def test_an_unknown_upstream_is_refused_with_the_known_ones(world, router):
    with pytest.raises(ConfigError, match=r"a/m is not served via acm\. Its upstreams: big, acme/fp8"):
        world.open().connect("a/m", via="big,acm")


def test_a_new_upstream_is_found_and_known_ones_are_cached(world, router):
    world.open().connect("a/m", via="big")
    world.open().connect("a/m:nitro", via="big")
    assert len(router.gets) == 2
    router.pages["/models/a/m/endpoints"] = endpoints(("new", 5000))
    assert world.open().connect("a/m", via="new").window == 5000


def test_a_via_that_cannot_be_checked_is_not_taken_on_trust(world, router):
    router.pages["/models/a/m/endpoints"] = failure(503)
    with pytest.raises(exarch.TransientError):
        world.open().connect("a/m", via="big")


@pytest.mark.parametrize("via", ["", "big,", "big,big", [], ["big", " "], {"big", "acme"}, 7])
def test_a_malformed_via_is_refused(world, router, via):
    with pytest.raises(ConfigError, match="via"):
        world.open().connect("a/m", via=via)
    assert not router.gets


@pytest.mark.parametrize("account", ["openai", "lab", "embedded"])
def test_only_a_router_takes_a_via(world, account):
    world.add("openai", "m")
    world.declare("lab", "m")
    with pytest.raises(ConfigError, match=f"{account} serves its models itself"):
        world.open().connect("m", account=account, via="big")


def test_a_turn_through_a_via_is_priced_only_by_its_own_word(world, router):
    provider = world.open().connect("a/m", via="big")
    router.answer(Turn("a", cost=0.25), Turn("b"))
    assert [provider.complete(HELLO).usage.cost for _ in range(2)] == [0.25, None]
