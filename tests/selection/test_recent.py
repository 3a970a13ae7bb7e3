"""A repeated `connect` is answered from memory, and must never give what a new bureau would not."""

import pytest

import exarch
from exarch.selection import project_default
from tests.support.vendor import KEY, failure, overflow
from tests.support.world import HELLO

pytest_plugins = ["tests.support.world"]


def warmed(bureau, *arguments, **options):
    def connect():
        return bureau.connect(*arguments, **options)

    providers = [connect() for _ in range(5)]
    assert providers[-1].backend is providers[-2].backend
    return connect


def test_each_caller_has_a_provider_of_its_own(world):
    vendor = world.add("openai", {"id": "m", "context_window": 9000})
    connect = warmed(world.open(), "m")
    vendor.answer(overflow(limit=4096))
    with pytest.raises(exarch.ContextOverflowError):
        (narrowed := connect()).complete(HELLO)
    assert (narrowed.window, connect().window) == (4096, 9000)


@pytest.mark.parametrize("change", ["variable", "blank variable", "saved key", "declaration"])
def test_a_new_account_is_seen_at_once(world, monkeypatch, change):
    world.add("openai", "m")
    world.add("xai", "m", key=" " if change == "blank variable" else None)
    connect = warmed(world.open(), "m")
    if "variable" in change:
        monkeypatch.setenv("XAI_API_KEY", KEY)
    elif change == "saved key":
        exarch.Wallet().set_key("xai", KEY)
    else:
        world.declare("lab", "m")
    with pytest.raises(exarch.ConfigError, match="Several accounts"):
        connect()


def test_another_key_has_its_own_listing_and_no_key_is_an_error(world, monkeypatch):
    vendor = world.add("openai", "m")
    connect = warmed(world.open(), "m", account="openai")
    vendor.models = [{"id": "m", "context_window": 5000}]
    monkeypatch.setenv("OPENAI_API_KEY", "sk-another-key-1234")
    assert connect().window == 5000
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(exarch.ConfigError, match="openai has no key"):
        connect()


@pytest.mark.parametrize("change", ["expired", "clock set back", "fetched afresh"])
def test_a_new_listing_is_seen(world, clock, change):
    vendor, bureau = world.declare("lab", "m"), world.open()
    connect = warmed(bureau, "m")
    vendor.models = [{"id": "m", "context_window": 5000}]
    if change == "fetched afresh":
        bureau.models(fresh=True)
    else:
        clock.skip(601 if change == "expired" else -601)
    assert connect().window == 5000


def test_a_listing_that_failed_is_tried_again(vendor, bureau, clock):
    vendor.pages["/models"] = failure(503)
    connect = warmed(bureau, "m", url=vendor.url)
    vendor.pages["/models"] = lambda _: vendor.hanging.set() or failure(503)
    clock.skip(61)
    connect()
    assert vendor.hanging.wait(30)


def test_the_projects_choice_and_prices_are_read_again(world, home):
    world.add("openai", "a", "b")
    bureau = world.open()
    project_default.remember(bureau.holdings.app, exarch.Choice("openai", "a"))
    connect = warmed(bureau)
    project_default.remember(bureau.holdings.app, exarch.Choice("openai", "b"))
    assert connect().model == "b" and warmed(bureau)
    (home / "config.toml").write_text("[prices.openai]\nb = { input = 1e6, output = 0 }")
    assert connect().complete(HELLO).usage.cost == 10


def test_a_changed_proxy_is_seen(everywhere, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "")
    connect = warmed(exarch.Bureau.open(transport=everywhere), "test-model", url="https://lab.example/v1")
    before = connect().backend
    monkeypatch.setenv("HTTPS_PROXY", " ")
    assert connect().backend is not before


def test_headers_that_are_changed_in_place_are_seen(vendor, bureau):
    headers = {"X-Title": "a"}
    connect = warmed(bureau, "test-model", url=vendor.url, headers=headers)
    headers["X-Title"] = "b"
    connect().complete(HELLO)
    assert vendor.last.headers["x-title"] == "b"
