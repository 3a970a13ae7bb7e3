import builtins
import json
import socket
import stat
import sys
import webbrowser
from urllib.parse import parse_qs, urlsplit

import pytest

import exarch
from exarch import ConfigError
from tests.support.issuer import browse, refusal, sign_in
from tests.support.vendor import Answer


def logins(bureau):
    return {row.id: row.label for row in bureau.providers() if row.source == "signed in"}


def callback_of(attempt):
    return parse_qs(urlsplit(attempt.url).query)["redirect_uri"][0]


def test_a_first_sign_in_registers(bureau, issuer, home, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", browse)
    assert bureau.login() == "chatgpt · ada@example.org"
    assert logins(bureau) == {"chatgpt:oaiapp_1": "chatgpt · ada@example.org"}
    assert issuer.authorizations[0]["agent_name_hint"] == "exarch"
    assert sys.platform == "win32" or stat.S_IMODE((home / "logins.json").stat().st_mode) == 0o600


def test_signing_in_again_reuses_the_registration_and_the_host(bureau, issuer):
    sign_in(bureau, "chatgpt")
    with bureau.sign_in() as attempt:
        assert not any(secret in attempt.url + attempt.browser_url for secret in issuer.issued)
        browse(attempt.browser_url)
        attempt.finish()
    assert bureau.logout() is True
    sign_in(bureau)
    first, again, after_logout = issuer.authorizations
    assert issuer.clients == ["oaiapp_1"] == [again["client_id"]] == [after_logout["client_id"]]
    assert "id_token_hint" in again and "id_token_hint" not in after_logout
    assert again["login_hint"] == "ada@example.org" and "prompt" not in again
    assert first["ext_agent_host_id"] == again["ext_agent_host_id"]
    assert all(first[name] != again[name] for name in ("state", "nonce", "code_challenge"))


def test_accounts_can_share_an_email(bureau, issuer):
    sign_in(bureau)
    sign_in(bureau, new=True)
    assert logins(bureau) == {f"chatgpt:oaiapp_{n}": f"chatgpt · ada@example.org · oaiapp_{n}" for n in (1, 2)}
    for ambiguous in (bureau.logout, bureau.sign_in):
        with pytest.raises(ConfigError, match=r"several accounts.*chatgpt:oaiapp_1.*chatgpt:oaiapp_2"):
            ambiguous()
    bureau.logout("chatgpt:oaiapp_1")
    assert issuer.revoked == ["oaiapp_1"]
    assert logins(bureau) == {"chatgpt:oaiapp_2": "chatgpt · ada@example.org"}
    assert sign_in(bureau).id == "chatgpt:oaiapp_1"


@pytest.mark.parametrize("email", [None, " ", "a\x1b[2J@example.org", 7])
def test_without_a_usable_email_the_handle_is_the_issued_id(bureau, issuer, email):
    issuer.email = email
    assert sign_in(bureau).handle == "oaiapp_1"


@pytest.mark.parametrize(
    ("part", "override", "cause"),
    [
        ("claims", {"nonce": "another"}, "nonce differs"),
        ("claims", {"nonce": None}, "nonce differs"),
        ("claims", {"iss": "https://example.org"}, "another issuer"),
        ("claims", {"aud": "oaiapp_10"}, "another audience"),
        ("claims", {"exp": 1}, "has expired"),
        ("claims", {"exp": None}, "has expired"),
        ("claims", {"sub": None}, "no sub"),
        ("reply", {"id_token": None}, "missing or unreadable"),
        ("reply", {"id_token": "a.é.c"}, "missing or unreadable"),
        ("reply", {"scope": "openid chatgpt.tokens.use.directly"}, "was not granted"),
        ("reply", {"scope": None}, "was not granted"),
        ("callback", {"client_id": None}, "no client_id"),
        ("callback", {"code": "forged"}, "invalid_grant"),
        ("callback", {"code": None, "error": "access_denied"}, "was declined"),
    ],
)
def test_a_sign_in_that_fails_a_check_saves_no_token(bureau, issuer, home, part, override, cause):
    setattr(issuer, part, override)
    with pytest.raises(ConfigError, match=cause):
        sign_in(bureau)
    assert logins(bureau) == {}
    assert not any(secret in (home / "logins.json").read_text() for secret in issuer.issued)


@pytest.mark.parametrize(
    ("part", "override", "cause"),
    [
        ("claims", {"sub": "user-2"}, "different user"),
        ("callback", {"client_id": "oaiapp_9"}, "different registration"),
    ],
)
def test_signing_in_again_as_another_changes_nothing(bureau, issuer, home, part, override, cause):
    sign_in(bureau)
    before = (home / "logins.json").read_bytes()
    setattr(issuer, part, override)
    with pytest.raises(ConfigError, match=rf"{cause}.*login --new"):
        sign_in(bureau)
    assert (home / "logins.json").read_bytes() == before


def test_a_failed_exchange_does_not_register_twice(bureau, issuer):
    issuer.outages = [Answer({"detail": "Slow down."}, 429)]
    with pytest.raises(exarch.TransientError, match="status 429"):
        sign_in(bureau)
    assert [sign_in(bureau).issued] == issuer.clients
    assert "prompt" not in issuer.authorizations[-1]


def test_consent_is_asked_for_again_only_after_it_was_withheld(bureau, issuer):
    sign_in(bureau)
    issuer.reply = {"scope": "openid"}
    with pytest.raises(ConfigError, match="was not granted"):
        sign_in(bureau)
    issuer.reply = {}
    sign_in(bureau)
    sign_in(bureau)
    assert [query.get("prompt") for query in issuer.authorizations] == [None, None, "consent", None]


def test_a_code_does_not_follow_a_redirect(bureau, issuer, vendor):
    issuer.outages = [Answer(b"", 307, {"location": vendor.url})]
    with pytest.raises(exarch.TransientError, match="status 307"):
        sign_in(bureau)
    assert vendor.posts == []


def test_an_unknown_registration_says_how_to_start_afresh(bureau, issuer):
    issuer.outages = [refusal("invalid_client", 401)]
    with pytest.raises(ConfigError, match="login --new"):
        sign_in(bureau)


def test_stray_requests_do_not_end_the_attempt(bureau, capfd):
    with bureau.sign_in() as attempt:
        callback = callback_of(attempt)
        state = parse_qs(urlsplit(attempt.url).query)["state"][0]
        address = ("127.0.0.1", urlsplit(callback).port)
        with socket.create_connection(address), socket.create_connection(address) as noisy:
            noisy.sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
            for stray in ("/favicon.ico", "", "?code=x&state=%C3%A9", "?error=access_denied", f"?state={state}"):
                assert browse(callback + stray) == 400
            assert browse(attempt.url) == 200
            assert attempt.finish().id == "chatgpt:oaiapp_1"
    assert capfd.readouterr() == ("", "")


def test_a_taken_port_gives_way_to_a_free_one(bureau):
    with bureau.sign_in() as first, bureau.sign_in() as second:
        assert callback_of(first) != callback_of(second)
        browse(second.url)
        assert second.finish().id == "chatgpt:oaiapp_1"
        assert not first.answered


def test_waiting_for_the_browser_ends(bureau):
    cancel = exarch.Cancel()
    with bureau.sign_in() as attempt:
        with pytest.raises(ConfigError, match="--no-browser"):
            attempt.finish(timeout=0.01)
        cancel.cancel()
        with pytest.raises(exarch.CancelledError):
            attempt.finish(cancel=cancel)


def test_a_notebook_takes_the_pasted_redirect(bureau, capsys, monkeypatch):
    def person():
        url = next(word for word in capsys.readouterr().err.split() if word.startswith("http"))
        redirect = browse(url, follow=False)
        yield redirect.partition("&")[0]
        assert "Paste all of it" in capsys.readouterr().err
        yield f' "{redirect}" '

    monkeypatch.setattr(builtins, "input", person().__next__)
    assert bureau.login(browser=False) == "chatgpt · ada@example.org"


def test_logout_removes_the_tokens_even_if_the_issuer_is_down(bureau, issuer, home):
    sign_in(bureau)
    issuer.reply_to = lambda _: Answer(then="reset", status=503)
    assert bureau.logout() is False
    assert not any(secret in (home / "logins.json").read_text() for secret in issuer.issued)
    with pytest.raises(ConfigError, match="No ChatGPT account is signed in"):
        bureau.logout()


def test_an_entry_whose_key_disagrees_is_dropped_with_one_warning(bureau, home, caplog):
    sign_in(bureau)
    stored = json.loads((home / "logins.json").read_text())
    stored["accounts"] |= {"chatgpt:other": stored["accounts"]["chatgpt:oaiapp_1"], "chatgpt:junk": 7}
    (home / "logins.json").write_text(json.dumps(stored))
    assert list(logins(bureau)) == ["chatgpt:oaiapp_1"]
    bureau.logout()
    assert [message.split(" in ")[0] for message in caplog.messages] == [
        "Dropped the login chatgpt:other",
        "Dropped the login chatgpt:junk",
    ]


def test_one_issuers_tokens_never_reach_another(bureau, addresses):
    sign_in(bureau)
    assert exarch.Bureau.open(services=addresses).available() == []
