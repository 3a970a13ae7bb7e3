import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import exarch
from exarch.catalog import listing, listing_cache
from tests.support.vendor import KEY, Answer, failure

pytest_plugins = ["tests.support.world"]
DAY = 86_400


def cached(home):
    return list((home / "cache").glob("*.json"))


def test_a_warm_connect_makes_no_request(world):
    vendors = world.add("anthropic", {"id": "a", "max_input_tokens": 9000}), world.add("openai", "o")
    first = world.open()
    for bureau in (first, first, world.open()):
        assert bureau.connect("a").window == 9000
    assert [len(vendor.gets) for vendor in vendors] == [1, 1]


def test_prices_and_wires_survive_the_disk(world):
    tier = {"min_prompt_tokens": 5, "prompt": "0.1"}
    world.add("openrouter", {"id": "r", "pricing": {"prompt": "0.000001", "completion": "0", "overrides": [tier]}})
    world.add("opencode-zen", {"id": "z", "api": {"messages": {}}})
    first, second = world.open().listing().wait(), world.open().listing()
    assert second.models == first.models and len(first.models) == 3


def test_a_fetch_that_ends_as_a_caller_looks_is_not_repeated(clock, monkeypatch):
    fetched = []
    shared = listing_cache.ListingCache(lambda now, _: fetched.append(now) or [], None, clock, DAY, lambda: None)
    monkeypatch.setattr(shared, "current", lambda: shared.refresh().result() and None)
    assert shared.fetch(30, exarch.Cancel()).listed == () and len(fetched) == 1


def test_threads_share_one_fetch(world):
    vendor, bureau = world.add("openai", "m"), world.open()
    with ThreadPoolExecutor(16) as pool:
        assert {choice.model for choice in pool.map(bureau.check, ["m"] * 16)} == {"m"}
    assert len(vendor.gets) == 1


def test_another_key_has_another_listing(world, monkeypatch, home):
    vendor, bureau = world.add("openai", "old"), world.open()
    bureau.models()
    vendor.models = [{"id": "new"}]
    monkeypatch.setenv("OPENAI_API_KEY", "sk-another-key-entirely")
    assert [row.model for row in bureau.models()] == ["new"]
    assert len(cached(home)) == 2 and not any(KEY in path.read_text() for path in cached(home))


def test_another_address_has_another_listing(world):
    world.add("openai", "old")
    world.open().models()
    world.add("openai", "new")
    assert [row.model for row in world.open().models()] == ["new"]


def test_changes_to_the_store_reach_a_live_bureau(world):
    world.add("openai", "o", key=None)
    lab = world.add("xai", "l", key=None)
    bureau, wallet = world.open(), exarch.Wallet()

    def listed():
        return [row.model for row in bureau.models()]

    assert listed() == []
    wallet.set_key("openai", KEY)
    wallet.add_endpoint("lab", lab.url, keyless=True)
    assert listed() == ["o", "l"]
    wallet.forget_key("openai")
    assert listed() == ["l"]
    wallet.forget_endpoint("lab")
    assert listed() == []


@pytest.mark.parametrize(
    "damage", [b"", b'{"version":1,"fetch', b"\xff\x00", b"[]", b'{"version":99}', b'{"listed":[3]}', b"[" * 100_000],
    ids=lambda damage: repr(damage[:12]),
)  # fmt: skip
def test_a_corrupt_cache_is_only_a_miss(world, home, damage):
    vendor = world.add("openai", "m")
    world.open().models()
    cached(home)[0].write_bytes(damage)
    assert [world.open().check("m").account for _ in range(2)] == ["openai"] * 2
    assert len(vendor.gets) == 2


def test_a_cache_that_cannot_be_written_is_only_slower(world, home):
    (home / "cache").write_text("in the way")
    world.add("openai", "m")
    assert world.open().check("m").model == "m"


def test_a_listing_lasts_a_day_and_a_declared_one_ten_minutes(world, clock):
    vendor, lab = world.add("openai", "m"), world.declare("lab", "l")
    for skipped, fetches in ((0, (1, 1)), (590, (1, 1)), (20, (1, 2)), (DAY, (2, 3))):
        clock.skip(skipped)
        world.open().models()
        assert (len(vendor.gets), len(lab.gets)) == fetches


def test_a_stale_listing_serves_while_the_service_is_down_and_says_so(world, clock):
    vendor = world.add("anthropic", {"id": "m", "max_input_tokens": 9000})
    world.open().models()
    clock.skip(2 * DAY)
    vendor.pages["/models"] = failure(503, "Down for repairs.")
    bureau = world.open()
    assert bureau.connect("m").window == 9000
    (note,) = bureau.models().notes
    assert "Down for repairs. Its listing of " in note
    with pytest.raises(exarch.ConfigError, match=r"does not list 'newer'.*Down for repairs"):
        bureau.connect("newer", account="anthropic")


def test_a_new_model_is_found_by_one_fresh_listing(world):
    vendor, bureau = world.add("openai", "old"), world.open()
    bureau.check("old")
    vendor.models += [{"id": "new"}]
    assert bureau.check("new").model == "new"
    vendor.models += [{"id": "newer"}]
    assert bureau.check("newer", account="openai").model == "newer"
    assert len(vendor.gets) == 3


def test_an_unknown_model_costs_a_cold_cache_one_listing(world):
    vendor = world.add("openai", "m")
    with pytest.raises(exarch.ConfigError):
        world.open().check("absent")
    assert len(vendor.gets) == 1


def test_a_failed_endpoint_is_retried_without_making_a_caller_wait(world, clock, caplog):
    down, asked = world.declare("down"), threading.Event()
    down.pages["/models"] = failure(503)
    world.add("openai", "m")
    bureau = world.open()
    with caplog.at_level(logging.WARNING):
        assert [bureau.check("m").account for _ in range(5)] == ["openai"] * 5
    assert len(down.gets) == 1
    assert caplog.messages == ["Using openai for m. Could not be listed: down."]
    down.pages["/models"] = lambda _: asked.set() or Answer(then="silence")
    clock.skip(61)
    assert bureau.check("m").account == "openai"
    assert asked.wait(30) and not down.hung_up.is_set()


def test_a_hung_endpoint_is_waited_for_once(world, monkeypatch):
    monkeypatch.setattr(listing_cache, "_DAWDLING", 0)
    world.add("openai", "m")
    bureau = world.open()
    bureau.models()
    hung = world.declare("hung")
    hung.pages["/models"] = Answer(then="silence")
    for patience in (0.1, 60):
        monkeypatch.setattr(listing, "PATIENCE", patience)
        assert bureau.check("m").account == "openai" and hung.hanging.wait(30)
    assert len(hung.gets) == 1 and not hung.hung_up.is_set()


def test_a_server_that_has_come_up_is_listed_at_once(world):
    lab, bureau = world.declare("lab", "m"), world.open()
    lab.pages["/models"] = failure(503)
    assert not bureau.models()
    lab.pages.clear()
    assert [row.model for row in bureau.models()] == ["m"]


def test_a_key_passed_in_code_leaves_nothing_on_disk(vendor, bureau, home):
    vendor.connect(bureau=bureau)
    vendor.connect(bureau=bureau)
    assert len(vendor.gets) == 1 and not cached(home)


def test_a_refused_listing_is_not_asked_for_again_until_its_reset(world, clock):
    vendor, bureau = world.add("xai", "m"), world.open()
    vendor.pages["/models"] = failure(429, headers={"retry-after": "3600"})
    for _ in range(3):
        with pytest.raises(exarch.ConfigError, match=r"xai could not be listed.*429"):
            bureau.check("m")
        assert not bureau.models(fresh=True)
        clock.skip(1000)
    assert len(vendor.gets) == 1
    vendor.pages.clear()
    clock.skip(601)
    assert bureau.check("m").account == "xai"
