"""The two layers of a key."""

import os
import sys

import pytest

import exarch
from exarch import ConfigError
from tests.support.vendor import MODEL, failure

ENV, SAVED = "sk-from-environment-1111", "sk-from-the-vault-2222"


def row(bureau, name="deepseek"):
    entry = next(entry for entry in bureau.providers() if entry.id == name)
    return entry.source, entry.variable, entry.last_four, entry.shadowed


@pytest.mark.usefixtures("either_vault")
def test_a_live_provider_follows_the_layers(bureau, wallet, monkeypatch, key_sent):
    assert row(bureau) == ("none", "DEEPSEEK_API_KEY", None, None)
    wallet.set_key("deepseek", SAVED)
    provider = bureau.connect(MODEL)
    assert key_sent(provider) == SAVED
    assert row(bureau) == ("vault", "DEEPSEEK_API_KEY", "2222", None)

    monkeypatch.setenv("DEEPSEEK_API_KEY", ENV)
    assert key_sent(provider) == ENV
    assert row(bureau) == ("environment", "DEEPSEEK_API_KEY", "1111", "2222")

    monkeypatch.delenv("DEEPSEEK_API_KEY")
    assert key_sent(provider) == SAVED
    assert wallet.forget_key("deepseek") is True
    assert wallet.forget_key("deepseek") is False
    with pytest.raises(ConfigError, match=r"deepseek has no key\. Set DEEPSEEK_API_KEY, or run `exarch providers set"):
        key_sent(provider)
    assert bureau.available() == []


@pytest.mark.parametrize("padded", [f" {ENV}\n", f"{ENV}\r", f"\ufeff {ENV}\u200b\xa0"])
def test_a_key_loses_the_space_around_it(bureau, monkeypatch, key_sent, padded):
    monkeypatch.setenv("DEEPSEEK_API_KEY", padded)
    assert key_sent(bureau.connect(MODEL)) == ENV


@pytest.mark.parametrize("spoiled", ["", "  ", "sk-one\nX-Other: two", "sk-abc\x1b[201~", "sk-abc…xyz"])
def test_a_spoiled_variable_is_no_key(bureau, wallet, monkeypatch, key_sent, spoiled):
    monkeypatch.setenv("DEEPSEEK_API_KEY", spoiled)
    with pytest.raises(ConfigError, match="DEEPSEEK_API_KEY is blank, or holds a control"):
        bureau.connect(MODEL, account="deepseek")
    wallet.set_key("deepseek", SAVED)
    assert key_sent(bureau.connect(MODEL)) == SAVED


def test_the_first_variable_that_is_set_wins(bureau, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", SAVED)
    assert row(bureau, "gemini") == ("environment", "GOOGLE_API_KEY", "2222", None)
    monkeypatch.setenv("GEMINI_API_KEY", ENV)
    assert row(bureau, "gemini") == ("environment", "GEMINI_API_KEY", "1111", None)


def test_a_short_key_is_not_given_away_by_its_end(bureau, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "12345")
    assert row(bureau)[2] == "****"


def test_scrubbing_takes_every_key_and_nothing_else(vendor, addresses, wallet, monkeypatch, key_sent):
    wallet.add_endpoint("my lab", vendor.url)
    ours = ["DEEPSEEK_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "MY_LAB_API_KEY"]
    for variable in (*ours, "WEATHER_API_KEY"):
        monkeypatch.setenv(variable, ENV)
    exarch.Bureau.open(services=addresses)
    assert all(variable in os.environ for variable in ours)

    bureau = exarch.Bureau.open(services=addresses, scrub=True)
    assert [name for name, value in os.environ.items() if value == ENV] == ["WEATHER_API_KEY"]
    monkeypatch.setenv("MY_LAB_API_KEY", "sk-set-after-the-sweep")
    assert key_sent(bureau.connect(MODEL, account="my lab")) == ENV


def test_no_key_goes_to_another_address(vendor, home, bureau, monkeypatch, key_sent):
    for variable in ("OPENAI_API_KEY", "ENDPOINT_API_KEY", "LAB_API_KEY"):
        monkeypatch.setenv(variable, ENV)
    vendor.declare(home)
    assert key_sent(bureau.connect(MODEL, url=vendor.url)) == "none"
    assert key_sent(bureau.connect(MODEL, account="lab")) == "none"
    assert ENV not in str([request.headers for request in vendor.gets])


def test_a_refused_key_is_not_sent_again(vendor, bureau, monkeypatch, key_sent):
    monkeypatch.setenv("DEEPSEEK_API_KEY", ENV)
    vendor.answer(failure(401, "Bad key."))
    with pytest.raises(exarch.ApiError, match=r"Set DEEPSEEK_API_KEY.*The variable outranks a saved key"):
        key_sent(bureau.connect(MODEL))
    assert len(vendor.posts) == 1


def test_each_app_has_its_own_keys_and_files(addresses, bureau, either_vault, home):
    app = exarch.App("synod")
    exarch.Wallet(app).set_key("deepseek", SAVED)
    assert row(exarch.Bureau.open(services=addresses, app=app))[0] == "vault"
    assert row(bureau)[0] == "none"
    assert exarch.credential_files(app) == [home / "keys.json", home / "apps/synod/keys.json", home / "logins.json"]


@pytest.mark.skipif(sys.platform == "win32", reason="symlinks need a privilege")
def test_credential_files_include_a_links_target_and_a_killed_writers_draft(home, tmp_path):
    (home / "keys.json").symlink_to(tmp_path / "kept.json")
    (draft := home / "logins.json.0123.draft").touch()
    assert set(exarch.credential_files()) == {home / "keys.json", tmp_path / "kept.json", home / "logins.json", draft}
