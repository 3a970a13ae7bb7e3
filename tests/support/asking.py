"""Small requests, and what a provider makes of them."""

import json

import pytest

import exarch
from exarch import Request

USER = {"role": "user", "content": "Hi"}
HELLO = Request([USER])
ONCE = exarch.RetryPolicy(transient_attempts=1, rate_attempts=1)
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"], "additionalProperties": False}
ADD = {"type": "function", "function": {"name": "add", "description": "Adds.", "parameters": SCHEMA}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,SU1BR0U="}}
PDF = {"type": "file", "file": {"file_data": "data:application/pdf;base64,UERGUERG"}}


def call(call_id="call_1", arguments='{"a":1}', name="add"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def result(call_id="call_1", content="42"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def followed_up(reply):
    """The transcript after `reply`, which has been through JSON."""
    return [USER, json.loads(json.dumps(reply.message)), *([result(each.id) for each in reply.tool_calls] or [USER])]


def said(deltas):
    return "".join(delta.text for delta in deltas if isinstance(delta, exarch.Say))


def raised(provider, kind=exarch.ExarchError, request=HELLO, **options):
    with pytest.raises(exarch.ExarchError) as caught:
        provider.complete(request, **options)
    assert kind is exarch.ExarchError or type(caught.value) is kind, repr(caught.value)
    return caught.value
