import json
from pathlib import Path

import pytest

import exarch
from tests.support.vendor import KEY, failure
from tests.support.world import endpoints, priced

pytest_plugins = ["tests.support.world"]


@pytest.fixture
def router(world):
    vendor = world.add("openrouter", priced("a/big"), priced("a/auto", "-1", "-1"))
    world.add("opencode-go", {"id": "glm", "limit": {"context": 1_048_576}})
    world.declare("lab", "local")
    return vendor


def test_the_table_shows_account_window_and_price(world, router):
    result = world.run("models")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "model   account      window  $ per 1M in / out",
        "a/big   openrouter   200k    2 / 10",
        "a/auto  openrouter   200k    —",
        "glm     opencode-go  1M      subscription",
        "local   lab          ?       —",
    ]


def test_json_with_a_filter_and_the_cache(world, router):
    row = {"account": "openrouter", "label": "openrouter", "model": "a/big", "context_window": 200_000}
    expected = [row | {"input_price": 2, "output_price": 10, "subscription": False}]
    assert json.loads(world.run("models", "BIG", "router", "--json").stdout) == expected
    router.models = [priced("a/new")]
    assert "a/big" in world.run("models", "-p", "openrouter").stdout and len(router.gets) == 1
    assert "a/new" in world.run("models", "--fresh").stdout


def test_no_match_is_an_empty_answer(world, router):
    result = world.run("models", "zzz", "--json")
    assert (result.returncode, result.stdout, result.stderr) == (0, "[]\n", "No model matches 'zzz'.\n")


def test_an_account_that_fails_is_told_on_stderr(world, router):
    router.pages["/models"] = failure(500, "Broken \x1b[2J.")
    some, none = world.run("models"), world.run("models", "-p", "openrouter")
    assert (some.returncode, none.returncode) == (0, 1) and "local" in some.stdout
    assert "openrouter could not be listed" in some.stderr and "\x1b" not in some.stderr


def test_upstreams(world, router):
    router.pages["/endpoints"] = endpoints(("acme/fp8", 64_000))
    assert world.run("models", "--upstreams", "a/big").stdout.splitlines()[1].split()[:2] == ["acme/fp8", "64k"]


@pytest.mark.parametrize("name", ["models", "limits", "use"])
def test_with_no_account_it_says_how_to_get_one(world, name):
    result = world.run(name)
    assert (result.returncode, result.stdout) == (2, "") and "ANTHROPIC_API_KEY" in result.stderr


@pytest.mark.parametrize("arguments", [["models"], ["limits"], ["use", "a/big", "--via", "acme"]])
def test_a_command_that_calls_no_model_does_not_load_litellm(world, router, arguments):
    router.pages["/endpoints"] = endpoints(("acme", 1000))
    result = world.run(*arguments, PYTHONPROFILEIMPORTTIME="1")
    assert (
        result.returncode == 0
        and " exarch.selection.project_default" in result.stderr
        and "litellm" not in result.stderr
    )


@pytest.mark.parametrize("arguments", [["providers"], ["models"], ["limits"], ["use"], ["use", "grok"]])
def test_keys_that_are_not_in_force_are_told_once(world, home, arguments):
    lab = world.add("openai", "m")
    exarch.Wallet().add_endpoint("lab", lab.url, key=KEY)
    (home / "config.toml").write_text(f'[services.lab]\nurl = "{lab.origin}/v2"')
    locked = {"PYTHON_KEYRING_BACKEND": "tests.support.managers.Locked", "PYTHONPATH": str(Path(__file__).parents[2])}
    told = world.run(*arguments, XAI_API_KEY=f"“{KEY}”", **locked).stderr
    for cause in ("XAI_API_KEY is ignored", "saved for lab was for another address", "failed with KeyringLocked"):
        assert told.count(cause) == 1
    assert KEY not in told


def test_a_model_that_no_listing_could_confirm_is_remembered_with_a_warning(world):
    world.declare("lab").pages["/models"] = failure(404)
    result = world.run("use", "-p", "lab", "typo")
    assert result.returncode == 0 and "no listing route" in result.stderr and "typo is taken as given" in result.stderr


def test_a_filter_is_not_ignored_beside_upstreams(world, router):
    result = world.run("models", "acme", "--upstreams", "a/big")
    assert result.returncode == 2 and "takes no FILTER" in result.stderr
