"""What each built-in service is really sent. The plan's requests are under oauth/."""

from urllib.parse import urlsplit

import pytest

import exarch
from exarch._util.jsonio import dig
from exarch.accounts.service import Billing, Meter
from exarch.accounts.table import BUILT_IN

KEY = "sk-row-0123456789"
HI = exarch.Request([{"role": "user", "content": "Hi"}])
BEARER = {"authorization": f"Bearer {KEY}"}
ANTHROPIC = {"x-api-key": KEY, "anthropic-version": "2023-06-01"}
GOOGLE = {"x-goog-api-key": KEY}
STREAM = ":streamGenerateContent?alt=sse"
CHAT = {"stream": True, "stream_options.include_usage": True, "messages": [{"role": "user", "content": "Hi"}]}
RESPONSES = {"stream": True, "store": False, "reasoning.effort": "low"}
MESSAGES = {"stream": True, "thinking.type": "adaptive", "output_config.effort": "low"}
GEMINI = {
    "generationConfig.thinkingConfig.thinkingLevel": "low",
    "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
}
OPENCODE_WIRES = {
    "glm-5.3": "chat-completions",
    "gpt-6-luna": "responses",
    "claude-sonnet-5-5": "messages",
    "gemini-3.8-flash": "generate-content",
}
ROWS = [
    ("anthropic", "ANTHROPIC_API_KEY", "claude-sonnet-5-5", "api.anthropic.com/v1/messages", ANTHROPIC, MESSAGES),
    ("openai", "OPENAI_API_KEY", "gpt-6-luna", "api.openai.com/v1/responses", BEARER, RESPONSES),
    ("openrouter", "OPENROUTER_API_KEY", "anthropic/claude-sonnet-5.5", "openrouter.ai/api/v1/chat/completions", BEARER,
     CHAT | {"reasoning": {"effort": "low"}, "reasoning_effort": None}),
    ("deepseek", "DEEPSEEK_API_KEY", "deepseek-flash", "api.deepseek.com/chat/completions", BEARER,
     CHAT | {"reasoning_effort": "low", "thinking.type": "enabled"}),
    *(("gemini", variable, "gemini-3.8-flash",
       f"generativelanguage.googleapis.com/v1beta/models/gemini-3.8-flash{STREAM}", GOOGLE, GEMINI)
      for variable in ("GEMINI_API_KEY", "GOOGLE_API_KEY")),
    ("opencode-zen", "OPENCODE_API_KEY", "glm-5.3", "opencode.ai/inference/openai/v1/chat/completions", BEARER,
     CHAT | {"reasoning_effort": "low"}),
    ("opencode-zen", "OPENCODE_API_KEY", "gemini-3.8-flash",
     f"opencode.ai/inference/google/v1beta/models/gemini-3.8-flash{STREAM}", BEARER | GOOGLE, GEMINI),
    ("opencode-go", "OPENCODE_API_KEY", "gpt-6-luna", "opencode.ai/inference/go/openai/v1/responses", BEARER,
     RESPONSES),
    ("opencode-go", "OPENCODE_GO_API_KEY", "claude-sonnet-5-5", "opencode.ai/inference/go/anthropic/v1/messages",
     BEARER | ANTHROPIC, MESSAGES),
    ("xai", "XAI_API_KEY", "grok-4.7", "api.x.ai/v1/responses", BEARER, RESPONSES),
    ("qwen", "DASHSCOPE_API_KEY", "qwen3.8-max", "dashscope-intl.aliyuncs.com/compatible-mode/v1/chat/completions",
     BEARER, CHAT | {"enable_thinking": True, "reasoning_effort": "low"}),
]  # fmt: skip


@pytest.fixture
def addresses(vendor, addresses):
    """Each real address becomes a path on the loopback vendor, so that the whole of it is checked."""
    return addresses | {service.name: service.url.replace("https:/", vendor.origin) for service in BUILT_IN}


@pytest.fixture
def connect(vendor, bureau):
    def to(service, model, **options):
        vendor.models = [{"id": model, "api": {OPENCODE_WIRES.get(model, "other"): {"base_url": vendor.url}}}]
        return bureau.connect(model, account=service, **options)

    return to


@pytest.mark.parametrize(("service", "variable", "model", "url", "auth", "fields"), ROWS)
def test_each_rows_request(vendor, connect, monkeypatch, service, variable, model, url, auth, fields):
    monkeypatch.setenv(variable, KEY)
    assert connect(service, model, effort="low").complete(HI).text == "Hello there."
    sent = vendor.last
    assert sent.path == f"/{url}"
    assert {name: sent.headers[name] for name in sent.headers.keys() & (BEARER | ANTHROPIC | GOOGLE)} == auth
    assert {path: dig(sent.body, *path.split(".")) for path in fields} == fields
    assert model in url or sent.body["model"] == model
    assert ("x-opencode-session" in sent.headers) == ("opencode" in url)
    assert sent.headers["user-agent"].startswith("exarch")
    assert KEY not in sent.text


def test_every_keyed_row_is_covered_above():
    assert {row[0] for row in ROWS} | {"chatgpt"} == {service.name for service in BUILT_IN}
    assert {urlsplit(service.url).scheme for service in BUILT_IN} == {"https"}


@pytest.mark.parametrize(
    ("service", "effort", "fields"),
    [
        ("deepseek", None, {}),
        ("deepseek", "none", {"thinking": {"type": "disabled"}}),
        ("deepseek", "medium", {"thinking": {"type": "enabled"}, "reasoning_effort": "high"}),
        ("deepseek", "max", {"thinking": {"type": "enabled"}, "reasoning_effort": "max"}),
        ("qwen", "none", {"enable_thinking": False}),
        ("qwen", "high", {"enable_thinking": True, "reasoning_effort": "xhigh"}),
        ("openrouter", "none", {"reasoning": {"effort": "none"}}),
    ],
)
def test_effort_is_put_in_each_services_own_words(vendor, connect, service, effort, fields):
    connect(service, "some-model", effort=effort, key=KEY).complete(HI)
    assert {name: value for name, value in vendor.last.body.items() if "think" in name or "reason" in name} == fields


def test_opencodes_session_is_stable_over_a_conversation(vendor, connect):
    provider = connect("opencode-go", "glm-5.3", key=KEY)
    first = provider.complete(HI)
    provider.complete(exarch.Request([*HI.transcript, first.message, {"role": "user", "content": "More"}]))
    assert len({post.headers["x-opencode-session"] for post in vendor.posts}) == 1


def test_billing_meters_and_routing():
    assert {row.name for row in BUILT_IN if row.billing is Billing.FLAT_RATE} == {"opencode-go", "chatgpt"}
    assert {row.name for row in BUILT_IN if row.meter is not Meter.UNPUBLISHED} == {"openrouter", "deepseek"}
    assert [row.name for row in BUILT_IN if row.routes] == ["openrouter"]


def test_a_key_in_the_environment_is_one_call_from_an_answer(vendor, bureau, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    vendor.models = [{"id": "claude-sonnet-5-5"}]
    assert bureau.connect("claude-sonnet-5-5").complete(HI).text == "Hello there."
    assert {request.path.split("/")[1] for request in (*vendor.gets, *vendor.posts)} == {"api.anthropic.com"}


def test_services_takes_only_built_in_names(vendor):
    with pytest.raises(exarch.ConfigError, match=r"names antropic, but takes only issuer"):
        exarch.Bureau.open(services={"antropic": vendor.url})
