import json
import stat
import sys

import keyring
import pytest

import exarch
from exarch import ConfigError
from exarch.accounts import manager
from tests.support.vendor import KEY, MODEL


def test_with_no_manager_keys_go_to_an_owner_only_file(wallet, home):
    wallet.set_key("openai", KEY)
    path = home / "keys.json"
    assert json.loads(path.read_text())["keys"] == {"openai": KEY}
    assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "no credential manager" in wallet.vault() and f"unencrypted in {path}" in wallet.vault()


def test_a_manager_takes_over_from_the_file(wallet, home, use_manager):
    wallet.set_key("openai", "sk-saved-before-there-was-one")
    backend, wallet = use_manager("Working"), exarch.Wallet()
    wallet.set_key("openai", KEY)
    assert backend.entries() == {"exarch/openai": KEY}
    assert "sk-" not in (home / "keys.json").read_text()
    assert "credential manager (managers Working)" in wallet.vault()
    wallet.forget_key("openai")
    assert backend.entries() == {}


@pytest.mark.parametrize("service", ["anthropic", "groq"])
def test_a_key_that_was_replaced_and_forgotten_over_ssh_does_not_come_back(use_manager, monkeypatch, service):
    def available():
        return [account.id for account in exarch.Bureau.open().available()]

    no_manager = keyring.get_keyring
    use_manager("Working")
    exarch.Wallet().set_key(service, "sk-the-old-one")
    monkeypatch.setattr(keyring, "get_keyring", no_manager)
    exarch.Wallet().set_key(service, KEY)
    assert (exarch.Wallet().forget_key(service), exarch.Wallet().forget_key(service)) == (True, False)
    use_manager("Working")
    assert available() == []
    exarch.Wallet().set_key(service, KEY)
    assert available() == [service]


@pytest.mark.parametrize("entry", ["", " \n", "sk-one\x00two"])
def test_a_spoiled_entry_is_no_key(bureau, use_manager, entry):
    use_manager("Working").set_password("exarch", "openai", entry)
    assert bureau.available() == []


def test_a_key_in_the_environment_never_asks_the_manager(bureau, use_manager, monkeypatch, key_sent):
    backend = use_manager("Hung")
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    provider = bureau.connect(MODEL)
    bureau.remember(provider.choice)
    assert {key_sent(p) for p in (provider, bureau.connect(MODEL, account="deepseek"), bureau.connect())} == {KEY}
    assert backend.asked == 0


def test_a_hung_manager_is_waited_for_once_and_named(bureau, use_manager, monkeypatch):
    backend = use_manager("Hung")
    monkeypatch.setattr(manager, "HEADLESS_WAIT", 0.5)
    with pytest.raises(ConfigError, match=r"credential manager did not answer.*Unlock it"):
        bureau.connect(MODEL)
    with pytest.raises(ConfigError, match="credential manager did not answer"):
        bureau.connect(MODEL, account="openai")
    assert "did not answer" in bureau.providers().notes[0]
    assert backend.asked == 1


def test_finding_the_manager_has_a_deadline_too(wallet, use_manager, monkeypatch):
    monkeypatch.setattr(keyring, "get_keyring", use_manager("Hung").get_password)
    monkeypatch.setattr(manager, "HEADLESS_WAIT", 0.05)
    assert "did not answer" in wallet.vault()


def test_a_locked_manager_is_no_reason_to_write_a_key_in_the_clear(wallet, use_manager, home):
    use_manager("Locked")
    with pytest.raises(ConfigError, match="failed with KeyringLocked") as caught:
        wallet.set_key("openai", KEY)
    assert KEY not in str(caught.value) and caught.value.__context__ is None
    assert not (home / "keys.json").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'{{"version": 1, "keys": {{"openai": "{KEY}', "is damaged"),
        (f'{{"version": 1, "keys": ["{KEY}"]}}', "is damaged"),
        (f'{{"version": 2, "keys": {{"openai": "{KEY}"}}}}', "from a newer exarch"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_kept(wallet, home, text, cause):
    (home / "keys.json").write_text(text)
    with pytest.raises(ConfigError, match=rf"keys\.json .*{cause}") as caught:
        wallet.set_key("xai", "sk-another-key")
    assert KEY not in str(caught.value)
    assert (home / "keys.json").read_text() == text


def test_homes_that_share_a_manager_never_send_one_endpoints_key_to_another(
    use_manager, vendor, addresses, key_sent, home, monkeypatch
):
    def connect_from(folder):
        monkeypatch.setenv("EXARCH_HOME", str(folder))
        return exarch.Bureau.open(services=addresses).connect(MODEL, account="lab")

    use_manager("Working")
    exarch.Wallet().add_endpoint("lab", vendor.url, key=KEY)
    (other := home / "other").mkdir()
    (other / "config.toml").write_text(f'[services.lab]\nurl = "{vendor.origin}/other/v1"')
    with pytest.raises(ConfigError, match="the saved one was for another address"):
        connect_from(other)
    exarch.Wallet().set_key("lab", "sk-for the other")
    assert key_sent(connect_from(other)) == "sk-for the other"
    with pytest.raises(ConfigError, match="the saved one was for another address"):
        connect_from(home)
    assert all(sent.path.startswith("/other/") for sent in (*vendor.gets, *vendor.posts))


def test_a_bare_key_that_was_put_in_the_manager_by_hand_is_used(use_manager, bureau, vendor, home, key_sent):
    use_manager("Working").set_password("exarch", "lab", KEY)
    (home / "config.toml").write_text(f'[services.lab]\nurl = "{vendor.url}"')
    assert key_sent(bureau.connect(MODEL)) == KEY
