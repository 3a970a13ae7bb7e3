"""Templates on disk, and the start that they give a later process."""

import json
import stat

import pytest

from exarch import Request
from exarch.wire import loader
from exarch.wire.reuse import adapter as reuse
from exarch.wire.reuse import disk_cache
from tests.support.asking import ADD, HELLO, USER
from tests.support.command import python
from tests.support.vendor import KEY, MODEL, Answer
from tests.support.wires import PROTOCOLS

SCRIPT = """
import sys, exarch
url, word, key, model = sys.argv[1:5]
schema = {"type": "object", "properties": {"a": {"type": "integer"}}}
tools = [{"type": "function", "function": {"name": "add", "parameters": schema}}]
for protocol in sys.argv[5:]:
    provider = exarch.connect(model, url=url, protocol=protocol, key=key, effort="low")
    provider.ask(word)
    turns = [{"role": role, "content": f"{word} {role}"} for role in ["user", "assistant"] * len(word) + ["user"]]
    provider.complete(exarch.Request(turns, f"{word} system", tools, schema=schema))
try:
    provider.ask("Refuse")
except exarch.ApiError:
    print("litellm" in sys.modules)
"""


@pytest.fixture
def entries(home, monkeypatch):
    monkeypatch.setattr(loader, "has_own_settings", lambda: True)  # whichever test imported litellm first
    return lambda: sorted((home / "cache" / "requests").glob("*"))


def test_a_second_run_with_other_texts_needs_no_litellm(vendor, entries):
    refusal = Answer({"error": {"message": "Bad key"}}, 401)
    vendor.default = lambda request: refusal if "Refuse" in request.text else "{}"
    runs = [python(SCRIPT, vendor.url, word, KEY, MODEL, *PROTOCOLS) for word in ("alpha", "a longer omega")]
    assert [(run.stdout, run.stderr) for run in runs] == [("True\n", ""), ("False\n", "")]
    assert vendor.posts[-2].text.count("a longer omega") == 30
    for entry in entries():
        assert stat.S_IMODE(entry.stat().st_mode) == 0o600
        assert not any(word in entry.read_text() for word in ("alpha", "omega", KEY))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"user", b"USER")]
)
def test_a_damaged_entry_is_a_miss(provider, vendor, entries, damage):
    provider.complete(HELLO)
    [entry] = entries()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    reuse._templates.clear()
    provider.complete(HELLO)
    assert (vendor.posts[1].raw, entry.read_bytes()) == (vendor.posts[0].raw, whole)


def test_a_cache_that_cannot_be_written_is_a_miss(provider, home, entries):
    (home / "cache").mkdir(exist_ok=True)
    (home / "cache" / "requests").write_text("in the way")
    assert provider.complete(HELLO).text


def test_its_size_is_bounded(provider, entries, monkeypatch):
    monkeypatch.setattr(disk_cache, "MOST_ENTRIES", 4)
    for seed in range(9):
        provider.complete(Request([USER], options={"seed": seed}))
    large = {"type": "function", "function": ADD["function"] | {"description": "x" * disk_cache.LARGEST_ENTRY}}
    provider.complete(Request([USER], tools=[large]))
    assert 0 < len(entries()) <= 4
    assert all(entry.stat().st_size < 1000 for entry in entries())


@pytest.mark.parametrize(
    "request_",
    [
        Request([USER], options={"user": "private"}),
        Request([USER], options={"extra_body": {"token": "private"}}),
        Request([{"role": "user", "content": [{"type": "image_url", "image_url": "https://example.invalid/private"}]}]),
    ],
)
def test_what_may_be_private_stays_off_the_disk(provider, vendor, entries, request_):
    provider.complete(request_)
    assert "private" in vendor.last.text
    assert entries() == []


def test_an_entry_is_keyed_by_versions_and_by_litellms_variables(provider, entries, monkeypatch):
    def build_afresh():
        reuse._templates.clear()
        disk_cache._installation.cache_clear()
        provider.complete(HELLO)
        return len(entries())

    assert (build_afresh(), build_afresh()) == (1, 1)
    assert any("litellm-1." in name for name in disk_cache._installation()[1])
    monkeypatch.setattr(disk_cache, "VERSION", "9.9")
    assert build_afresh() == 2
    monkeypatch.setenv("DEFAULT_REASONING_EFFORT_LOW_THINKING_BUDGET", "2000")
    assert build_afresh() == 3
    disk_cache._installation.cache_clear()


def test_nothing_is_stored_under_a_programs_own_litellm_settings(provider, home, monkeypatch):
    loader.load()
    monkeypatch.setattr("litellm.modify_params", True)
    provider.complete(HELLO)
    assert not (home / "cache" / "requests").exists()


def test_an_entry_says_its_format(provider, entries):
    provider.complete(HELLO)
    assert json.loads(entries()[0].read_bytes().partition(b"\n")[2])["version"] == 1
