"""Where a reply came from, and what must never be told of it."""

import pickle

import pytest

import exarch
from exarch import ApiError, TransientError
from exarch.testing import use_cassette
from tests.support.asking import HELLO, ONCE, raised
from tests.support.vendor import MODEL, Answer, failure, stall
from tests.support.wires import Turn, frame

TOKEN = "gateway-token-0123456789"


@pytest.mark.parametrize("header", ["x-request-id", "request-id", "x-amzn-RequestId", "apim-request-id"])
def test_a_reply_says_where_it_came_from(vendor, home, bureau, clock, protocol, header):
    vendor.declare(home, "lab", protocol)
    vendor.answer(failure(503, headers={header: "first"}), Answer(Turn("Hi"), headers={header: "second"}))
    before = clock.now()
    reply = bureau.connect(MODEL).complete(HELLO)
    assert (reply.account, reply.model, reply.request_id) == ("lab", MODEL, "second")
    assert reply.id == {"openai": "chatcmpl-1", "openai-responses": "resp_1", "anthropic": "msg_1"}.get(
        protocol, "resp-1"
    )
    assert before - 0.001 <= reply.started_at.timestamp() <= clock.now() - sum(clock.slept)
    assert reply.seconds > 0


def test_so_do_errors_and_stalls(vendor, bureau):
    provider, broken = vendor.connect(bureau=bureau, retry=ONCE), stall("So far")
    broken.headers = {"x-request-id": "r3"}
    vendor.answer(failure(400, headers={"x-request-id": "r1"}), Answer({"error": {}, "request_id": "r2"}, 400))
    vendor.answer(broken, broken)
    assert [raised(provider).request_id for _ in range(3)] == ["r1", "r2", "r3"]
    reply = provider.complete(HELLO, id)
    assert (reply.stop_reason, reply.id, reply.request_id) == ("stalled", "chatcmpl-1", "r3")


@pytest.mark.parametrize(
    ("echo", "kind"),
    [
        (failure(401, f"Bad token {TOKEN}", {"x-echo": TOKEN}), ApiError),
        (Answer(frame({"error": {"code": 500, "message": TOKEN}}), headers={"x-request-id": TOKEN}), TransientError),
        (Answer(f"<html>{TOKEN}".encode()), ApiError),
    ],
)
def test_headers_are_sent_and_kept_as_secret_as_a_key(vendor, tmp_path, echo, kind):
    vendor.answer(echo)
    with use_cassette(path := tmp_path / "cassette.yaml"):
        error = raised(vendor.connect(headers={"X-Gateway": f"Bearer {TOKEN}"}, retry=ONCE), kind)
    assert vendor.last.headers["x-gateway"] == f"Bearer {TOKEN}"
    assert TOKEN not in f"{error}{pickle.dumps(error)}{path.read_text()}"
    with use_cassette(path):
        raised(exarch.connect(MODEL, url=vendor.url, headers={"X-Gateway": "another"}, retry=ONCE), kind)


def test_a_slow_first_build_is_no_part_of_the_calls_time(provider, clock, monkeypatch):
    link, before = provider.backend.links[0], clock.now()
    build = link.build
    monkeypatch.setattr(link, "build", lambda *arguments: clock.skip(1000) or build(*arguments))
    assert provider.complete(HELLO).started_at.timestamp() > before + 999
