"""What decides a verdict, and what must not. The verdicts are model-labelled."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exarch
from exarch import ApiError, ContextOverflowError, RefusedError, Request, TransientError
from exarch.faults.site import Site
from exarch.faults.verdict import verdict
from tests.support.asking import ONCE, raised
from tests.support.command import python
from tests.support.vendor import Answer, failure
from tests.support.wires import frame

SITE = Site("lab", "http://127.0.0.1/v1")
LOADED = [
    "Your credit balance is too low",
    "my account is overdue",
    "the prompt is too long",
    "weekly usage limit reached",
    "incorrect API key",
    "This model's maximum context length is 4096 tokens",
    "request was rejected as a result of the safety system",
    "余额不足",
]
ECHOES = [
    "Invalid value '{}' in messages[0].",
    'Could not parse "{}"',
    "Unsupported content: {}",
    "Bad input: {}. Try something else.",
    "Validation failed [input_value={}]",
    "The text {} is not allowed here",
    "{} is not a valid value",
]


def asking(text):
    return Request([{"role": "user", "content": text}])


@pytest.mark.parametrize("echo", ECHOES)
def test_a_prompt_that_comes_back_decides_nothing(vendor, provider, echo):
    for prompt in LOADED:
        vendor.answer(failure(400, echo.format(prompt)))
        error = raised(provider, ApiError, asking(prompt))
        assert (error.blocker, error.filtered, provider.held_until()) == (None, False, None)
        assert prompt in error.summary


@given(
    st.sampled_from(LOADED), st.sampled_from(ECHOES[:5]), st.text("ab \n", max_size=20), st.text("ab \n", max_size=20)
)
def test_nor_does_a_quoted_part_of_one(phrase, echo, before, after):
    sent = json.dumps({"messages": [{"role": "user", "content": f"Dear sir, {before} {phrase} {after} yours"}]})
    fault = exarch.Fault.Response(400, {}, {"error": {"message": echo.format(phrase)}})
    error = verdict(fault, SITE, 0, sent.encode())
    assert (type(error), error.blocker) == (ApiError, None)


@pytest.mark.parametrize(
    "body",
    [
        {"detail": [{"msg": "Extra inputs", "input": {"type": "billing", "message": "insufficient balance"}}]},
        {"error": {"message": 'Cannot read {"code": "insufficient_quota"}'}},
    ],
)
def test_nor_does_its_json(vendor, provider, body):
    vendor.answer(Answer(body, 422))
    assert raised(provider, ApiError, asking('Explain {"code": "insufficient_quota"}')).blocker is None


@given(st.text("ab '\"`:=({[]}).\\n余", max_size=60), st.text("ab '\":\\n余", max_size=30) | st.binary(max_size=20))
def test_any_message_about_any_request_gets_a_verdict(message, sent):
    sent = sent if isinstance(sent, bytes) else json.dumps({"input": sent}).encode()
    assert type(verdict(exarch.Fault.Response(400, {}, {"message": message}), SITE, 0, sent)) is ApiError


def test_nor_does_it_name_a_wait(vendor, bureau):
    vendor.answer(failure(429, "Too busy for 'try again in 3 hours'"))
    provider = vendor.connect(bureau=bureau, retry=ONCE)
    assert raised(provider, RefusedError, asking("Translate: try again in 3 hours")).resets_at is None


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("prompt is too long: 9000 tokens > 8192 maximum", ContextOverflowError),
        ("Your credit balance is too low to access the API. Please go to Plans & Billing.", ApiError),
    ],
)
def test_the_vendors_own_words_count_though_the_prompt_asks_about_them(vendor, provider, message, kind):
    vendor.answer(failure(400, message))
    error = raised(provider, kind, asking(f"What does this mean? {message}"))
    assert kind is ContextOverflowError or error.blocker == "billing"


def test_a_call_inside_except_has_its_own_error(vendor, bureau, protocol):
    vendor.models.append({"id": "first"})
    first = vendor.connect(bureau=bureau, model="first")
    second = vendor.connect(protocol, bureau=bureau, retry=ONCE)
    vendor.answer(failure(429, headers={"retry-after": "3600"}), failure(400), Answer(then="reset"))
    try:
        first.ask("Hi")
    except RefusedError:
        errors = [raised(second, ApiError), raised(second, TransientError)]
    assert ([error.status for error in errors], second.held_until()) == ([400, None], None)
    assert [type(exarch.Fault.of(error)).__name__ for error in errors] == ["Response", "Transport"]


@pytest.mark.parametrize(
    ("protocol", "message", "verdict"),
    [
        ("openai", "`inputs` tokens + `max_new_tokens` must be <= 8192.", "overflow"),
        ("openai", "Current length is 9000 while limit is 8192", "overflow"),
        ("anthropic", "prompt: length 9000 is over", "overflow"),
        ("openai", "Your request was rejected as a result of the safety system.", "filtered"),
        ("anthropic", "Output blocked by content filtering policy", "filtered"),
        ("gemini", "API key not valid. Please pass a valid API key.", "credentials"),
    ],
)
def test_litellm_knows_wordings_that_we_do_not(vendor, bureau, protocol, message, verdict):
    def told(error):
        return "overflow" if type(error) is ContextOverflowError else "filtered" if error.filtered else error.blocker

    vendor.answer(failure(400, message))
    error = raised(vendor.connect(protocol, bureau=bureau))
    assert told(error) == verdict
    assert told(exarch.faults.verdict.verdict(exarch.Fault.of(error), SITE, 0)) is None


@pytest.mark.parametrize(
    "message",
    [
        "A rate limit cannot be set on this request.",
        "Request timed out is no valid stop sequence",
        "Invalid 'tools[0].name': string too long. Expected a string with maximum length 64, but got 70.",
    ],
)
def test_litellms_guesses_do_not_outrank_the_status(vendor, any_provider, message):
    vendor.answer(failure(400, message))
    assert raised(any_provider, ApiError).blocker is None


def test_a_failure_that_its_status_decides_loads_no_litellm(vendor):
    script = """
import sys, exarch
for _ in range(int(sys.argv[2])):
    try:
        exarch.ask("Hi", model="test-model", url=sys.argv[1], retry=exarch.RetryPolicy(1, 1))
    except exarch.ProviderError as error:
        print(error.status)
print("litellm" in sys.modules)
"""
    python(script, vendor.url, 1)
    statuses = [401, 402, 403, 404, 408, 500, 529, 429]
    vendor.answer(*map(failure, statuses))
    assert python(script, vendor.url, len(statuses)).stdout.split() == [*map(str, statuses), "False"]


def test_a_blocked_prompt_is_filtered(vendor, provider):
    vendor.answer(failure(400, code="content_filter", innererror={"code": "ResponsibleAIPolicyViolation"}))
    error = raised(provider, ApiError)
    assert (error.filtered, error.blocker) == (True, None)
    assert (error.reply.stop_reason, error.reply.cut_short.kind) == ("refusal", "filtered")


@pytest.mark.parametrize(
    ("status", "name", "message", "kind", "detail"),
    [
        (429, "Throttling", "Too many tokens, please wait before trying again.", RefusedError, "rate"),
        (429, "Throttling", "Too many tokens per day, please wait before trying again.", RefusedError, "allowance"),
        (400, "ServiceQuotaExceeded", "Your request exceeds the service quota.", RefusedError, "rate"),
        (429, "ModelNotReady", "The model is not ready.", TransientError, None),
        (408, "ModelTimeout", "It took too long.", TransientError, None),
        (424, "ModelStreamError", "An error occurred.", TransientError, None),
        (500, "InternalServer", "An error occurred.", TransientError, None),
        (503, "ServiceUnavailable", "An error occurred.", TransientError, None),
        (400, "Validation", "Input is too long for requested model.", ContextOverflowError, None),
        (400, "Validation", "toolUseId: expected maxLength: 64, actual: 70", ApiError, None),
        (400, "Validation", "The provided model identifier is invalid.", ApiError, "model"),
        (403, "AccessDenied", "No identity-based policy allows this action.", ApiError, "credentials"),
    ],
)
@pytest.mark.parametrize("in_stream", [False, True])
def test_awss_classes(vendor, bureau, status, name, message, kind, detail, in_stream):
    thrown = {"error": {"code": f"{name[0].lower()}{name[1:]}Exception", "message": message}}
    headers = {"x-amzn-errortype": f"{name}Exception:http://internal.example/", "x-amzn-requestid": "r-1"}
    vendor.answer(Answer(frame(thrown)) if in_stream else Answer({"Message": message}, status, headers))
    error = raised(vendor.connect(bureau=bureau, retry=ONCE), kind)
    assert getattr(error, "blocker", getattr(error, "limit", None)) == detail
    assert message in error.summary
    assert error.request_id == (None if in_stream else "r-1")


def test_an_overflow_is_recognised_in_a_request_of_any_length(vendor, provider):
    vendor.answer(failure(400, "Sorry. " * 100 + "The prompt is too long: 900000 tokens > 8192 maximum"))
    assert raised(provider, ContextOverflowError, asking("a long text " * 300_000)).limit == 8192
