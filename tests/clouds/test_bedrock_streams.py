import contextlib

import pytest
from botocore.session import Session
from hypothesis import given
from hypothesis import strategies as st

import exarch
from exarch.transport.event_stream import EventStreamFramer
from tests.support.clouds.bedrock import error
from tests.support.clouds.converse import delta, ending, exception, frame, frames, message, start
from tests.support.vendor import KEY, Answer
from tests.support.wires import Turn

NOVA = "us.amazon.nova-pro-v1:0"
HELLO = exarch.Request([{"role": "user", "content": "Hello"}])
WHOLE = b"".join(frames(Turn("Ça va 😀", "Hmm.", [("look", {"a": 1})])))
SERVICE = Session().get_service_model("bedrock-runtime")


@pytest.fixture
def provider(bedrock, bureau):
    return bureau.connect(NOVA, account="bedrock", retry=exarch.RetryPolicy(transient_attempts=2, rate_attempts=2))


@pytest.fixture
def read(provider, bedrock):
    def read(*chunks):
        bedrock.answer(Answer(list(chunks)))
        return provider.complete(HELLO)

    return read


def framed(*chunks):
    framer = EventStreamFramer()
    return [event for chunk in chunks for event in framer.feed(chunk)] + framer.finish()


@given(st.lists(st.integers(1, len(WHOLE) - 1), unique=True).map(sorted))
def test_frames_may_be_split_anywhere(cuts):
    assert framed(*(WHOLE[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))) == framed(WHOLE)


@given(st.integers(0, len(WHOLE) - 1), st.integers(1, 255))
def test_a_changed_byte_never_changes_an_event(place, change):
    framer, events = EventStreamFramer(), []
    with contextlib.suppress(ConnectionError):
        events = framer.feed(WHOLE[:place] + bytes([WHOLE[place] ^ change]) + WHOLE[place + 1 :])
    assert len(events) < len(framed(WHOLE))
    assert events == framed(WHOLE)[: len(events)]


def test_a_url_that_speaks_converse(bedrock):
    provider = exarch.connect(NOVA, url=bedrock.origin, protocol="bedrock", key=KEY)
    reply = provider.ask("Hello")
    assert (reply.text, reply.usage.cost) == ("Hello there.", None)


@pytest.mark.parametrize("reason", [*SERVICE.shape_for("StopReason").enum, "something_new"])
def test_only_a_real_ending_is_whole(read, reason):
    reply = read(delta(0, text="Hi"), *ending(reason))
    expected = {
        **dict.fromkeys(("end_turn", "stop_sequence"), "end"),
        **dict.fromkeys(("max_tokens", "model_context_window_exceeded"), "length"),
        **dict.fromkeys(("content_filtered", "guardrail_intervened"), "refusal"),
    }
    assert (reply.text, reply.stop_reason) == ("Hi", expected.get(reason, "other"))
    assert (reply.cut_short is None) == (reply.stop_reason == "end")


def test_every_kind_of_block_and_delta(read, caplog):
    caplog.set_level("DEBUG", "exarch")
    changes = {
        "text": (0, "Rain."),
        "citation": (0, {"title": "Met", "location": {"web": {"url": "https://met.example"}}}),
        "reasoningContent": (1, {"text": "Hmm."}),
        "toolUse": (2, {"input": '{"query": "weather"}'}),
        "toolResult": (3, [{"text": "Rain"}]),
        "image": (4, {"source": {"bytes": "AAEC"}}),
    }
    starts = {
        "toolUse": (2, {"toolUseId": "a", "name": "nova_grounding", "type": "server_tool_use"}),
        "toolResult": (3, {"toolUseId": "a", "status": "success"}),
        "image": (4, {"format": "png"}),
    }
    assert changes.keys() == SERVICE.shape_for("ContentBlockDelta").members.keys()
    assert starts.keys() == SERVICE.shape_for("ContentBlockStart").members.keys()
    reply = read(
        *(start(index, **{kind: value}) for kind, (index, value) in starts.items()),
        *(delta(index, **{kind: value}) for kind, (index, value) in changes.items()),
        *ending(),
    )
    assert (reply.text, reply.reasoning, reply.tool_calls, reply.stop_reason) == ("Rain.", "Hmm.", [], "end")
    assert [(each.url, each.title) for each in reply.citations] == [("https://met.example", "Met")]
    assert {"image": {"source": {"bytes": "AAEC"}, "format": "png"}} in reply.message["native"]["blocks"]
    assert reply.usage.cost is None
    assert "unknown" not in caplog.text


def test_an_unknown_event_is_passed_over(read):
    assert read(frame("novelty", {}), delta(0, novelty={}), delta(0, text="Hi"), *ending()).text == "Hi"


def test_blocks_that_share_an_index(read):
    calls = [(start(0, toolUse={"toolUseId": name, "name": name}), delta(0, toolUse={"input": ""})) for name in "ab"]
    reply = read(delta(0, text="Hi"), *calls[0], *calls[1], *ending("tool_use"))
    assert (reply.text, [(call.name, call.arguments) for call in reply.tool_calls]) == ("Hi", [("a", {}), ("b", {})])


def test_the_input_includes_the_cache(read):
    counts = {"cacheReadInputTokens": 1000, "cacheWriteInputTokens": 100, "cacheReadInputTokenCount": 1000}
    usage = read(
        delta(0, text="Hi"), *ending(counts=counts | {"cacheDetails": [{"ttl": "5m", "inputTokens": 100}]})
    ).usage
    assert (usage.input, usage.cache_read, usage.cache_write) == (1110, 1000, 100)
    assert usage.cost == pytest.approx((10 * 0.8 + 1000 * 0.2 + 5 * 3.2) / 1e6)


@pytest.mark.parametrize(
    ("metadata", "cost"),
    [
        ({"serviceTier": {"type": "flex"}}, pytest.approx((10 * 0.4 + 5 * 1.6) / 1e6)),
        ({"serviceTier": {"type": "reserved"}}, None),
        ({"performanceConfig": {"latency": "optimized"}}, None),
        ({"counts": {"cacheWriteInputTokens": 9, "cacheDetails": [{"ttl": "1h", "inputTokens": 9}]}}, None),
        ({"usage": None}, None),
    ],
)
def test_other_rates_are_never_billed_as_the_usual(read, metadata, cost):
    assert read(delta(0, text="Hi"), *ending(**metadata)).usage.cost == cost


def test_a_prompt_router_is_priced_by_the_model_that_served(bedrock, bureau):
    served = f"arn:aws:bedrock:us-east-1:123456789012:inference-profile/{NOVA}"
    bedrock.answer(Answer([delta(0, text="Hi"), *ending(trace={"promptRouter": {"invokedModelId": served}})]))
    router = "arn:aws:bedrock:us-east-1:123456789012:default-prompt-router/amazon.nova:1"
    reply = bureau.connect(router, account="bedrock").ask("Hello")
    assert (reply.model, reply.usage.cost) == (served, pytest.approx(24e-6))


@pytest.mark.parametrize(
    ("last", "kind"),
    [
        (exception("throttlingException", "Too many tokens, please wait before trying again."), exarch.RefusedError),
        (exception("modelStreamErrorException", "The model failed."), exarch.TransientError),
        (exception("internalServerException", "It failed."), exarch.TransientError),
        (exception("serviceUnavailableException", "Not now."), exarch.TransientError),
        (exception("validationException", "Input is too long for requested model."), exarch.ContextOverflowError),
        (exception("validationException", "Output blocked."), exarch.ApiError),
        (message({":message-type": "error", ":error-code": "InternalError"}, b""), exarch.TransientError),
        (ending()[0][:-3], exarch.TransientError),
        (ending()[0][:-1] + b"?" + ending()[1], exarch.TransientError),
        (b"", exarch.TransientError),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_failure_in_mid_stream_keeps_the_text(provider, bedrock, last, kind):
    bedrock.default = Answer(delta(0, text="Once") + last)
    with pytest.raises(kind) as raised:
        provider.complete(HELLO)
    assert (raised.value.reply.text, len(bedrock.posts)) == ("Once", 2 if kind.retryable else 1)


def test_a_throttle_is_waited_out_and_a_daily_one_is_not(provider, bedrock):
    bedrock.answer(error(429, "ThrottlingException", "Too many tokens, please wait before trying again."))
    assert provider.ask("Hello").text == "Hello there."
    bedrock.default = error(429, "ThrottlingException", "Too many tokens per day, please wait before trying again.")
    with pytest.raises(exarch.RefusedError):
        provider.ask("Hello")
    assert len(bedrock.posts) == 3


def test_a_page_is_not_a_reply(provider, bedrock):
    bedrock.answer(Answer(b"<html>Sign in to the network</html>"))
    with pytest.raises(exarch.ApiError, match="not a reply"):
        provider.ask("Hello")
