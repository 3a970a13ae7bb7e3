import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import exarch
from exarch import Bureau, Choice, ConfigError
from exarch.accounts.identity import Account
from exarch.accounts.table import BUILT_IN, EMBEDDED_SERVICE
from exarch.catalog.listed import Listed
from exarch.catalog.pricer import Pricer
from exarch.selection import resolving
from exarch.selection.resolving import target_for
from exarch.types.tally import Tally
from tests.support.vendor import KEY
from tests.support.world import HELLO, priced

pytest_plugins = ["tests.support.world"]


def test_a_scripted_bureau_answers_every_choice_and_touches_nothing(provider, home):
    bureau = Bureau.scripted(provider)
    assert bureau.connect("anything", account="nobody") is bureau.build(Choice("a", "b")) is provider
    assert bureau.is_scripted and bureau.available() == [] and not list(home.iterdir())


def test_a_scripted_bureau_with_no_provider_mints_nothing():
    with pytest.raises(ConfigError, match="scripted"):
        Bureau.scripted().connect("m")


def test_build_refuses_a_model_that_the_account_does_not_list(world):
    world.add("openai", "m")
    bureau = world.open()
    assert bureau.build(Choice("openai", "m"), exarch.Tuning(max_tokens=5)).tuning.max_tokens == 5
    with pytest.raises(ConfigError, match=r"openai does not list 'zzz'\. It lists: m\."):
        bureau.build(Choice("openai", "zzz"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": ""}, "model must be"),
        ({"model": 5}, "model must be"),
        ({"model": "a\nb"}, "model must be"),
        ({"account": ""}, "There is no account ''"),
        ({"account": 5}, "account must be"),
        ({"account": "opnai"}, "There is no account 'opnai'"),
        ({"account": "xai"}, "xai has no key. Set XAI_API_KEY"),
        ({"account": "lab", "key": KEY}, "lab takes no key="),
        ({"account": "openai", "url": "http://127.0.0.1:1/v1"}, "not both"),
        ({"key": KEY}, "key= needs account= or url="),
        ({"protocol": "smtp"}, "protocol must be"),
        ({"retry": 3}, "RetryPolicy"),
        ({"timeouts": 3}, "Timeouts"),
    ],
)
def test_bad_arguments_are_named(world, options, message):
    world.add("openai", "m")
    world.declare("lab", "l")
    with pytest.raises(ConfigError, match=message):
        world.open().connect(**{"model": "m", **options})


def test_a_key_passed_in_code_outranks_the_variable_for_that_provider_alone(world):
    vendor, bureau = world.add("openai", "m"), world.open()
    for provider in (bureau.connect("m", account="openai", key="sk-given-in-code"), bureau.connect("m")):
        copy.deepcopy(provider).complete(HELLO)
    assert [post.headers["authorization"] for post in vendor.posts] == ["Bearer sk-given-in-code", f"Bearer {KEY}"]


def test_an_unpickled_provider_makes_the_same_choice(world):
    vendor = world.add("openai", "m-20260101")
    pickled = pickle.dumps(world.open().connect("m", max_tokens=50))
    assert KEY.encode() not in pickled and pickle.loads(pickled).complete(HELLO).text
    assert (vendor.last.body["model"], vendor.last.body["max_output_tokens"]) == ("m-20260101", 50)


def test_no_lock_is_held_while_a_listing_is_fetched(world):
    asked, release = threading.Event(), threading.Event()
    world.add("xai").pages["/models"] = lambda _: (asked.set(), release.wait(60), {"data": [{"id": "slow"}]})[-1]
    world.add("openai", "m")
    bureau = world.open()
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(bureau.check, "slow", account="xai")
        assert asked.wait(30)
        assert bureau.connect("m", account="openai").complete(HELLO).text and len(bureau.limits()) == 2
        release.set()
        assert slow.result() == Choice("xai", "slow")


def test_a_setting_that_the_router_would_drop_is_refused(world):
    world.add("openrouter", priced("a/m") | {"supported_parameters": ["reasoning", "tools"]})
    bureau = world.open()
    assert bureau.connect("a/m", effort="high").tuning.effort == "high"
    with pytest.raises(ConfigError, match="a/m takes no temperature"):
        bureau.connect("a/m", temperature=0)


def test_a_plan_is_sent_the_effort_alone():
    plan = Account(next(service for service in BUILT_IN if service.shares_a_plan), "someone", "client")
    target = target_for(plan, Listed("m"), None, exarch.Tuning("high", 0.5, 0.9, 100), None)
    assert target.tuning == exarch.Tuning("high")


def test_the_embedded_model_is_free(bureau):
    assert Pricer(bureau.holdings.catalog, Account.of(EMBEDDED_SERVICE), Listed("m")).usage(Tally(10, 5)).cost == 0


def test_a_cap_that_will_be_raised_is_told_of(vendor, bureau, caplog):
    resolving._tell_of_raised_cap.cache_clear()
    vendor.models = [{"id": "gpt-6-luna"}]
    vendor.connect("openai", "gpt-6-luna", bureau=bureau, max_tokens=5)
    assert not caplog.text
    vendor.connect("openai-responses", "gpt-6-luna", bureau=bureau, max_tokens=5)
    assert "raised to 16" in caplog.text
