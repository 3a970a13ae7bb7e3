"""A pickled provider uses the key and headers that it was given, or raises."""

import pickle

import pytest

from tests.support.command import python
from tests.support.vendor import KEY, MODEL

pytest_plugins = ["tests.support.world"]
ELSEWHERE = """
import exarch, pickle, sys
try:
    print(pickle.loads(bytes.fromhex(sys.argv[1])).ask("Hi"))
except exarch.ConfigError as error:
    print(error)
"""


def in_another_process(provider, **variables):
    return python(ELSEWHERE, pickle.dumps(provider).hex(), env=variables).stdout


def test_its_own_process_sends_the_same_key(world):
    vendor = world.add("deepseek", "m", key="sk-somebody-else")
    pickled = pickle.dumps(world.open().connect("m", account="deepseek", key=KEY))
    assert pickle.loads(pickled).ask("Hi").text and KEY.encode() not in pickled
    assert vendor.last.headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("by", ["account", "url"])
def test_another_process_needs_the_same_key(world, by):
    vendor = world.add("deepseek", "m", key=None)
    provider = world.open().connect("m", key=KEY, **{by: "deepseek" if by == "account" else vendor.url})
    assert "carries no key" in in_another_process(provider, DEEPSEEK_API_KEY="sk-somebody-else") and not vendor.posts
    assert in_another_process(provider, DEEPSEEK_API_KEY=KEY) == "Hello there.\n"


def test_headers_stay_behind_as_a_key_does(vendor, bureau):
    provider = bureau.connect(MODEL, url=vendor.url, headers={"X-Gateway-Token": "gw-0123456789"})
    assert b"gw-0123456789" not in pickle.dumps(provider)
    assert "carries no headers" in in_another_process(provider) and not vendor.posts
    pickle.loads(pickle.dumps(provider)).ask("Hi")
    assert vendor.last.headers["x-gateway-token"] == "gw-0123456789"
