import logging
import threading
from datetime import UTC, datetime, timedelta

import pytest

import exarch
from exarch.rations import rations as record
from exarch.rations import survey
from exarch.rations.allowance import Allowance, Count, Proportion
from tests.support.vendor import KEY, Answer, failure
from tests.support.wires import Turn
from tests.support.world import HELLO

pytest_plugins = ["tests.support.world"]
BUCKET = {
    "x-ratelimit-limit-requests": "5000",
    "x-ratelimit-remaining-requests": "4000",
    "x-ratelimit-reset-requests": "12s",
}


def capped(left, limit=10):
    return {"data": {"limit": limit, "limit_remaining": left, "limit_reset": "monthly", "usage": 999}}


def lines(bureau):
    return {card.account: card.lines() for card in bureau.limits()}


@pytest.fixture
def router(world):
    vendor = world.add("openrouter", "a/m", "a/n")
    vendor.pages["/key"] = capped(7.5)
    return vendor


@pytest.fixture
def at_once(monkeypatch):
    """Reads meters on the caller's thread, so that a test knows when one has landed."""
    monkeypatch.setattr(record, "in_background", lambda work: work())


@pytest.mark.parametrize(
    ("allowance", "text"),
    [
        (Allowance(Proportion(42.9), timedelta(hours=5)), "5h usage: 42% used"),
        (Allowance(Count("USD", 2.5, 7.5, 10), timedelta(days=7)), "weekly credit: 25% used · 7.50 of 10.00 USD left"),
        (Allowance(Count("USD", 12, -2, 10)), "credit: 100% used · -2.00 of 10.00 USD left"),
        (Allowance(Count("USD", 0, 0, 0)), "credit: 100% used · 0.00 of 0.00 USD left"),
        (Allowance(Count("USD", left=-0.001)), "credit: 0.00 USD left"),
        (Allowance(Count("CNY", left=1234.5)), "credit: 1,234.50 CNY left"),
        (Allowance(Count("tokens", used=12_345), scope="m"), "m tokens: 12.3k tokens used"),
    ],
)
def test_an_allowance_shows_only_what_was_disclosed(allowance, text):
    assert str(allowance) == text


def test_a_reset_is_shown_in_local_time():
    moment = datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)
    assert f"resets at {moment.astimezone():%Y-%m-%d %H:%M:%S}" in str(Allowance(Proportion(1), resets_at=moment))


@pytest.mark.parametrize("credits", [failure(403), {"data": {"total_credits": 0, "total_usage": 0}}, {"data": {}}])
def test_openrouters_cap_is_not_its_lifetime_usage_and_false_zeros_are_no_balance(world, router, credits):
    router.pages["/credits"] = credits
    assert lines(world.open()) == {"openrouter": ["key's monthly credit: 25% used · 7.50 of 10.00 USD left"]}
    assert router.gets[0].headers["authorization"] == f"Bearer {KEY}"


def test_an_uncapped_key_and_a_real_balance_have_no_percentage(world, router):
    router.pages["/key"] = {"data": {"limit": None, "limit_remaining": None, "usage": 3.25}}
    router.pages["/credits"] = {"data": {"total_credits": 50, "total_usage": 20.5}}
    (card,) = world.open().limits()
    assert card.lines() == ["key's credit: 3.25 USD used", "account's credit: 29.50 USD left"]
    assert [allowance.percent for allowance in card.allowances] == [None, None]


def test_deepseeks_balance_keeps_its_currency(world):
    balances = [{"currency": "CNY", "total_balance": "110.00"}, {"currency": "USD", "total_balance": "0.42"}]
    world.add("deepseek").pages["/user/balance"] = {"is_available": True, "balance_infos": balances}
    assert lines(world.open()) == {"deepseek": ["credit: 110.00 CNY left", "credit: 0.42 USD left"]}


def test_an_empty_reading_does_not_pass_for_no_limit(world):
    world.add("deepseek").pages["/user/balance"] = {"is_available": False, "balance_infos": []}
    assert lines(world.open()) == {"deepseek": ["its meter gave no figures"]}


def test_the_rest_are_visibly_unpublished_and_are_asked_nothing(world):
    vendors = [world.add("anthropic"), world.add("opencode-go"), world.declare("lab")]
    assert lines(world.open()) == {name: ["allowance unpublished"] for name in ("anthropic", "opencode-go", "lab")}
    assert not any(vendor.gets for vendor in vendors)


@pytest.mark.parametrize("answer", [failure(401, f"Bad key {KEY}"), {"data": 7}, capped("NaN"), Answer(b"<html>")])
def test_every_survey_is_fresh_and_a_failed_one_shows_no_old_figure(world, router, answer):
    bureau = world.open()
    bureau.limits()
    router.pages["/key"] = capped(1)
    assert "90% used" in str(bureau.limits())
    router.pages["/key"] = answer
    ((line,),) = lines(bureau).values()
    assert line.startswith("could not be read: ") and KEY not in line


def test_meters_are_read_at_once_and_a_hung_one_is_given_up(world, router, monkeypatch):
    monkeypatch.setattr(survey, "PATIENCE", 2)
    deepseek = world.add("deepseek")
    deepseek.pages["/user/balance"] = Answer(then="silence")
    router.pages["/key"] = lambda _: deepseek.hanging.wait(30) and capped(5)
    cards = lines(world.open())
    assert "50% used" in cards["openrouter"][0] and cards["deepseek"] == [
        "could not be read: it did not answer in time"
    ]


def test_a_survey_feeds_the_record(world, router):
    bureau = world.open()
    provider = bureau.connect("a/m")
    assert provider.allowances() == []
    bureau.limits()
    assert [allowance.percent for allowance in provider.allowances()] == [25]


def test_calls_read_the_meter_every_two_minutes(world, router, clock, at_once):
    provider = world.open().connect("a/m")

    def reads_after(seconds):
        clock.skip(seconds)
        provider.complete(HELLO)
        return sum(get.path.endswith("/key") for get in router.gets)

    assert reads_after(0) == 0  # offline
    world.go_online()
    assert [reads_after(seconds) for seconds in (0, 0, 60, 61)] == [1, 1, 1, 2]
    router.pages["/key"] = failure(429, headers={"retry-after": "3600"})
    assert [reads_after(seconds) for seconds in (121, 121, 3000, 3600)] == [3, 3, 3, 4]


@pytest.mark.parametrize(
    "answer", [Answer(then="silence"), failure(500), failure(429, headers={"retry-after": "3600"})]
)
def test_a_meter_neither_delays_nor_fails_a_call(world, router, answer):
    world.go_online()
    asked = threading.Event()
    router.pages["/key"] = lambda _: asked.set() or answer
    provider = world.open().connect("a/m")
    assert provider.complete(HELLO).text and asked.wait(30) and provider.complete(HELLO).text
    assert not router.hung_up.is_set()


def test_a_rung_is_told_once_for_the_account_until_it_renews(world, router, clock, caplog, at_once):
    world.go_online()
    bureau = world.open()
    with caplog.at_level(logging.WARNING):
        for at, left in enumerate((0.5, 0.25, 0.2, 0.1, 0.1, 0, 0, 1, 0.2)):
            router.pages["/key"] = capped(left, limit=1)
            clock.skip(121)
            bureau.connect(("a/m", "a/n")[at % 2]).complete(HELLO)
    told = [message.partition(" used")[0] for message in caplog.messages]
    assert told == [f"openrouter, key's monthly credit: {percent}%" for percent in (75, 90, 100, 80)]


def test_headers_are_shown_by_any_bureau_and_then_age(world, clock):
    world.add("openai", "m").answer(Answer(Turn("Hi"), headers=BUCKET))
    first = world.open()
    first.connect("m").complete(HELLO)
    for bureau in (first, world.open()):
        assert lines(bureau)["openai"][0].startswith("m requests: 20% used · 4,000 of 5,000 requests left · seen ")
    clock.skip(120)
    assert lines(world.open())["openai"][0].startswith("m requests: a limit of 5,000 · seen ")
    clock.skip(8 * 86_400)
    assert lines(world.open())["openai"] == ["allowance unpublished"]


def test_an_endpoint_given_by_url_has_a_card_in_its_own_process_only(vendor, bureau, provider, home):
    vendor.answer(Answer(Turn("Hi"), headers=BUCKET))
    provider.complete(HELLO)
    (card,) = bureau.limits()
    assert vendor.url in card.label and card.allowances == provider.allowances() and card.allowances[0].percent == 20
    assert not list(home.glob("cache/limits/*/*.json"))


def test_a_refusal_is_shown_by_any_bureau_until_it_is_forgotten(world, home):
    vendor = world.add("openai", "a", "b")
    vendor.answer(failure(429, type="usage_limit_reached", resets_in_seconds=3600), Answer(Turn("Hi"), headers=BUCKET))
    first = world.open()
    for model in "ab":
        with pytest.raises(exarch.RefusedError):
            first.connect(model).complete(HELLO)
    for bureau in (first, world.open()):
        (held,) = bureau.limits()[0].holds
        assert str(held).startswith("the account: refused until ")
    assert not world.open().limits(forget=True)[0].holds and not first.limits()[0].holds
    world.open().connect("b").complete(HELLO)
    assert not world.open().limits()[0].holds
    for path in (home / "cache" / "limits").glob("*/*.json"):
        path.write_text("{")
    assert lines(world.open())["openai"] == ["allowance unpublished"]


def test_a_vendors_words_stay_text_in_a_notebook(world, router):
    router.pages["/key"] = failure(500, "<script>alert(1)</script>")
    html = world.open().limits()._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html
