"""Kinds of failure, in many vendors' wordings. The numbers are invented, and the verdicts are model-labelled."""

import json
from datetime import UTC, datetime

import pytest

import exarch
from exarch import ApiError, ContextOverflowError, RefusedError, TransientError
from exarch.faults import phrases
from exarch.faults.complaint import Complaint
from exarch.wire.typed_errors import meaning_of
from tests.support.asking import ONCE, raised
from tests.support.clock import FastClock
from tests.support.vendor import KEY, Answer, failure
from tests.support.wires import frame

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def fail(vendor):
    def complete(answer, kind, protocol="openai"):
        vendor.answer(answer)
        return raised(vendor.connect(protocol, bureau=exarch.Bureau.open(clock=FastClock(NOW)), retry=ONCE), kind)

    return complete


OVERFLOWS = [
    ("maximum context length is 8,192 tokens. However, your messages resulted in 9,000 tokens.", 9000, 8192),
    ("The input (9000 tokens) is longer than the model's context length (8192 tokens).", 9000, 8192),
    ("Input length 9000 exceeds the maximum allowed input length of 8192 tokens.", 9000, 8192),
    ("Input length (9000 tokens) exceeds the maximum allowed length (8192 tokens).", 9000, 8192),
    ("Requested tokens (9000) exceed context window of 8192", 9000, 8192),
    ("request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it", 9000, 8192),
    ("prompt token count of 9000 exceeds the limit of 8192", 9000, 8192),
    ("Your request exceeded model token limit: 8192 (requested: 9000)", 9000, 8192),
    ("Prompt contains 9000 tokens, too large for model with 8192 maximum context length", 9000, 8192),
    ("Please reduce the length of the messages. Current length is 9000 while limit is 8192", 9000, 8192),
    ("The prompt is too long: 9000, model maximum context length: 8192", 9000, 8192),
    ("The decoder prompt (length 9000) is longer than the maximum model length of 8192.", 9000, 8192),
    ("Input prompt (9000 tokens) is too long and exceeds limit of 8192", 9000, 8192),
    ("number of input tokens (9000) has exceeded max_prompt_tokens (8192) limit", 9000, 8192),
    ("Input tokens exceed the configured limit of 8192 tokens. Your messages resulted in 9000 tokens.", 9000, 8192),
    ("the input token count is 9000 but model only supports up to 8192.", 9000, 8192),
    ("too many tokens: total number of tokens in the prompt cannot exceed 8192 - received 9000.", 9000, 8192),
    ("Input validation error: `inputs` must have less than 8192 tokens. Given: 9000", 9000, 8192),
    ("`inputs` tokens + `max_new_tokens` must be <= 8192. Given: 9000 `inputs` tokens", 9000, 8192),
    ("The input token count exceeds the maximum number of tokens allowed 8192.", None, 8192),
    ("Request body too large for acme model. Max size: 8192 tokens.", None, 8192),
    ("prompt too long; exceeded max context length by 808 tokens", None, None),
    ("tokens in request more than max tokens allowed", None, None),
    ("Total tokens of image and text exceed max message tokens.", None, None),
    ("invalid params, context window exceeds limit (2013)", None, None),
    ("Input is too long for requested model.", None, None),
    ("Context size has been exceeded.", None, None),
    ("The conversation does not fit in the context.", None, None),
    ("Prompt exceeds max length", None, None),
    ("Prompt 超长", None, None),
    ("超出最大上下文长度", None, None),
    ("The prompt is too large.", None, None),
    ("Prompt has 9000 tokens, but the context size is 8192 tokens", 9000, 8192),
    ("Cannot truncate prompt with n_keep (9000) >= n_ctx (8192)", 9000, 8192),
    ("Too many input tokens. Max input tokens: 8192, request input token count: 9000", 9000, 8192),
    ("The maximum context length of acme is 8192. Your request will take 9000 tokens.", 9000, 8192),
    (
        "Context length is 8192. It resulted in 9000 tokens (7000 in the messages, 2000 in the functions)",
        9000,
        8192,
    ),
    (
        "Context length is 8192. You requested 9500 tokens (8000 of text, 1000 of tools, 500 in the output)",
        9000,
        8192,
    ),
    ("The maximum context length is 128k tokens.", None, None),
    ("Range of input length should be [1, 8192]", None, 8192),
    ("too many tokens: size limit exceeded by 808 tokens. The limit for this model is 8192 tokens.", None, 8192),
    ("Please reduce the length of the messages or completion.", None, None),
    ("max_tokens must be at least 1, got -808.", None, None),
]


@pytest.mark.parametrize(("message", "sent", "limit"), OVERFLOWS)
def test_overflow(fail, message, sent, limit):
    error = fail(failure(400, message), ContextOverflowError)
    assert (error.sent, error.limit) == (sent, limit)


def test_each_of_our_wordings_is_needed_for_something_that_litellm_misses(provider):
    target = provider.backend.links[0].target
    complaints = [Complaint.read({"message": message}) for message, *_ in OVERFLOWS]
    missed = [each.text for each in complaints if meaning_of(target, exarch.Cancel(), each) != "overflow"]
    assert [phrase for phrase in phrases.OVERFLOW if not any(phrases.any_in(text, (phrase,)) for text in missed)] == []


TOO_LONG = "prompt is too long: 9000 tokens > 8192 maximum"


@pytest.mark.parametrize(
    "answer",
    [
        Answer(TOO_LONG.encode(), 413),
        Answer({"error": TOO_LONG}, 500),
        Answer({"error": "Bad Request", "detail": TOO_LONG}, 422),
        Answer({"detail": [{"msg": TOO_LONG}]}, 422),
        Answer({"errors": [{"message": TOO_LONG}]}),
        Answer({"base_resp": {"status_code": 2013, "status_msg": TOO_LONG}}),
        failure(502, "Provider error", metadata={"raw": json.dumps({"error": {"message": TOO_LONG}})}),
        Answer(frame({"error": {"message": TOO_LONG}})),
        Answer(f"event: error\ndata: {TOO_LONG}\n\n".encode()),
        Answer(f'error: {{"message": "{TOO_LONG}"}}\n\n'.encode()),
    ],
)
def test_overflow_in_any_envelope_under_any_status(fail, protocol, answer):
    assert fail(answer, ContextOverflowError, protocol).limit == 8192


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (429, "This would exceed the rate limit of 30,000 input tokens per minute. Reduce the prompt.", RefusedError),
        (429, "Number of request tokens has exceeded your per-minute rate limit.", RefusedError),
        (429, "Too many tokens, please wait before trying again.", RefusedError),
        (429, "Quota exceeded for metric: input token limit, limit: 250000", RefusedError),
        (413, "Request too large for acme on tokens per minute (TPM): Limit 6000, Requested 9000", ApiError),
        (413, "Request exceeds the maximum allowed number of bytes.", ApiError),
        (400, "max_tokens: 99000 > 64000, which is the maximum allowed number of output tokens", ApiError),
        (400, "Invalid request: max_tokens exceeds the limit of 4096", ApiError),
        (400, "The request asks for output tokens that exceed what the model gives", ApiError),
        (400, "Invalid 'tools[0].name': string too long.", ApiError),
        (400, "Image size exceeds the model limit of 5 MB", ApiError),
        (500, "context deadline exceeded", TransientError),
    ],
)
def test_what_only_sounds_like_overflow(fail, status, message, kind):
    fail(failure(status, message), kind)


@pytest.mark.parametrize(
    ("wait", "message", "headers", "fields"),
    [
        (0.25, "", {"retry-after-ms": "250", "retry-after": "1"}, {}),
        (1.5, "", {"retry-after": "1.5"}, {}),
        (90, "", {"retry-after": "Mon, 04 Jan 2027 09:01:30 GMT", "date": "Mon, 04 Jan 2027 09:00:00 GMT"}, {}),
        (127.5, "", {"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "2m7.5s"}, {}),
        (11, "", {"x-ratelimit-remaining-tokens-minute": "0", "x-ratelimit-reset-tokens-minute": "11.0"}, {}),
        (300, "", {"x-rate-limit-reset": str(int(NOW + 300))}, {}),
        (300, "", {"anthropic-ratelimit-unified-reset": str(int(NOW + 300))}, {}),
        (30, "", {"ratelimit": '"day";r=7;t=900, "api";r=0;t=30'}, {}),
        (None, "", {"x-ratelimit-remaining-tokens": "9", "x-ratelimit-reset-tokens": "5s"}, {}),
        (None, "", {"retry-after": "soon"}, {}),
        (None, "", {"retry-after": "-1"}, {}),
        (None, "", {"retry-after": "999999999"}, {}),
        (23, "", {}, {"details": [{"@type": "RetryInfo", "retryDelay": "23s"}]}),
        (20 * 3600, "", {}, {"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}, {"retryDelay": "2s"}]}),
        (3700, "", {}, {"details": [{"metadata": {"quotaResetDelay": "1h1m40s"}}]}),
        (23, json.dumps({"error": {"details": [{"retryDelay": "23s"}]}}), {}, {}),
        (12, "", {}, {"retryAfter": 12}),
        (0.5, "", {}, {"retry_after_ms": 500}),
        (600, "", {}, {"resets_at": NOW + 600}),
        (600, "", {}, {"metadata": {"headers": {"X-RateLimit-Reset": str(int(NOW + 600) * 1000)}}}),
        (190, "Please try again in 3m10s.", {}, {}),
        (99696, "Your quota will reset after 27h41m36s.", {}, {}),
        (183600, "Resets in 2 days and 3 hours.", {}, {}),
        (9420, "Try again in ~157 min.", {}, {}),
        (60, "Wait a minute, then try again.", {}, {}),
        (42, "İİİ Please wait 42 seconds before retrying.", {}, {}),
        (3600, "Limit resets at: 2027-01-04 13:00:00 UTC", {}, {}),
        (3600, "Try again at 2027-01-04T21:00:00+08:00", {}, {}),
        (None, "Your limit will reset at 2027-01-04 21:00:00", {}, {}),  # in a zone that it does not name
    ],
)
def test_resets(wait, message, headers, fields):
    from exarch.faults.verdict import Site, verdict

    fault = exarch.Fault.Response(429, headers, {"error": {"message": message, **fields}})
    error = verdict(fault, Site("lab", "http://127.0.0.1/v1"), NOW)
    assert (type(error), error.limit) == (RefusedError, "rate")
    assert (error.resets_at and error.resets_at.timestamp() - NOW) == pytest.approx(wait, abs=0.001)


@pytest.mark.parametrize(
    ("answer", "limit"),
    [
        (failure(429, type="usage_limit_reached"), "allowance"),
        (
            failure(429, "Your spend limit reached.", details={"error_code": "enforced_spend_limit_reached"}),
            "allowance",
        ),
        (failure(400, "You have reached your specified API usage limits."), "allowance"),
        (failure(403, "You've reached your usage limit for this billing cycle."), "allowance"),
        (failure(429, "Weekly/Monthly Limit Exhausted.", code="1310"), "allowance"),
        (failure(429, "You have exceeded the 5-hour usage quota."), "allowance"),
        (failure(429, "已达到 5 小时的使用上限。"), "allowance"),
        (failure(429, "Rate limit reached. Add a payment method or credits to raise it."), "rate"),
        (failure(429, "You exceeded your current quota, check your plan and billing details."), "rate"),
        (failure(402, metadata={"limit_source": "openrouter_in_flight_budget"}), "rate"),
        (failure(403, code="rate_limit_exceeded"), "rate"),
    ],
)
def test_the_scope_of_a_refusal(fail, answer, limit):
    assert fail(answer, RefusedError).limit == limit


@pytest.mark.parametrize(
    "answer",
    [
        failure(402),
        failure(429, code="project_spend_limit_exceeded"),
        failure(429, code="organization_usage_limit_exceeded"),
        failure(429, type="exceeded_current_quota_error"),
        failure(429, "Insufficient balance or no resource package. Please recharge.", code="1113"),
        failure(429, "余额不足或无可用资源包,请充值。"),
        failure(429, "Your prepayment credits are depleted."),
        failure(429, "Budget has been exceeded! Current cost: 11, Max budget: 10"),
        failure(429, "Quota exceeded for metric: requests, limit: 0, model: acme"),
        failure(403, "Key limit exceeded (total limit)."),
        failure(403, "Sorry, your account balance is insufficient"),
        failure(403, "Your new team doesn't have any credits yet."),
        failure(400, code="Arrearage"),
        failure(429, code="terminal_quota_exhausted"),
        failure(429, "Insufficient USD balance."),
        failure(500, "insufficient balance (1008)"),
        Answer(frame({"type": "error", "error": {"type": "server_error", "code": "insufficient_quota"}})),
    ],
)
def test_spent_credit_is_terminal(fail, answer):
    assert fail(answer, ApiError).blocker == "billing"


@pytest.mark.parametrize(
    ("event", "kind"),
    [
        ({"type": "error", "error": {"type": "rate_limit_error"}}, RefusedError),
        ({"type": "error", "error": {"type": "api_error"}}, TransientError),
        ({"type": "error", "status": 429, "error": {"message": "Slow down"}}, RefusedError),
        ({"type": "error", "code": "server_is_overloaded", "message": "Busy"}, TransientError),
        ({"error": {"type": "ThrottlingException"}}, RefusedError),
        ({"error": {"type": "InternalServerError"}}, TransientError),
        ({"error": {"type": "upstream_error", "code": "stream_read_error"}}, TransientError),
        ({"error": {"code": "503"}}, TransientError),
        ({"error": {"code": 400, "type": "server_error"}}, ApiError),
        ({"error": {"code": "never_heard_of", "message": "Overloaded, try again"}}, ApiError),
        ({"error": "Something"}, ApiError),
    ],
    ids=str,
)
def test_frames_inside_a_200(fail, protocol, event, kind):
    assert fail(Answer(frame(event)), kind, protocol).body == event


@pytest.mark.parametrize("answer", [failure(498, code="capacity_exceeded"), failure(503, code="billing_unavailable")])
def test_trouble_at_the_service_is_transient(fail, answer):
    fail(answer, TransientError)


def test_an_error_states_its_facts_and_its_remedy(fail, protocol):
    answer = failure(401, f"Bad key {KEY}\x1b[2J", {"x-request-id": "r1", "x-echo": KEY}, type="auth", code="bad_key")
    error = fail(answer, ApiError, protocol)
    assert error.summary.endswith(
        "model: test-model, status: 401, type: auth, code: bad_key, message: Bad key [redacted]\\x1b[2J"
    )
    assert str(error) == f"{error.summary}\n{error.remedy}"
    assert (error.status, error.headers["x-request-id"], error.body["error"]["code"]) == (401, "r1", "bad_key")
    assert KEY not in repr(vars(error))


def test_an_error_body_counts_even_if_its_connection_then_hangs(vendor, bureau):
    vendor.answer(Answer({"error": TOO_LONG}, 400, then="hang"))
    raised(vendor.connect(bureau=bureau, timeouts=exarch.Timeouts(read=0.3)), ContextOverflowError)
