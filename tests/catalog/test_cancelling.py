"""Cancel reaches a listing that hangs."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import exarch
from tests.support.vendor import Answer
from tests.support.world import priced

pytest_plugins = ["tests.support.world"]


@pytest.mark.parametrize(
    ("service", "route", "options"),
    [
        ("openai", "/models", {"model": "m"}),
        ("openai", "/models", {"model": "m", "account": "openai"}),
        ("openai", "/models", {"account": "openai"}),
        ("groq", "/models", {"model": "m"}),
        ("openrouter", "/endpoints", {"model": "m", "via": "one"}),
    ],
)
@pytest.mark.parametrize("then", ["silence", "hang"])
def test_it_frees_the_caller_and_the_socket_and_is_not_held_against_the_server(world, service, route, options, then):
    vendor, cancel = world.add(service, priced("m")), exarch.Cancel()
    bureau, vendor.pages[route] = world.open(), Answer(then=then)
    with ThreadPoolExecutor() as pool:
        connecting = pool.submit(bureau.connect, **options, cancel=cancel)
        assert vendor.hanging.wait(30)
        cancel.cancel()
        assert isinstance(connecting.exception(3), exarch.CancelledError) and vendor.hung_up.wait(3)
    vendor.pages = {"/endpoints": {"data": {"endpoints": [{"tag": "one"}]}}}
    assert bureau.connect(**options).window == 200_000


def test_a_fetch_goes_on_for_a_caller_who_has_not_cancelled(world):
    vendor, cancel = world.add("openai"), exarch.Cancel()
    bureau = world.open()
    listing = bureau.holdings.catalog.models(bureau.available()[0])
    with ThreadPoolExecutor() as pool:
        vendor.pages["/models"] = lambda _: leaving.exception(30) and {"data": [{"id": "m"}]}
        leaving = pool.submit(lambda: time.sleep(0.01) or listing.fetch(30, cancel))
        staying = pool.submit(listing.fetch, 30, exarch.Cancel())
        while listing._waiting < 2:
            time.sleep(0.001)
        cancel.cancel()
        assert list(staying.result().by_id) == ["m"] and len(vendor.gets) == 1
