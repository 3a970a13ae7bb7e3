import json
import os
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import vcr
from pydantic import BaseModel, Field

import exarch
from exarch.engine.binding import Binding
from exarch.testing import CassetteMissError, use_cassette
from exarch.wire.adapter import WireRequest
from tests.support.command import run
from tests.support.issuer import Issuer, Plan, sign_in
from tests.support.vendor import KEY, MODEL, Answer, Vendor, failure, stall
from tests.support.wires import Turn, frames


@pytest.fixture
def cassette(tmp_path):
    return tmp_path / "cassettes" / "test.yaml"


@pytest.fixture
def another_machine(monkeypatch, tmp_path, vendor):
    """No key, no configuration and no cache. The server is sent nothing more."""

    def move():
        for name in [name for name in os.environ if name.endswith("_API_KEY")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("EXARCH_HOME", str(tmp_path / "elsewhere"))
        counts.append(len(vendor.posts + vendor.gets))

    counts = []
    yield move
    assert counts == [len(vendor.posts + vendor.gets)]


@pytest.fixture
def lab(vendor, home, monkeypatch):
    (home / "config.toml").write_text(f'[services.lab]\nurl = "{vendor.url}"\nprotocol = "openai"\n')
    monkeypatch.setenv("LAB_API_KEY", KEY)


def test_replays_on_a_machine_with_nothing(vendor, home, monkeypatch, protocol, cassette, another_machine):
    def lookup(user_id: str):
        return f"found {user_id}"

    def program():
        reply = exarch.ask("Find 42", model=MODEL, tools=[lookup])
        return reply.text, reply.usage

    (home / "config.toml").write_text(f'[services.lab]\nurl = "{vendor.url}"\nprotocol = "{protocol}"\n')
    monkeypatch.setenv("LAB_API_KEY", KEY)
    exarch.ask("This warms the pool and the cache", model=MODEL)
    vendor.answer(Turn(reasoning="Hmm", calls=[("lookup", {"user_id": "42"})]), Turn("Trouvé \u2028 😀", cost=0.5))
    with use_cassette(cassette):
        recorded = program()
    another_machine()
    with use_cassette(cassette):
        assert program() == recorded


def test_a_built_in_service_replays_with_the_same_price(vendor, monkeypatch, cassette, another_machine):
    def program():
        bureau = exarch.Bureau.open(services={"deepseek": vendor.url, "openrouter": vendor.url})
        return bureau.connect("deepseek-flash").ask("Hi").usage.cost

    vendor.models = [{"id": "deepseek-flash"}]
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    monkeypatch.delenv("EXARCH_OFFLINE")
    with use_cassette(cassette):
        assert (cost := program()) > 0
    assert [request.path for request in vendor.gets] == ["/v1/models"]
    another_machine()
    with use_cassette(cassette):
        assert program() == cost


def test_a_plan_replays_with_no_login_and_keeps_no_token(monkeypatch, tmp_path, cassette):
    with Issuer() as issuer, Plan(issuer) as plan:
        monkeypatch.setattr("exarch.accounts.store.ISSUER", issuer.origin)
        account = sign_in(exarch.Bureau.open(services=plan.addresses))

        def program():
            return exarch.Bureau.open(services=plan.addresses).connect(MODEL).ask("Hi")

        with use_cassette(cassette):
            recorded = program()
    assert [each for each in (*issuer.access, issuer.email, account.issued) if each in cassette.read_text()] == []
    monkeypatch.setenv("EXARCH_HOME", str(tmp_path / "elsewhere"))
    with use_cassette(cassette):
        assert program().usage == recorded.usage


def test_the_remembered_model_replays(lab, cassette, another_machine):
    exarch.Bureau.open().remember(exarch.Choice("lab", MODEL))
    with use_cassette(cassette):
        exarch.ask("Hi")
    another_machine()
    with use_cassette(cassette):
        assert exarch.ask("Hi").text == "Hello there."


def test_retries_replay_without_sleeping(vendor, bureau, lab, cassette, another_machine):
    vendor.answer(failure(429, headers={"retry-after": "50"}), *[failure(503, headers={"retry-after": "50"})] * 2)
    vendor.answer(stall("Hel", then="reset"))
    with use_cassette(cassette):
        bureau.connect(MODEL).ask("Hi")
    another_machine()
    with use_cassette(cassette):  # on the shared bureau, whose own clock would outlast this test's time limit
        reply = exarch.ask("Hi", model=MODEL, timeouts=exarch.Timeouts(deadline=100))
    assert reply.text == "Hello there."


def test_threads_record_and_replay_in_any_order(vendor, lab, cassette, another_machine):
    def program(prompts):
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(lambda prompt: exarch.ask(prompt, model=MODEL).text, prompts))

    vendor.default = lambda request: request.body["messages"][0]["content"].upper()
    prompts = [f"row {number}" for number in range(24)]
    with use_cassette(cassette):
        program(prompts)
    another_machine()
    with use_cassette(cassette):
        assert program(prompts[::-1]) == [prompt.upper() for prompt in prompts[::-1]]


def test_a_changed_request_fails_with_the_difference_even_if_swallowed(lab, cassette, another_machine):
    with use_cassette(cassette):
        exarch.ask("Hi", model=MODEL)
    another_machine()
    with pytest.raises(CassetteMissError, match=r'(?s)-.*"Hi".*\+.*"Ho"'), use_cassette(cassette), suppress(Exception):
        exarch.ask("Ho", model=MODEL)


def test_nothing_that_identifies_the_account_reaches_the_file(vendor, home, lab, cassette):
    planted = ["cookie-jar", "org-AbCdEfGhIjKlMnOpQrSt", "user_2abcDEF345", "ft:private-model", "ada@example.org", KEY]
    headers = {"set-cookie": planted[0], "openai-organization": planted[1]}
    vendor.models = [{"id": MODEL, "owned_by": planted[1]}, {"id": planted[3]}]
    echoing = [b'data: {"user_id": "%b", "choices": []}\n\n' % planted[2].encode(), *frames("openai", Turn("Hi"))]
    refusal = {"error": {"message": f"{planted[1]} of {planted[4]} used {KEY}"}, "user_id": planted[2]}
    vendor.answer(Answer(echoing, headers=headers), Answer(refusal, 400, headers))
    with Vendor() as unused, use_cassette(cassette):
        unused.models = [{"id": "unused-model"}]
        unused.declare(home, "unused")
        exarch.ask(f"My key is {KEY}", model=MODEL)
        with pytest.raises(exarch.ApiError):
            exarch.ask("Again", model=MODEL)
    with vcr.use_cassette(cassette) as loaded:
        kept = repr([loaded.responses, [(each.uri, each.body, each.headers) for each in loaded.requests]])
    assert "Again" in kept
    assert [secret for secret in (*planted, "unused") if secret in kept] == []


def test_a_failed_recording_is_not_kept(lab, cassette):
    with pytest.raises(ZeroDivisionError), use_cassette(cassette):
        len(exarch.ask("Hi", model=MODEL).text) / 0
    assert not cassette.exists()
    with pytest.raises(CassetteMissError, match="no cassette"), use_cassette(cassette, "none"):
        pass


def test_a_damaged_cassette_says_what_to_do(tmp_path):
    (cassette := tmp_path / "bad.yaml").write_text("<<<<<<< HEAD\n: [")
    with pytest.raises(exarch.ConfigError, match="Delete it"), use_cassette(cassette):
        pass


def test_the_pytest_plugin(vendor, lab, tmp_path, another_machine):
    (tmp_path / "test_app.py").write_text(f"""
import sys, pytest

def test_inert():
    assert not {{"litellm", "vcr", "exarch.bureau"}} & sys.modules.keys()

@pytest.mark.parametrize("prompt", ["a/b", "a?b"])
def test_greets(exarch_cassette, prompt):
    import exarch
    assert exarch.ask(prompt, model="{MODEL}").text == "Hello there."

def test_fails(exarch_cassette):
    assert False

def test_skips(exarch_cassette):
    pytest.skip("no key")
""")

    def outcome():
        return run("-m", "pytest", "-q", program=[sys.executable], cwd=tmp_path).stdout.splitlines()[-1]

    assert outcome().startswith("1 failed, 3 passed")
    assert len(list((tmp_path / "cassettes" / "test_app").iterdir())) == 2
    another_machine()
    assert outcome().startswith("1 failed, 3 passed")


def test_plain_vcrpy_works_after_a_connection_was_pooled_outside_it(vendor, any_provider, cassette):
    any_provider.ask("Outside")
    with vcr.use_cassette(cassette):
        vendor.answer("Inside.")
        any_provider.ask("Hi")
    with vcr.use_cassette(cassette, record_mode="none"):
        assert any_provider.ask("Hi").text == "Inside."
    assert (len(vendor.posts), any_provider.ask("Outside again").text) == (2, "Hello there.")


def test_a_plain_vcrpy_miss_surfaces_at_once(vendor, provider, clock, cassette):
    with (
        vcr.use_cassette(cassette, record_mode="none"),
        pytest.raises(vcr.errors.CannotOverwriteExistingCassetteException),
    ):
        provider.ask("Hi")
    assert (clock.slept, vendor.posts) == ([], [])


def test_the_format_has_a_version(lab, cassette):
    with use_cassette(cassette):
        exarch.ask("Hi", model=MODEL)
    with vcr.use_cassette(cassette) as loaded:
        assert json.loads(loaded.responses[0]["body"]["string"])["version"] == 2


def test_whatever_passed_when_recorded_replays(vendor, bureau, lab, cassette, another_machine):
    def program():
        exarch.connect("never-called")
        once = exarch.RetryPolicy(transient_attempts=1)
        provider = exarch.connect(MODEL, account="lab", key=os.environ["LAB_API_KEY"], retry=once)
        with pytest.raises(exarch.TransientError):
            exarch.ask("Hi", model=MODEL, retry=once, timeouts=exarch.Timeouts(header=0.05))
        return provider.ask(f"Is {KEY} a key?").text

    vendor.models.append({"id": "never-called"})
    vendor.answer(Answer(then="silence"))
    with use_cassette(cassette):
        program()
    another_machine()
    with use_cassette(cassette):
        assert program() == "Hello there."


def test_a_change_to_the_bodies_that_are_sent_breaks_nothing(vendor, lab, cassette, another_machine, monkeypatch):
    def add(a: int, b: int) -> int:
        return a + b

    def program():
        return exarch.ask("Add", model=MODEL, tools=[add], schema=list[int]).value

    vendor.answer(Turn(calls=[("add", {"a": "one"})]), "not JSON", "[3]")
    with use_cassette(cassette):
        assert program() == [3]
    another_machine()
    monkeypatch.setattr(Binding, "build", lambda *_: WireRequest("/elsewhere", {}, b"{}"))
    monkeypatch.setattr("exarch._util.jsonio.complaints", lambda _: "Worded otherwise.")
    with use_cassette(cassette):
        assert program() == [3]


class Score(BaseModel):
    stars: int = Field(le=5)


class WiderScore(BaseModel):
    stars: int = Field(le=10)


@pytest.mark.parametrize(
    "change",
    [{"system": "Be long."}, {"effort": "low"}, {"max_tokens": 9}, {"schema": WiderScore}, {"options": {"seed": 2}}],
    ids=lambda change: next(iter(change)),
)
def test_whatever_the_caller_changes_is_a_miss(vendor, lab, cassette, change):
    asked = {"model": MODEL, "system": "Be brief.", "schema": Score, "options": {"seed": 1}}
    vendor.answer('{"stars": 3}')
    with use_cassette(cassette):
        exarch.ask("Rate", **asked)
    with pytest.raises(CassetteMissError, match="has changed"), use_cassette(cassette):
        exarch.ask("Rate", **asked | change)


def test_a_refusal_that_exarch_mended_is_not_kept(vendor, cassette):
    vendor.models = [{"id": "picky"}]
    vendor.answer(failure(422, "stream_options: Extra inputs are not permitted"))
    for _ in ("record", "replay"):
        with use_cassette(cassette):
            assert vendor.connect(model="picky").ask("Hi").text == "Hello there."
    assert len(vendor.posts) == 2


def test_a_provider_that_the_program_keeps_follows_the_cassette_in_use(vendor, tmp_path):
    kept = vendor.answer("One.", "Two.").connect()
    for _ in ("record", "replay"):
        for name in ("One.", "Two."):
            with use_cassette(tmp_path / f"{name}yaml"):
                assert kept.ask("Hi").text == name
    assert (len(vendor.posts), kept.ask("Hi").text) == (2, "Hello there.")


def test_a_gateways_address_is_part_of_the_recording(vendor, cassette, another_machine, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", vendor.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with use_cassette(cassette):
        exarch.ask("Hi", model=MODEL)
    another_machine()
    monkeypatch.delenv("OPENAI_BASE_URL")
    with use_cassette(cassette):
        assert exarch.ask("Hi", model=MODEL).text == "Hello there."


def test_a_secret_in_a_binary_frame_is_taken_out_and_the_frame_stays_whole(vendor, cassette):
    def program():
        return vendor.connect("bedrock").ask("What is my key?").text

    events = {
        "contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": f"It is {KEY}"}},
        "messageStop": {"stopReason": "end_turn"},
    }
    stream = b"".join(aws_frame(*event) for event in events.items())
    vendor.answer(Answer(stream, headers={"content-type": "application/vnd.amazon.eventstream"}))
    with use_cassette(cassette):
        assert program() == f"It is {KEY}"
    with use_cassette(cassette):
        assert program() == "It is [redacted]"


def aws_frame(kind, payload):
    headers, data = b"\x0b:event-type\x07" + len(kind).to_bytes(2) + kind.encode(), json.dumps(payload).encode()
    start = (16 + len(headers) + len(data)).to_bytes(4) + len(headers).to_bytes(4)
    frame = start + zlib.crc32(start).to_bytes(4) + headers + data
    return frame + zlib.crc32(frame).to_bytes(4)


def test_plain_vcrpy_loses_no_request_among_threads(vendor, provider, cassette):
    def program():
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(lambda number: provider.ask(f"row {number}").text, range(24)))

    vendor.default = lambda request: request.body["messages"][0]["content"].upper()
    with vcr.use_cassette(cassette):
        recorded = program()
    with vcr.use_cassette(cassette, record_mode="none", match_on=["uri", "body"]):
        assert program() == recorded
    assert len(vendor.posts) == 24
