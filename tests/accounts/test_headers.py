"""Headers of the user's own, in code and in a declaration."""

import logging
import os
import pickle
import traceback

import pytest

import exarch
from exarch.accounts.headers import checked_headers, merged
from tests.support.vendor import KEY, MODEL, failure
from tests.support.world import HELLO

TOKEN = "gw-0123456789-secret"


def declare(home, vendor, headers):
    vendor.declare(home)
    with (home / "config.toml").open("a") as config:
        config.write(f"headers = {headers}\n")


def test_they_go_with_the_listing_and_every_call_and_to_no_other_provider(vendor, bureau, protocol):
    vendor.connect(protocol, bureau=bureau, headers={"X-Title": " $HOME "}).complete(HELLO)
    assert [each.headers.get("x-title") for each in (*vendor.gets, *vendor.posts)] == ["$HOME", "$HOME"]
    vendor.connect(protocol, bureau=bureau).complete(HELLO)
    assert "x-title" not in vendor.last.headers


def test_they_outrank_exarchs_own_in_any_letter_case(vendor, bureau):
    bureau.connect(MODEL, url=vendor.url, headers={"AUTHORIZATION": "Basic abc", "user-agent": "mine"}).complete(HELLO)
    assert (vendor.last.headers["authorization"], vendor.last.headers["user-agent"]) == ("Basic abc", "mine")


def test_a_beta_is_added_to_those_that_the_request_needs():
    extra = checked_headers({"Anthropic-Beta": "mine, needed"})
    assert merged({"anthropic-beta": "needed"}, extra) == {"Anthropic-Beta": "needed,mine"}


def test_a_declaration_reads_its_variables_on_each_call_and_code_outranks_it(vendor, bureau, home, monkeypatch):
    declare(home, vendor, '{ X-Token = "Bearer ${GATEWAY_TOKEN}", X-Team = "a", X-Cost = "$$5" }')
    with pytest.raises(exarch.ConfigError, match="headers need GATEWAY_TOKEN"):
        bureau.connect(MODEL, account="lab")
    monkeypatch.setenv("GATEWAY_TOKEN", "old")
    provider = bureau.connect(MODEL, headers={"x-team": "b"})
    monkeypatch.setenv("GATEWAY_TOKEN", TOKEN)
    provider.complete(HELLO)
    assert vendor.last.headers.items() >= {"x-token": f"Bearer {TOKEN}", "x-team": "b", "x-cost": "$5"}.items()
    exarch.Bureau.open(scrub=True).connect(MODEL).complete(HELLO)
    assert "GATEWAY_TOKEN" not in os.environ and TOKEN in vendor.last.headers["x-token"]


def test_an_endpoint_whose_variable_is_unset_stops_no_other(vendor, bureau, home):
    declare(home, vendor, '{ X-Token = "$GATEWAY_TOKEN" }')
    vendor.declare(home, "other")
    assert bureau.connect(MODEL).label == "other"
    assert any("GATEWAY_TOKEN" in note for note in bureau.models().notes)


@pytest.mark.parametrize("declared", [False, True])
def test_a_value_is_as_secret_as_a_key(vendor, bureau, home, monkeypatch, caplog, declared):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("GATEWAY_TOKEN", TOKEN)
    declare(home, vendor, '{ X-Token = "Bearer $GATEWAY_TOKEN" }' if declared else "{}")
    provider = bureau.connect(MODEL, headers=None if declared else {"X-Token": f"Bearer {TOKEN}"})
    vendor.answer(failure(403, f"Bad token {TOKEN}", {"x-echo": TOKEN}))
    with pytest.raises(exarch.ApiError) as raised:
        provider.complete(HELLO)
    error = raised.value
    texts = [
        *traceback.format_exception(error),
        repr(vars(error)),
        repr(provider),
        repr(bureau.available()),
        caplog.text,
    ]
    stored = [pickle.dumps(provider), pickle.dumps(error), *(p.read_bytes() for p in home.rglob("*") if p.is_file())]
    assert "Bad token" in str(error) and TOKEN not in "".join(texts) and TOKEN.encode() not in b"".join(stored)


def test_a_header_that_says_who_pays_has_its_own_holds_and_a_label_does_not(vendor, bureau):
    vendor.answer(failure(429, headers={"retry-after": "3600"}))
    for title in ("a", "b"):
        with pytest.raises(exarch.RefusedError):
            vendor.connect(bureau=bureau, headers={"Api-Key": "one", "X-Title": title}).complete(HELLO)
    assert vendor.connect(bureau=bureau, headers={"Api-Key": "two"}).complete(HELLO).text and len(vendor.posts) == 2


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ([("X", KEY)], "takes up to 100 names"),
        ({f"X: {KEY}": "a"}, "name takes letters"),
        ({"X": f"{KEY}\r\nHost: other"}, "X must be printable ASCII"),
        ({"X": f"{KEY}é"}, "X must be printable ASCII"),
        ({"X": 5}, "X must be printable ASCII"),
        ({"X": [KEY]}, "X must be printable ASCII"),
        ({"X": KEY, "x": KEY}, "twice"),
        ({"Content-Length": "1"}, "exarch's own to set"),
    ],
)
def test_a_bad_header_is_refused_unquoted(vendor, headers, cause):
    with pytest.raises(exarch.ConfigError, match=cause) as raised:
        vendor.connect(headers=headers)
    assert KEY not in str(raised.value) and not vendor.gets


def test_the_wallet_writes_them_and_removes_an_endpoints_own_tables_with_it(home):
    wallet, config = exarch.Wallet(), home / "config.toml"
    wallet.add_endpoint("one", "http://one.example/v1", headers={"X-Token": "${TOKEN}"})
    kept = config.read_text()
    assert '"${TOKEN}"' in kept
    tables = '[services.two]\nurl = "http://two.example"\n[services.two.headers]\nA = "b"\n'
    tables += "[prices.two.m]\ninput = 1\noutput = 2\n"
    config.write_text(kept + tables)
    wallet.forget_endpoint("two")
    assert config.read_text() == kept
