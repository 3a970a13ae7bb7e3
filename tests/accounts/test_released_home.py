"""A home that the released version wrote: endpoints, keys, a login, a project's choice and cached listings."""

import shutil
from pathlib import Path

import pytest

import exarch
from exarch.selection import project_default
from tests.support.clock import FastClock
from tests.support.world import HELLO

pytest_plugins = ["tests.support.world"]
WRITTEN_AT = 1_800_000_000


@pytest.fixture
def bureau(home, everywhere, monkeypatch):
    shutil.copytree(Path(__file__).parent.parent / "released" / "home", home, dirs_exist_ok=True)
    monkeypatch.setattr(project_default, "project_root", lambda: Path("/project"))
    return exarch.Bureau.open(transport=everywhere, clock=FastClock(WRITTEN_AT + 1))


def test_its_listings_windows_and_prices_are_read_without_a_request(bureau, everywhere):
    assert [(row.account, row.model, row.context_window, row.input_price) for row in bureau.models()] == [
        ("anthropic", "claude-unlisted", 64_000, 3),
        ("anthropic", "claude-dated-20260101", 9000, None),
        ("openrouter", "a/big", 200_000, 2),
        ("openrouter", "anthropic/claude-unlisted", 64_000, 3),
        ("opencode-zen", "zen-1", 300_000, None),
        ("chatgpt:oaiapp_invented", "plan-model", None, None),
        ("groq", "behind-the-gateway", None, None),
        ("llama3.1", "smol:latest", None, None),
    ]
    provider = bureau.connect()
    assert (provider.choice, provider.window) == (exarch.Choice("openrouter", "a/big", ("one",)), 100_000)
    assert not everywhere.sent


@pytest.mark.parametrize(
    ("model", "url", "key"),
    [
        ("claude-dated", "https://api.anthropic.com/v1/messages", "invented-key-of-anthropic"),
        ("zen-1", "https://opencode.ai/inference/anthropic/v1/messages", "invented-key-of-opencode-zen"),
        ("plan-model", "https://api.openai.com/v1/responses", "invented-access-token"),
        ("behind-the-gateway", "https://gateway.example/v1/chat/completions", "invented-key-of-the-gateway"),
        ("smol", "http://lab.example:11434/v1/chat/completions", "none"),
    ],
)
def test_each_key_still_goes_to_its_own_address(bureau, everywhere, vendor, model, url, key):
    bureau.connect(model).complete(HELLO)
    assert everywhere.urls("POST") == [url]
    assert vendor.last.headers.get("x-api-key", vendor.last.headers.get("authorization")) in (key, f"Bearer {key}")


def test_a_name_that_was_once_declared_now_takes_a_key_for_its_own_service(bureau, home):
    before = (home / "keys.json").read_text()
    exarch.Wallet().set_key("mistral", "invented-key-of-mistral")
    rows = {entry.id: entry for entry in bureau.providers()}
    assert (rows["mistral"].url, rows["mistral"].last_four) == ("https://api.mistral.ai/v1", "tral")
    assert (rows["groq"].url, rows["groq"].last_four) == ("https://gateway.example/v1", "eway") and "eway" in before
