"""A server that refuses a field which exarch added by itself is asked again without it, once."""

import pytest

from exarch import ApiError, Request
from tests.support.asking import HELLO, ONCE, USER, raised
from tests.support.vendor import Answer


def refusing(vendor, field, body, status=400):
    vendor.default = lambda request: Answer(body, status) if f'"{field}"' in request.text else "Fine."


def error(message, param=None):
    return {"error": {"message": message, "param": param}}


@pytest.mark.parametrize(
    ("wire", "field", "body", "status"),
    [
        ("openai", "stream_options", {"detail": [{"loc": ["body", "stream_options"], "msg": "Not permitted"}]}, 422),
        ("openai", "stream_options", error("Unrecognized request argument supplied: stream_options"), 400),
        (
            "openai-responses",
            "summary",
            error("Get verified to generate reasoning summaries.", "reasoning.summary"),
            400,
        ),
        ("openai-responses", "prompt_cache_key", error("Unknown parameter: 'prompt_cache_key'."), 400),
        ("openai-responses", "include", error("Encrypted content is not supported with this model.", "include"), 400),
        ("openai-responses", "store", error("Unknown field 'store'"), 400),
        (
            "anthropic",
            "cache_control",
            error("messages.0.content.0.cache_control: Extra inputs are not permitted"),
            400,
        ),
    ],
)
def test_it_is_left_out_from_then_on(vendor, bureau, wire, field, body, status):
    refusing(vendor, field, body, status)
    deltas = []
    reply = vendor.connect(wire, bureau=bureau, effort="low", retry=ONCE).complete(HELLO, deltas.append)
    assert (reply.text, reply.usage.unreported, len(vendor.posts)) == ("Fine.", 0, 2)
    assert all(hasattr(delta, "text") for delta in deltas)
    assert vendor.connect(wire, bureau=bureau, effort="high").complete(HELLO).text == "Fine."
    assert len(vendor.posts) == 3


def test_a_field_that_the_caller_asked_for_is_not_dropped(provider, vendor):
    refusing(vendor, "stream_options", error("stream_options is not supported"))
    raised(provider, ApiError, Request([USER], options={"stream_options": {"include_obfuscation": False}}))
    assert len(vendor.posts) == 1


def test_a_complaint_that_quotes_the_request_drops_nothing(provider, vendor):
    vendor.answer(lambda request: Answer({"detail": [{"msg": "Field required", "input": request.body}]}, 422))
    raised(provider, ApiError)
    provider.complete(HELLO)
    assert [("stream_options" in request.body) for request in vendor.posts] == [True, True]


def test_the_requests_own_words_drop_nothing(provider, vendor):
    vendor.answer(Answer(error("This was flagged: what does stream_options do?"), 400))
    raised(provider, ApiError, Request([{"role": "user", "content": "what does stream_options do?"}]))
    assert len(vendor.posts) == 1
