"""Usage reports, as vendors and gateways write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exarch import Bureau
from exarch.wire import loader
from tests.support.asking import HELLO
from tests.support.vendor import KEY, Answer
from tests.support.wires import Turn, frame, whole

COUNT = st.integers(1, 10**6)
OPTIONAL = st.one_of(st.just(0), COUNT)


@pytest.fixture
def tally(read_whole):
    def count(protocol, usage, **beside):
        name = "usageMetadata" if protocol == "gemini" else "usage"
        return read_whole(protocol, whole(protocol, Turn("a")) | {name: usage} | beside).tally()

    return count


def four(tally):
    return tally.input, tally.output, tally.cache_read, tally.cache_write


def litellms(protocol, usage):
    loader.load()
    import litellm
    from litellm.responses.utils import ResponseAPILoggingUtils

    counted = {
        "openai": lambda: litellm.Usage(**usage),
        "openai-responses": lambda: ResponseAPILoggingUtils.transform_response_api_usage_to_chat_usage(usage),
        "anthropic": lambda: litellm.AnthropicConfig().calculate_usage(usage, None),
        "gemini": lambda: litellm.VertexGeminiConfig._calculate_usage({"usageMetadata": usage}),
    }[protocol]()
    cached = vars(counted.prompt_tokens_details)
    return (
        counted.prompt_tokens,
        counted.completion_tokens,
        cached["cached_tokens"] or 0,
        cached.get("cache_creation_tokens") or 0,
    )


@given(plain=COUNT, read=OPTIONAL, written=OPTIONAL, text=COUNT, thought=OPTIONAL, results=OPTIONAL)
def test_the_vendors_own_reports_are_counted_as_litellm_counts_them(
    tally, plain, read, written, text, thought, results
):
    prompt, output = plain + read + written, text + thought
    cached = {"cached_tokens": read, "cache_write_tokens": written}
    anthropics = {
        "input_tokens": plain,
        "output_tokens": output,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
    }
    reports = [
        (
            "openai",
            {
                "prompt_tokens": prompt,
                "completion_tokens": output,
                "total_tokens": prompt + output,
                "prompt_tokens_details": cached,
                "completion_tokens_details": {"reasoning_tokens": thought},
            },
        ),
        ("openai", {"prompt_tokens": prompt, "completion_tokens": output, "prompt_cache_hit_tokens": read}),
        (
            "openai-responses",
            {
                "input_tokens": prompt,
                "output_tokens": output,
                "total_tokens": prompt + output,
                "input_tokens_details": cached,
            },
        ),
        ("anthropic", anthropics),
        ("anthropic", anthropics | {"iterations": [anthropics | {"type": kind} for kind in ("compaction", "message")]}),
        (
            "gemini",
            {
                "promptTokenCount": prompt,
                "cachedContentTokenCount": read,
                "candidatesTokenCount": text,
                "thoughtsTokenCount": thought,
                "toolUsePromptTokenCount": results,
                "totalTokenCount": prompt + output + results,
            },
        ),
        (
            "gemini",
            {
                "promptTokenCount": prompt,
                "candidatesTokenCount": output,
                "thoughtsTokenCount": thought,
                "totalTokenCount": prompt + output,
            },
        ),
    ]
    for protocol, usage in reports:
        counted = tally(protocol, usage)
        assert (four(counted), counted.not_understood, counted.tier) == (litellms(protocol, usage), (), None)


def report(protocol, prompt, output, total=None, given=None, made=None, **more):
    names = ("prompt_tokens", "completion_tokens") if protocol == "openai" else ("input_tokens", "output_tokens")
    details = {f"{names[0]}_details": given, f"{names[1]}_details": made}
    return {names[0]: prompt, names[1]: output, "total_tokens": total, **details, **more}


openais_wires = pytest.mark.parametrize("protocol", ["openai", "openai-responses"])


@openais_wires
@pytest.mark.parametrize(
    ("counts", "more", "expected"),
    [
        ((30, 4, 34, {"cached_tokens": 700}), {}, (730, 4, 700, 0)),
        ((30, 4, 734, {"cached_tokens": 700}), {}, (730, 4, 700, 0)),
        ((900, 4, 1604), {"cache_read_input_tokens": 700}, (1600, 4, 700, 0)),
        ((30, 4, 34), {"cache_creation_input_tokens": 700}, (730, 4, 0, 700)),
        ((900, 4, 1204), {"cache_read_input_tokens": 700, "cache_creation_input_tokens": 300}, (1200, 4, 700, 300)),
        ((30, 4, 94, None, {"reasoning_tokens": 60}), {}, (30, 64, 0, 0)),
        ((30, 4, 34, None, {"reasoning_tokens": 60}), {}, (30, 64, 0, 0)),
        ((30, 4, 94), {}, (30, 64, 0, 0)),
        ((90, 4, 154, {"cached_tokens": 60}, {"reasoning_tokens": 60}), {}, (90, 64, 60, 0)),
        ((30, 4, 794, {"cached_tokens": 700}, {"reasoning_tokens": 60}), {}, (730, 64, 700, 0)),
        ((30, 90, 120), {"reasoning_tokens": 60}, (30, 90, 0, 0)),
        ((30, 90, 120), {"reasoning_tokens": 60, "num_search_queries": 2}, (30, 150, 0, 0)),
    ],
)
def test_what_a_gateway_leaves_out_is_put_back(tally, protocol, counts, more, expected):
    assert four(tally(protocol, report(protocol, *counts, **more))) == expected


@openais_wires
@pytest.mark.parametrize(
    ("more", "understood"),
    [
        ({"given": {"cache_write_tokens": 9, "cache_write_tokens_details": {"ttl_12h_tokens": 9}}}, False),
        (
            {
                "given": {
                    "cache_write_tokens": 9,
                    "cache_write_tokens_details": {"ttl_12h_tokens": 0, "ttl_30m_tokens": 9},
                }
            },
            True,
        ),
        ({"given": {"cached_tokens": 9, "cache_type": "ephemeral"}}, False),
        ({"given": {"audio_tokens": 9}}, False),
        ({"made": {"image_tokens": 3}}, False),
        ({"cost_in_usd_ticks": 0}, False),
        ({"hologram_tokens": 1}, False),
        ({"hologram_tokens": 0, "novel": {"inner": 0, "other": None}}, True),
        ({"queue_time": 0.2, "completion_tokens_per_sec": 90.5, "latency_checkpoint": {"engine_ms": 4}}, True),
    ],
)
def test_a_detail_that_may_have_its_own_rate_is_not_understood(tally, protocol, more, understood):
    counted = tally(protocol, report(protocol, 30, 4, **more))
    assert (not counted.not_understood, counted.stated_cost) == (understood, None)


ANTHROPIC = {"input_tokens": 30, "output_tokens": 4}
GEMINI = {"promptTokenCount": 30, "candidatesTokenCount": 4}


@pytest.mark.parametrize(
    ("protocol", "usage", "name"),
    [
        (
            "anthropic",
            ANTHROPIC | {"cache_creation": {"ephemeral_1h_input_tokens": 9}},
            "cache_creation.ephemeral_1h_input_tokens",
        ),
        ("anthropic", ANTHROPIC | {"inference_geo": "us"}, "inference_geo"),
        (
            "anthropic",
            ANTHROPIC | {"server_tool_use": {"code_execution_requests": 1}},
            "server_tool_use.code_execution_requests",
        ),
        ("anthropic", ANTHROPIC | {"iterations": [ANTHROPIC | {"type": "fallback_message"}]}, "iterations"),
        (
            "gemini",
            GEMINI | {"promptTokensDetails": [{"modality": "AUDIO", "tokenCount": 9}]},
            "promptTokensDetails.AUDIO",
        ),
        (
            "gemini",
            GEMINI | {"candidatesTokensDetails": [{"modality": "IMAGE", "tokenCount": 2}]},
            "candidatesTokensDetails.IMAGE",
        ),
        ("gemini", GEMINI | {"hologramTokenCount": 1}, "hologramTokenCount"),
    ],
)
def test_the_other_wires_name_what_they_do_not_understand(tally, protocol, usage, name):
    assert tally(protocol, usage).not_understood == (name,)


def test_each_wires_tier(tally):
    assert tally("openai", report("openai", 30, 4), service_tier="flex").tier == "flex"
    assert tally("openai", report("openai", 30, 4), service_tier="on_demand").tier is None
    assert tally("openai-responses", ANTHROPIC, service_tier="priority").tier == "priority"
    assert tally("anthropic", ANTHROPIC | {"service_tier": "batch"}).tier == "batch"
    assert tally("anthropic", ANTHROPIC | {"service_tier": "standard", "speed": "fast"}).tier == "fast"
    assert tally("gemini", GEMINI | {"trafficType": "ON_DEMAND_FLEX"}).tier == "flex"


@pytest.mark.parametrize(("cost", "dollars"), [({"usd": 0.5, "diem": 0}, 0.5), ({"usd": 0, "diem": 2}, None), (0, 0)])
def test_a_cost_beside_the_usage(tally, cost, dollars):
    assert tally("openai", report("openai", 30, 4), cost=cost).stated_cost == dollars


@pytest.mark.parametrize(
    ("more", "cost"),
    [({}, 30 * 0.15e-6 + 4 * 0.6e-6), ({"novel_tokens": 1}, None), ({"novel_tokens": 1, "cost": 2}, 2)],
)
def test_what_is_not_understood_has_no_cost_unless_one_is_stated(vendor, more, cost):
    vendor.models = [{"id": "gpt-4o-mini"}]
    vendor.answer(Answer(frame({"type": "response.completed", "response": {"usage": ANTHROPIC | more}})))
    provider = Bureau.open(services={"openai": vendor.url}).connect("gpt-4o-mini", account="openai", key=KEY)
    usage = provider.complete(HELLO).usage
    assert (usage.input, usage.cost) == (30, pytest.approx(cost))
