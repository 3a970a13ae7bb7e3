import pytest

import exarch
from exarch import Choice, ConfigError
from tests.support.vendor import failure, overflow
from tests.support.world import HELLO, priced

pytest_plugins = ["tests.support.world"]


def refusal(bureau, *model, **options):
    with pytest.raises(ConfigError) as caught:
        bureau.connect(*model, **options)
    return str(caught.value)


def test_a_model_alone_goes_to_the_one_account_that_lists_it(world):
    anthropic, deepseek = world.add("anthropic", "claude"), world.add("deepseek", "flash")
    provider = world.open().connect("flash")
    assert provider.choice == Choice("deepseek", "flash")
    assert provider.complete(HELLO).text == "Hello there."
    assert (len(anthropic.posts), len(deepseek.posts)) == (0, 1)


def test_ambiguity_names_the_accounts_and_the_flag(world):
    world.add("openai", "m")
    world.declare("lab", "m")
    bureau = world.open()
    assert refusal(bureau, "m").startswith("Several accounts list 'm': openai; lab. Choose one with --provider")
    assert bureau.connect("m", account="lab").label == "lab"


@pytest.mark.parametrize("account", [None, "anthropic"])
@pytest.mark.parametrize("typed", ["claude-sonet-5-5", "claude-sonnet-5.5", "sonnet", "anthropic/claude-sonnet-5-5"])
def test_an_unknown_model_gets_near_matches_and_is_never_sent(world, typed, account):
    vendor = world.add("anthropic", "something-else", "claude-sonnet-5-5")
    assert "Near matches: claude-sonnet-5-5." in refusal(world.open(), typed, account=account)
    assert not vendor.posts


def test_with_no_account_it_says_how_to_get_one(world):
    message = refusal(world.open(), "m")
    assert all(way in message for way in ("ANTHROPIC_API_KEY", "exarch login", "--provider embedded"))


def test_an_account_that_could_not_be_listed_is_named(world):
    world.add("openai", "other")
    world.add("xai").pages["/models"] = failure(401, "Incorrect API key.")
    message = refusal(world.open(), "grok")
    assert "No account lists 'grok' (asked: openai, xai)" in message
    assert "xai could not be listed" in message and "Incorrect API key" in message


@pytest.mark.parametrize(
    ("typed", "listed"),
    [
        ("claude-haiku-4-5", "claude-haiku-4-5-20251001"),
        ("gpt-9", "gpt-9-2026-08-06"),
        ("qwen3", "qwen3:latest"),
        (" Qwen3:LATEST ", "qwen3:latest"),
        ("models/flash", "flash"),
    ],
)
def test_an_alias_with_one_match_resolves_to_it(world, typed, listed):
    world.declare("lab", listed, "unrelated")
    assert world.open().check(typed).model == listed


def test_an_alias_of_two_snapshots_is_not_guessed(world):
    world.declare("lab", "m-20250101", "m-20260101")
    message = refusal(world.open(), "m")
    assert "m-20250101" in message and "m-20260101" in message


def test_an_exact_name_outranks_another_accounts_alias(world):
    world.declare("lab", "m:latest")
    world.add("openai", "m")
    assert world.open().check("m") == Choice("openai", "m")


def test_a_router_takes_its_own_suffixes_and_no_others(world):
    world.add("openrouter", priced("a/m"))
    bureau = world.open()
    provider = bureau.connect("a/m:nitro")
    assert (provider.model, provider.window) == ("a/m:nitro", 200_000)
    assert provider.complete(HELLO).usage.cost is None
    assert "Near matches: a/m" in refusal(bureau, "a/m:free")


@pytest.mark.parametrize("status", [404, 403, 500])
def test_a_named_account_without_a_listing_takes_the_model_as_given(world, status):
    lab = world.declare("lab")
    lab.pages["/models"] = failure(status)
    provider = world.open().connect("anything", account="lab")
    assert provider.complete(HELLO).text == "Hello there."
    assert lab.last.body["model"] == "anything" and provider.window is None


def test_a_service_whose_wire_is_per_model_needs_its_listing(world):
    vendor, bureau = world.add("opencode-zen", "m"), world.open()
    vendor.pages["/models"] = failure(503)
    with pytest.raises(exarch.TransientError):
        bureau.connect("m", account="opencode-zen")
    vendor.pages.clear()
    assert bureau.connect("m", account="opencode-zen").model == "m"


def test_an_account_with_one_model_needs_no_name(world):
    one, two = world.declare("one", "only"), world.declare("two", "a", "b")
    bureau = world.open()
    assert bureau.connect(account="one").model == bureau.connect(url=one.url).model == "only"
    assert "two: a, b" in refusal(bureau, account="two")
    assert ": a, b" in refusal(bureau, url=two.url)


def test_the_window_is_the_listings_else_the_catalogs_else_unknown(world):
    world.prices(priced("openai/stated"), priced("openai/catalogued"))
    world.add("openai", {"id": "stated", "context_window": 8000}, "catalogued", "catalogued-mini")
    world.declare("lab", "openai/catalogued")
    bureau = world.open()
    expected = {"stated": 8000, "catalogued": 200_000, "catalogued-mini": None, "openai/catalogued": None}
    assert {row.model: row.context_window for row in bureau.models()} == expected
    assert {model: bureau.connect(model).window for model in expected} == expected
    assert repr(bureau.connect("catalogued-mini")).endswith("window ?>")


def test_a_stated_limit_only_ever_narrows_the_window(world):
    lab = world.declare("lab", {"id": "m", "max_model_len": 8000})
    provider = world.open().connect("m")
    for stated, window in ((9000, 8000), (4000, 4000), (6000, 4000), (3, 4000)):
        lab.answer(overflow(10_000, stated))
        with pytest.raises(exarch.ContextOverflowError):
            provider.complete(HELLO)
        assert provider.window == window


def test_a_model_that_is_newer_than_a_listing_does_not_go_to_a_later_host(world):
    first, _ = world.add("deepseek", "old"), world.add("groq", "new", "only-here")
    bureau = world.open()
    bureau.check("old")
    first.models.append({"id": "new"})
    assert bureau.check("new").account == "deepseek"
    assert [bureau.check("only-here").account for _ in range(3)] == ["groq"] * 3 and len(first.gets) == 3
