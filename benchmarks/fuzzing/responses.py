"""What a server sends: framings, replies on every wire, errors, and a Batch API's results."""

import json
from contextlib import suppress
from functools import cache
from itertools import chain

import exarch
from benchmarks.fuzzing.mutation import chosen, lines
from exarch._util.jsonio import decode_or_text
from exarch.batch.overnight.plain_results import PlainResults
from exarch.batch.overnight.routes.anthropic import AnthropicRoutes
from exarch.batch.overnight.routes.base import Status
from exarch.batch.overnight.routes.gemini import GeminiRoutes
from exarch.batch.overnight.routes.openai import OpenAiRoutes
from exarch.errors import RefusedError
from exarch.faults.fault import Fault
from exarch.faults.site import Site
from exarch.faults.verdict import verdict
from exarch.transport.base import HttpResponse, Transport
from exarch.transport.framing import framer_named
from exarch.wire.decoding.think_tags import ThinkTags
from tests.support import wires
from tests.support.clock import FastClock
from tests.support.clouds import converse

NOW = 1.8e9
SITE = Site("lab", "http://127.0.0.1/v1", "model")
HELLO = exarch.Request([{"role": "user", "content": "Hi"}])
SERVICES = ("deepseek", "openai", "anthropic", "gemini", "ollama", "bedrock")
LISTING = lines({"data": [{"id": "m"}], "models": [{"name": "models/m"}]})
ROUTES = {"openai": OpenAiRoutes, "anthropic": AnthropicRoutes, "gemini": GeminiRoutes}


class Canned(Transport):
    """Lists one model, and answers all else with `body`. Nothing is sent anywhere."""

    body = b""

    def send(self, request):
        if request.url.endswith("/api/ps"):  # by which Ollama is known
            return HttpResponse(200, {}, b'{"models": []}')
        return HttpResponse(200, {}, LISTING if request.method == "GET" and "/models" in request.url else Canned.body)


@cache
def connected(service):
    nowhere = dict.fromkeys(SERVICES[:-1], "http://fuzz.invalid/v1")
    bureau, once = exarch.Bureau.open(services=nowhere, transport=Canned(), clock=FastClock()), exarch.RetryPolicy(1, 1)
    where = {"url": "http://bedrock.invalid", "protocol": "bedrock"} if service == "bedrock" else {"account": service}
    return bureau.connect("m", key="sk-fuzzing-0123456789", retry=once, **where)


def framers(data, _):
    """Any bytes frame alike whole and in pieces."""
    name, data = chosen(data, ("sse", "aws-event-stream", "json-lines"))

    def framed(size):
        reader, events = framer_named(name)(), []
        try:
            for at in range(0, len(data), size):
                events += reader.feed(data[at : at + size])
            return events + reader.finish(), reader.stray
        except OSError:
            return events, "damaged"

    assert framed(len(data) + 1) == framed(1) == framed(3)


def tags(data, _):
    """Reasoning and answer do not depend on where the text is cut."""
    text = data.decode(errors="replace")[:250]

    def sorted_out(size):
        reader = ThinkTags()
        parts = [*(reader.split(text[at : at + size]) for at in range(0, len(text), size)), reader.finish()]
        return ["".join(side) for side in zip(*parts, strict=True)]

    assert sorted_out(len(text) + 1) == sorted_out(1) == sorted_out(5)


def check_reply(reply):
    assert type(reply.text) is type(reply.reasoning) is str
    assert not (reply.cut_short and reply.tool_calls)
    assert len({call.id for call in reply.tool_calls}) == len(reply.tool_calls)
    assert all(type(each.logprob) is float and each.logprob <= 0 for each in reply.logprobs or ())
    assert reply.usage.input >= reply.usage.cache_read + reply.usage.cache_write and reply.usage.known_cost >= 0
    json.dumps(reply.message), repr(reply)


def streams(data, _):
    """A stream gives a sound reply or a typed error. Bedrock's lines are put in valid frames first."""
    service, Canned.body = chosen(data, SERVICES)
    if service == "bedrock":
        events = (line.partition(b" ") for line in Canned.body.split(b"\n"))
        Canned.body = b"".join(converse.frame(kind[:99].decode("ascii", "ignore"), rest) for kind, _, rest in events)
    try:
        check_reply(connected(service).complete(HELLO, lambda delta: None))
    except RefusedError, exarch.ContextOverflowError:
        connected.cache_clear()  # or what it learned would decide the next input
    except exarch.ProviderError as error:
        str(error)


def overnight(data, _):
    """Each line of a batch's results is a sound reply or a typed error, and the shortcut reads it no differently."""
    service, Canned.body = chosen(data, ROUTES)
    link = connected(service).backend
    document = {"output_file_id": "f", "response": {"responsesFile": "files/f"}}
    routes = ROUTES[service](link, link.account.service.batch_api, exarch.Cancel())
    for line in chain.from_iterable(routes.result_lines(Status("b", "completed", NOW, document=document))):
        with suppress(exarch.TransientError):
            result = routes.read(line)
            for _, row_id, plain in PlainResults(routes, None).among([line])[0]:
                reply = link.whole_reply(result.body, 1)
                assert (row_id, plain.text, plain.usage) == (result.id, reply.text, reply.usage)
                assert (reply.stop_reason, reply.model) == (plain.stop_reason, plain.served_model)
            if result.is_error:
                str(link.error_from(result.status, result.body))
            elif result.body is not None:
                with suppress(exarch.ProviderError):
                    check_reply(link.whole_reply(result.body, 1))


def bodies(data, _):
    """So is one body that was not streamed."""
    service, data = chosen(data, SERVICES[:4])
    with suppress(exarch.ProviderError):
        check_reply(connected(service).backend.whole_reply(decode_or_text(data), 1))


def resets(data, _):
    """Header lines, a blank line and a body always get a verdict, and any reset is a real instant."""
    head, _, body = data.partition(b"\n\n")
    headers = dict(line.partition(": ")[::2] for line in head.decode("latin-1").split("\n"))
    for status in (429, 302, None):
        error = verdict(Fault.Response(status, headers, decode_or_text(body)), SITE, NOW)
        str(error).encode()
        if isinstance(error, RefusedError) and error.resets_at:
            assert 0 <= error.resets_at.timestamp() < NOW + 401 * 86400


_TURNS = [
    wires.Turn("<think>Hm</think> Blue sky", "So", [("add", {"a": 1})] * 2, call_ids=["a", "a"], cost=0.5),
    wires.Turn("Blue s", stop="length").with_logprobs(2),
]
_DETAILS = {
    "usage": {"prompt_tokens_details": {"cached_tokens": 4}, "cache_creation_input_tokens": 2, "cost_in_usd_ticks": 1},
    "more": {"iterations": [{"type": "message", "input_tokens": 1}], "phase": "commentary", "service_tier": "flex"},
    "hosts": {
        "content_filter_results": {"hate": {"filtered": True}},
        "reasoning_details": [{"type": "reasoning.text"}],
    },
    "sources": {"citations": [{"url": "u"}], "annotations": [{"url_citation": {}}], "error": {"code": 500}},
}
"""Values for the mutation to borrow."""
_OLLAMA = lines(
    {
        "model": "m",
        "message": {"thinking": "Hm", "content": "a", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]},
    },
    {"message": {}, "done": True, "done_reason": "stop", "prompt_eval_count": 3, "eval_count": 2},
)


def _numbered(*groups):
    return [bytes([number]) + seed for number, seeds in enumerate(groups) for seed in seeds]


def _converse_lines(turn):
    events = map(json.loads, framer_named("aws-event-stream")().feed(b"".join(converse.frames(turn))))
    return b"".join(kind.encode() + b" " + lines(payload) for event in events for kind, payload in event.items())


def _results(succeeded, protocol, *failed):
    return [lines(succeeded(wires.whole(protocol, turn)), *failed) for turn in _TURNS]


_ERROR = {"error": {"type": "invalid_request_error", "code": 400, "message": "No."}}
SEEDS = {
    framers: _numbered(
        [
            '\ufeff: ping\r\nevent: error\r\ndata: {"a":\r\ndata: 1}\r\n\r\n'.encode(),
            b"id: 1\nerror: x\n\ndata: [DONE]\n\n<p>",
        ],
        [converse.delta(0, text="a") + converse.exception("throttlingException", "Wait")],
        [_OLLAMA],
    ),
    tags: [b" <think>a < b</think>\n\nYes", b"<thought>Hm</thought>"],
    streams: _numbered(
        *(
            [b": " + lines(_DETAILS) + b"".join(wires.frames(each, turn)) for turn in _TURNS]
            for each in wires.PROTOCOLS
        ),
        [_OLLAMA, lines(_ERROR)],
        map(_converse_lines, _TURNS),
    ),
    bodies: _numbered(
        *(
            [lines(wires.whole(each, turn) | {"spare": _DETAILS}) for turn in _TURNS] + [lines(_ERROR)]
            for each in wires.PROTOCOLS
        )
    ),
    overnight: _numbered(
        _results(
            lambda body: {"custom_id": "0", "response": {"status_code": 200, "body": body, "request_id": "r"}},
            "openai-responses",
            {"custom_id": "1", "response": {"status_code": 400, "body": _ERROR}},
            {"custom_id": "2", "response": None, "error": {"code": "batch_expired"}},
        ),
        _results(
            lambda body: {"custom_id": "0", "result": {"type": "succeeded", "message": body}},
            "anthropic",
            {"custom_id": "1", "result": {"type": "errored", "error": _ERROR}},
        ),
        _results(lambda body: {"key": "0", "response": body}, "gemini", {"key": "1", **_ERROR}),
    ),
    resets: [
        seed.encode()
        for seed in [
            "retry-after: Mon, 04 Jan 2027 09:01:30 GMT\ndate: Mon, 04 Jan 2027 09:00:00 +0100\nlocation: http://a/\n\n",
            "x-ratelimit-remaining-tokens: 0\nx-ratelimit-reset-tokens: 2m7.5s\nx-ratelimit-limit-tokens: 9\n\n",
            'ratelimit: "a";r=0;t=30\nretry-after-ms: x\n\n'
            '{"error":{"code":429,"resets_at":1800000600,"retryDelay":"2s"}}',
            'a: b\n\n{"error":{"message":"Try again in 3 hours and 2 min.","metadata":{"raw":"{}","headers":{"a":1}}}}',
            "a: b\n\nYou will regain access on 2027-02-01 at 00:00 UTC. Limit 5, Requested 4",
            "a: b\n\nprompt is too long: 9,000 tokens > 8192 maximum",
        ]
    ],
}
