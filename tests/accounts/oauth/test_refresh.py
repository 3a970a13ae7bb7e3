import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import exarch
from exarch import ConfigError
from exarch._util import files
from exarch.accounts.oauth import logins
from tests.support.command import python
from tests.support.issuer import refusal, sign_in
from tests.support.vendor import MODEL, Answer, failure

HI = exarch.Request([{"role": "user", "content": "Hi"}])
DUE, EXPIRED = 3400, 3700
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@pytest.fixture
def provider(bureau):
    sign_in(bureau)
    return bureau.connect(MODEL)


@pytest.fixture
def in_process(monkeypatch):
    """As in a frozen program, which has no Python to start. It is also quicker."""
    monkeypatch.setattr(sys, "executable", "/opt/frozen-program")


def bearers(plan):
    return [post.headers["authorization"] for post in plan.posts]


def test_a_token_is_used_until_it_is_due_and_then_rotated(provider, plan, issuer, clock, in_process):
    for seconds in (0, 3000, 400, 10, EXPIRED):
        clock.skip(seconds)
        provider.complete(HI)
    sent = bearers(plan)
    assert [sent.index(bearer) for bearer in sent] == [0, 0, 2, 2, 4]
    assert (len(issuer.refreshes), issuer.reuses) == (2, [])


def test_an_early_refresh_waits_for_the_time_that_the_issuer_named(bureau, issuer, clock, in_process):
    issuer.reply = {"earliest_refresh_at": int(clock.now()) + 3550}
    sign_in(bureau)
    clock.skip(DUE)
    bureau.connect(MODEL).complete(HI)
    assert issuer.refreshes == []


def test_racing_threads_refresh_once(provider, plan, issuer, clock):
    clock.skip(EXPIRED)
    with ThreadPoolExecutor(16) as pool:
        assert {reply.text for reply in pool.map(provider.complete, [HI] * 16)} == {"Hello there."}
    assert (len(issuer.refreshes), len(set(bearers(plan)))) == (1, 1)


LATER = """
import json, os, sys, time, exarch
from exarch._util.clock import Clock

class Later(Clock):
    skipped = 0
    def now(self):
        return time.time() + self.skipped

clock = Later()
bureau = exarch.Bureau.open(services=json.loads(sys.argv[1]), clock=clock)
"""
RACE = f"""{LATER}
import multiprocessing
provider = bureau.connect("{MODEL}")
clock.skipped = {EXPIRED}
context = multiprocessing.get_context("fork")
start = context.Barrier(8)

def race():
    start.wait()
    pieces = []
    provider.complete(exarch.Request([{{"role": "user", "content": "Hi"}}]), lambda delta: pieces.append(delta.text))
    os.write(1, "|".join(pieces).encode() + b"\\n")

for _ in range(8):
    context.Process(target=race).start()
"""


@posix
def test_the_whole_flow_with_eight_processes_racing(provider, bureau, addresses, plan, issuer):
    provider.complete(HI)
    raced = python(RACE, json.dumps(addresses | plan.addresses))
    assert raced.stdout.splitlines() == ["Hello| there."] * 8, raced.stderr
    assert (issuer.refreshes, issuer.reuses) == (["oaiapp_1"], [])

    provider.complete(HI)  # built before the refresh, in another process
    before, *after = bearers(plan)
    assert len(after) == 9 and len(set(after)) == 1 and before not in after

    assert bureau.logout() is True
    assert issuer.revoked == ["oaiapp_1"]
    with pytest.raises(ConfigError, match=r"signed out\. Run `exarch login`"):
        provider.complete(HI)


@posix
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_kill_after_the_issuer_has_rotated_loses_nothing(provider, addresses, plan, issuer, clock, name):
    script = f"{LATER}\nclock.skipped = {EXPIRED}\nbureau.models(fresh=True)"
    issuer.release.clear()
    command = [sys.executable, "-c", script, json.dumps(addresses | plan.addresses)]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as victim:
        assert issuer.rotated.wait(60)
        os.killpg(victim.pid, getattr(signal, name))
    issuer.release.set()
    clock.skip(EXPIRED)
    assert provider.complete(HI).text == "Hello there."
    assert (len(issuer.refreshes), issuer.reuses) == (1, [])


def test_cancelling_frees_the_caller_and_keeps_the_new_token(provider, issuer, clock, in_process):
    issuer.release.clear()
    clock.skip(EXPIRED)
    future = provider.submit(HI, cancel=(cancel := exarch.Cancel()))
    assert issuer.rotated.wait(60)
    cancel.cancel()
    assert isinstance(future.exception(30), exarch.CancelledError)
    issuer.release.set()
    provider.complete(HI)
    assert (len(issuer.refreshes), issuer.reuses) == (1, [])


OUTAGES = [
    Answer(b"<html>Bad gateway</html>", 502),
    Answer({"detail": "Slow down."}, 429),
    Answer({"error": "invalid_grant"}, 500),
    Answer(b"<html>Sign in to the hotel's network</html>"),
    Answer({"access_token": "two\nlines"}),
    Answer(b"{", then="reset"),
]


@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_never_signs_out(provider, issuer, clock, in_process, outage):
    issuer.outages = [outage] * 4
    clock.skip(EXPIRED)
    with pytest.raises(exarch.TransientError):
        provider.complete(HI)
    assert len(issuer.outages) == 1
    assert provider.complete(HI).text == "Hello there."


@pytest.mark.parametrize("outage", [OUTAGES[0], refusal("invalid_client", 401)])
def test_a_token_that_still_works_rides_out_an_outage(provider, issuer, clock, in_process, outage):
    issuer.outages = [outage] * 2
    clock.skip(DUE)
    for _ in range(3):
        provider.complete(HI)
    assert len(issuer.outages) == 1


def test_a_token_that_still_works_does_not_wait_for_a_slow_issuer(provider, issuer, clock, in_process, monkeypatch):
    monkeypatch.setattr(logins, "EARLY_PATIENCE", 0.01)
    issuer.release.clear()
    clock.skip(DUE)
    assert provider.complete(HI).text == "Hello there."
    issuer.release.set()
    clock.skip(EXPIRED - DUE)
    provider.complete(HI)
    assert (len(issuer.refreshes), issuer.reuses) == (1, [])


def test_a_full_disk_does_not_spend_the_refresh_token(provider, issuer, clock, in_process, monkeypatch):
    clock.skip(EXPIRED)
    with monkeypatch.context() as patch:
        patch.setattr(files, "open_private", lambda *_: os.open(os.path.join(os.devnull, "nowhere"), os.O_WRONLY))
        with pytest.raises(ConfigError, match="Cannot write"):
            provider.complete(HI)
    assert issuer.refreshes == []
    assert provider.complete(HI).text == "Hello there."


def test_a_dead_grant_signs_out_and_keeps_the_registration(provider, bureau, issuer, clock):
    issuer.outages = [refusal({"code": "refresh_token_expired"}, 401)]
    clock.skip(EXPIRED)
    with pytest.raises(ConfigError, match=r"refresh_token_expired.*exarch login"):
        provider.complete(HI)
    assert bureau.available() == []
    assert [sign_in(bureau).issued] == issuer.clients
    assert provider.complete(HI).text == "Hello there."


def test_a_refresh_may_rename_but_never_rekeys(provider, bureau, issuer, clock, in_process):
    issuer.email, issuer.claims = "ada@example.net", {"aud": "oaiapp_9"}
    clock.skip(EXPIRED)
    provider.complete(HI)
    assert [(account.id, account.handle) for account in bureau.available()] == [("chatgpt:oaiapp_1", "ada@example.net")]


def test_a_refresh_for_another_user_is_refused(provider, plan, issuer, clock, in_process):
    issuer.sub = "user-2"
    clock.skip(EXPIRED)
    with pytest.raises(ConfigError, match="different user"):
        provider.complete(HI)
    assert plan.posts == []


@pytest.mark.parametrize(
    "reply",
    [
        {"id_token": None, "scope": None, "expires_in": None},
        {"refresh_token": None},
        {"expires_in": "3600.0", "error": False, "expires_at": []},
        {"expires_in": "soon", "earliest_refresh_at": {}, "id_token": 7},
    ],
)
def test_an_odd_reply_does_not_cost_the_login(provider, bureau, issuer, clock, in_process, reply):
    issuer.reply = reply
    for _ in range(2):
        clock.skip(EXPIRED)
        provider.complete(HI)
    assert (len(issuer.refreshes), issuer.reuses) == (2, [])
    assert bureau.available()[0].handle == "ada@example.org"


def test_a_401_gets_one_refresh_and_one_more_try(provider, bureau, plan, issuer, in_process):
    issuer.access.clear()
    assert provider.complete(HI).text == "Hello there."
    assert (len(plan.posts), len(issuer.refreshes)) == (2, 1)

    plan.default = failure(401, "Still no.")
    with pytest.raises(exarch.ApiError, match="exarch login"):
        provider.complete(HI)
    assert (len(plan.posts), len(issuer.refreshes)) == (4, 2)
    assert len(bureau.available()) == 1


def test_a_listing_refreshes_too(provider, bureau, issuer, in_process):
    issuer.access.clear()
    bureau.models(fresh=True)
    assert len(issuer.refreshes) == 1
