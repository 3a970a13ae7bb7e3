"""`Fault.of`, on what litellm, requests and exarch really raise."""

import pickle

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

import exarch
from exarch import Fault, ProviderError
from exarch.faults.reset import buckets, duration, moment
from exarch.faults.verdict import Site, verdict
from tests.support.asking import ONCE, USER, raised
from tests.support.vendor import KEY, Answer, Vendor, failure, stall
from tests.support.wires import frame

ROUTES = ["openai/test-model", "openai/responses/test-model", "anthropic/test-model", "gemini/test-model"]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # litellm.completion's own


@pytest.fixture
def from_litellm(provider, vendor):
    import litellm  # only now, since connecting has loaded it without its downloads

    def fault(route, answer, stream=True, timeout=10):
        vendor.default = answer
        options = {"api_base": vendor.url, "api_key": KEY, "max_retries": 0, "timeout": timeout}
        with pytest.raises(Exception, match="litellm") as caught:
            list(litellm.completion(model=route, messages=[USER], stream=stream, **options))
        return Fault.of(caught.value)

    return fault


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("route", ROUTES)
def test_the_real_response_outranks_what_litellm_made_of_it(from_litellm, route, stream):
    for status, message in ((400, "rate limit"), (429, "Slow"), (500, "Oops"), (529, "Overloaded"), (401, KEY)):
        fault = from_litellm(route, failure(status, message, {"Retry-After": "7"}), stream)
        assert (fault.status, fault.headers["retry-after"]) == (status, "7")
        assert fault.body["error"]["message"] == message or status == 401
        assert KEY not in repr(fault)


@pytest.mark.parametrize("route", ROUTES)
def test_a_broken_connection_is_not_the_500_that_litellm_calls_it(from_litellm, route):
    assert from_litellm(route, stall("So far", "reset")).kind == "broken"
    assert from_litellm(route, Answer(then="silence"), timeout=0.1).kind == "timeout"


@pytest.mark.parametrize("route", ROUTES)
def test_a_200_that_is_not_json_is_terminal(from_litellm, route):
    page = Answer(b"<html></html>", headers={"content-type": "text/html"})
    assert isinstance(from_litellm(route, page, stream=False), Fault.Terminal)


@pytest.mark.parametrize("route", ["openai/test-model", "deepseek/test-model", "anthropic/test-model"])
def test_an_error_frame_gets_no_invented_status(from_litellm, route):
    fault = from_litellm(route, Answer(frame({"type": "error", "error": {"type": "odd", "message": "Odd"}})))
    assert fault.status is None
    assert "Odd" in str(fault.body)


def test_a_fallback_is_not_blamed_for_the_failure_before_it(from_litellm, vendor):
    vendor.answer(failure(418))
    try:
        requests.post(vendor.url, timeout=10).raise_for_status()
    except requests.HTTPError as first:
        assert Fault.of(first).status == 418
        assert from_litellm(ROUTES[0], failure(429)).status == 429
        assert from_litellm(ROUTES[0], stall("So far", "reset")).kind == "broken"
        vendor.answer(stall("So far", "reset"))
        raised(vendor.connect(bureau=exarch.Bureau.open(), retry=ONCE), exarch.TransientError)


def test_a_programs_own_wrapper_is_seen_through():
    with Vendor() as vendor:
        pass
    with pytest.raises(RuntimeError) as caught:
        try:
            requests.get(vendor.url, timeout=10)
        except OSError:
            raise RuntimeError("mine")  # noqa: B904
    assert Fault.of(caught.value).kind == "refused"


def test_exarchs_own_errors_give_their_fault_back(vendor, bureau):
    provider = vendor.answer(failure(503), stall("So far")).connect(bureau=bureau, retry=ONCE)
    answered, broken = (pickle.loads(pickle.dumps(raised(provider))) for _ in range(2))
    assert (Fault.of(answered).status, Fault.of(broken).kind) == (503, "broken")


def test_no_verdict_comes_from_an_exceptions_text():
    assert Fault.of(Exception("429 rate limit: connection timed out")) == Fault.Terminal("Exception")


def test_hostile_exceptions_end_the_walk():
    class Hostile(Exception):
        def __getattribute__(self, name):
            raise RuntimeError(name)

    first, second = ValueError(), KeyError()
    first.__cause__, second.__cause__ = second, first
    assert [Fault.of(error) for error in (Hostile(), first)] == [
        Fault.Terminal("Hostile"),
        Fault.Terminal("ValueError"),
    ]


FIELDS = "error message code type status raw detail headers response retryDelay resets_at retry_after_ms n_ctx"
NAMES = st.sampled_from(FIELDS.split())
WORDS = st.sampled_from(
    ["try again in ", "resets at ", "9999-12-31 23:59", " utc", "1e400", "9" * 400, "s", "İ", "٣", "{"]
)
TEXT = st.lists(WORDS | st.text(max_size=4), max_size=5).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=8,
)
HEADER_NAMES = "retry-after retry-after-ms date location ratelimit x-ratelimit-remaining x-ratelimit-reset"
HEADERS = st.dictionaries(st.sampled_from(HEADER_NAMES.split()), TEXT | st.sampled_from(["0", "http://["]))
ATTRIBUTES = st.sampled_from(["status_code", "response", "headers", "body", "message", "reason", "original_exception"])


@given(st.sampled_from([Exception, OSError, requests.HTTPError]), st.dictionaries(ATTRIBUTES, JSON | st.just(429)))
def test_the_walk_never_raises(kind, attributes):
    error = kind()
    vars(error).update(attributes)
    assert isinstance(Fault.of(error), Fault.Response | Fault.Transport | Fault.Terminal)


@given(st.sampled_from([None, 302, 400, 429, 503]), HEADERS, JSON)
def test_any_response_gets_a_verdict(status, headers, body):
    error = verdict(Fault.Response(status, headers, body), Site("lab", "http://127.0.0.1/v1"), 1.8e9)
    assert isinstance(error, ProviderError)
    assert error.remedy


@given(TEXT, HEADERS)
def test_the_reset_parsers_never_raise(text, headers):
    assert (duration(text) or 0) >= 0
    assert 0 < (moment(text, 1.8e9) or 1) < 1.9e9
    assert all(bucket.remaining >= 0 for bucket in buckets(headers, 1.8e9))
