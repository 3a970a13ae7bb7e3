"""Generated transcripts, with every kind of message and of awkward text, and targets to build them for."""

import json
from dataclasses import replace

from hypothesis import strategies as st

from exarch.accounts import dialects
from exarch.types.settings import Tuning
from exarch.wire import native
from exarch.wire.target import Target
from tests.support.asking import IMAGE, PDF, call, result

ORIGIN = "here"
_AWKWARD = [
    *("", " ", "\n", " padded \n", '"', "\\", '","', "{", '{"a": NaN}', "%b", "é空😀", "\ud83d", "\ude00", "\x00"),
    *(' "\\Qz0000001\n ', "Qzabc0002", "data:image/png;base64,AAAA", "https://example.invalid/a.png", "…"),
]
TEXTS = st.lists(st.sampled_from(["word", "More words."]) | st.sampled_from(_AWKWARD), min_size=1, max_size=2).map(
    "".join
)
WORDS = TEXTS.map("Say {}".format)
IDS = st.sampled_from(["call_1", "call_2", "abcDEF123", "functions.add:0", "srvtoolu_1", "a__thought__b", "c" * 70])
ARGUMENTS = st.sampled_from(["{}", "", '{"a": 1}', '{"a":1.50,"b":["é",{"type":"x"}],"c_d":12345678901234567890123}'])
MARK = {"type": "ephemeral"}
_PARTS = st.lists(
    st.builds(lambda text: {"type": "text", "text": text}, TEXTS)
    | st.builds(lambda text: {"type": "text", "text": text, "cache_control": dict(MARK)}, WORDS)
    | st.sampled_from([IMAGE, PDF]).map(lambda part: json.loads(json.dumps(part))),
    min_size=1,
    max_size=3,
)


def _target(protocol, model, adapter=None, dialect=dialects.OPENAI):
    return Target(protocol, model, Tuning(effort="low"), dialect, ORIGIN, adapter=adapter)


WIRES = {
    "chat": _target("openai", "some-model"),
    "responses": _target("openai-responses", "gpt-6-luna", "openai"),
    "anthropic": _target("anthropic", "claude-sonnet-5-5", "anthropic"),
    "gemini": _target("gemini", "gemini-3.8-flash", "gemini"),
}
TARGETS = WIRES | {
    "claude with a budget": _target("anthropic", "claude-haiku-4-5", "anthropic"),
    "mistral": _target("openai", "mistral-large-latest", "mistral", dialects.MISTRAL),
    "deepseek": _target("openai", "deepseek-flash", "deepseek", dialects.DEEPSEEK),
    "moonshot": _target("openai", "kimi-k3", "moonshot", dialects.MOONSHOT),
    "openrouter": _target("openai", "anthropic/claude-sonnet-5.5", "openrouter", dialects.OPENROUTER),
    "fireworks": _target("openai", "glm-5", "fireworks_ai", dialects.FIREWORKS),
    "gpt on chat": _target("openai", "gpt-6-luna", "openai"),
    "plan": replace(_target("openai-responses", "gpt-6-luna"), shares_a_plan=True),
}
_CLAUDE_ON_BEDROCK = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
_DEPLOYMENT = {"family": "gpt-6-luna", "place": (("api-version", "2025-04-01-preview"),)}
CLOUDS = {
    "claude on bedrock": _target("bedrock", _CLAUDE_ON_BEDROCK, "bedrock", dialects.PLAIN),
    "nova on bedrock": replace(
        _target("bedrock", "us.amazon.nova-pro-v1:0", "bedrock", dialects.PLAIN), tuning=Tuning()
    ),
    "chat on azure": replace(_target("openai", "my-deployment", "azure"), **_DEPLOYMENT),
    "responses on azure": replace(_target("openai-responses", "my-deployment", "azure"), **_DEPLOYMENT),
    "gemini on vertex": _target("gemini", "gemini-3.8-flash", "vertex_ai", dialects.PLAIN),
    "claude on vertex": _target("anthropic", "claude-sonnet-5-5", "vertex_ai", dialects.PLAIN),
    "mistral on vertex": _target("openai", "mistralai/mistral-medium-3", "vertex_mistral", dialects.MISTRAL),
}
OLLAMA = _target("ollama", "qwen3:8b", "ollama_chat", dialects.OLLAMA)


def native_blocks(protocol, message, thought):
    """As each wire's decoder keeps a turn that reasoned."""
    text, calls = message["content"], message.get("tool_calls", ())
    uses = [(each["id"], each["function"]["name"], each["function"]["arguments"] or "{}") for each in calls]
    if protocol in ("openai", "ollama"):
        return [{"reasoning_details": [{"type": "reasoning.text", "text": thought, "index": 0}]}]
    if protocol == "anthropic":
        return [
            {"type": "thinking", "thinking": thought, "signature": "signed"},
            *([{"type": "text", "text": text}] if text else []),
            *({"type": "tool_use", "id": id_, "name": name, "input": json.loads(given)} for id_, name, given in uses),
        ]
    if protocol == "bedrock":
        return [
            {"reasoningContent": {"reasoningText": {"text": thought, "signature": "signed"}}},
            *([{"text": text}] if text else []),
            *({"toolUse": {"toolUseId": id_, "name": name, "input": json.loads(given)}} for id_, name, given in uses),
        ]
    if protocol == "gemini":
        called = [{"functionCall": {"id": id_, "name": name, "args": json.loads(given)}} for id_, name, given in uses]
        return [part | {"thoughtSignature": "c2lnbmVk"} for part in [{"text": text or ""}, *called]]
    said = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text, "annotations": []}],
    }
    return [
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "signed"},
        *([said] if text else []),
        *({"type": "function_call", "call_id": id_, "name": name, "arguments": given} for id_, name, given in uses),
    ]


@st.composite
def _turns(draw, protocol, origin):
    calls = draw(st.lists(st.builds(call, IDS, ARGUMENTS, st.sampled_from(["add", "add", "made.up"])), max_size=2))
    turn = {"role": "assistant", "content": draw(WORDS | TEXTS | st.none())} | ({"tool_calls": calls} if calls else {})
    if issuer := draw(st.sampled_from([None, None, origin, origin, "elsewhere"])):
        native.attach(turn, native_blocks(protocol, turn, draw(TEXTS)), issuer)
    results = [result(each["id"], draw(WORDS | TEXTS | _PARTS)) for each in calls]
    return [turn, *draw(st.permutations(results))]


def messages(protocol, origin=ORIGIN):
    """One message, or a turn with its results."""
    user = st.builds(lambda content: [{"role": "user", "content": content}], WORDS | TEXTS | _PARTS)
    system = st.builds(
        lambda role, text: [{"role": role, "content": text}], st.sampled_from(["system", "developer"]), TEXTS
    )
    exchange = st.builds(lambda turn, asked: turn + asked, _turns(protocol, origin), user)
    plain = st.builds(lambda a, b: [{"role": "assistant", "content": a}, {"role": "user", "content": b}], WORDS, WORDS)
    return st.one_of(plain, exchange, _turns(protocol, origin), user, system)


def transcripts(protocol, origin=ORIGIN, longest=7):
    """They begin and end with the user."""
    question = WORDS.map(lambda text: {"role": "user", "content": text})
    middle = st.lists(messages(protocol, origin), max_size=longest)
    return st.builds(
        lambda first, runs, last: [first, *(m for run in runs for m in run), last], question, middle, question
    )
