"""What each host is sent, through its own litellm class, against a stand-in that refuses what it refuses."""

import json

import pytest

from exarch import ConfigError, Request
from exarch.accounts.hosts import later_services
from exarch.types.settings import Tuning
from exarch.wire.adapter import UnsupportedOptionError
from exarch.wire.registry import plain_adapter
from exarch.wire.target import Target
from tests.support.asking import ADD, IMAGE, SCHEMA, USER, call, result

HOSTS = {
    "groq": "openai/gpt-oss-120b",
    "mistral": "mistral-large-latest",
    "together": "Qwen/Qwen3.8-Max",
    "fireworks": "accounts/fireworks/models/glm-5",
    "cerebras": "gpt-oss-120b",
    "moonshot": "kimi-k3",
    "zai": "glm-5.3",
    "minimax": "MiniMax-M3",
    "perplexity": "perplexity/sonar",
    "huggingface": "deepseek-ai/DeepSeek-V4:novita",
    "cohere": "command-a-03-2025",
    "vllm": "local/model",
    "lm-studio": "local-model",
    "deepseek": "deepseek-flash",
    "qwen": "qwen3.8-max",
}
TRANSCRIPT = [
    {"role": "user", "content": [{"type": "text", "text": "<look>", "cache_control": {"type": "ephemeral"}}, IMAGE]},
    {"role": "assistant", "content": "<said>", "reasoning_content": "Hm.", "tool_calls": [call("toolu_from_claude")]},
    result("toolu_from_claude", "<result>"),
]
WORDS = ("<system>", "<look>", "SU1BR0U=", "<said>", "<result>", "Adds.", "777")
every_host = pytest.mark.parametrize("host", HOSTS)


@every_host
@pytest.mark.parametrize("known", [True, False], ids=["known model", "new model"])
def test_all_of_a_request_is_sent(sent, vendor, host, known):
    model = HOSTS[host] if known else "acme/brand-new"
    schema = SCHEMA | {"description": "<schema>"}
    tuning = {"effort": "high", "max_tokens": 777}
    body = sent(f"@{host}", model, TRANSCRIPT, tuning, system="<system>", tools=[ADD], schema=schema)
    assert [word for word in (*WORDS, "<schema>") if word not in vendor.last.text] == []
    assert (body["model"], len(vendor.posts)) == (model, 1)
    assert body.keys() & {"reasoning_effort", "reasoning"}
    assert "json_tool_call" not in vendor.last.text


@every_host
def test_an_option_is_sent_or_refused_by_name(sent, host):
    plain = sent(f"@{host}", HOSTS[host], tools=[ADD], system="JSON")
    asked = {"temperature": 1.5, "top_p": 0.5, "seed": 7, "stop": ["END"], "user": "me", "top_k": 3, "store": True}
    asked |= {"frequency_penalty": 0.5, "logit_bias": {"1": 2}, "tool_choice": "required", "parallel_tool_calls": False}
    asked |= {"max_completion_tokens": 555, "logprobs": True, "response_format": {"type": "json_object"}}
    for name, value in asked.items():
        try:
            assert sent(f"@{host}", HOSTS[host], tools=[ADD], options={name: value}, system="JSON") != plain, name
        except ConfigError as error:
            assert (error.option, name in str(error)) == (name, True)


@pytest.mark.parametrize(
    ("host", "options", "expected"),
    [
        ("mistral", {"seed": 7}, {"random_seed": 7}),
        ("mistral", {"max_completion_tokens": 9}, {"max_tokens": 9}),
        ("fireworks", {"tool_choice": "required"}, {"tool_choice": "any"}),
        ("cerebras", {"max_completion_tokens": 9}, {"max_tokens": 9}),
    ],
)
def test_litellm_spells_an_option_as_the_host_does(sent, host, options, expected):
    assert sent(f"@{host}", HOSTS[host], tools=[ADD], options=options).items() >= expected.items()


def test_a_temperature_that_litellm_would_change_or_drop_is_refused(sent):
    for model in ("kimi-k3", "moonshot-v1-8k"):
        with pytest.raises(ConfigError, match="temperature"):
            sent("@moonshot", model, tuning={"temperature": 1.5})


@pytest.mark.parametrize(("host", "field"), [("cerebras", "reasoning"), ("zai", "reasoning_content"), ("groq", None)])
def test_reasoning_goes_back_in_the_hosts_own_field(sent, host, field):
    turn = sent(f"@{host}", HOSTS[host], TRANSCRIPT, tools=[ADD])["messages"][1]
    assert [key for key, value in turn.items() if value == "Hm."] == ([field] if field else [])


@pytest.mark.parametrize(("model", "kind"), [("qwen-plus", "json_object"), ("qwen3.8-max", "json_schema")])
def test_an_older_qwen_gets_its_schema_in_the_prompt(sent, model, kind):
    body = sent("@qwen", model, schema=SCHEMA)
    assert body["response_format"]["type"] == kind
    assert ("required" in str(body["messages"])) == (kind == "json_object")


def test_litellm_spells_out_a_short_name_for_fireworks(sent):
    assert sent("@fireworks", "glm-5")["model"] == "accounts/fireworks/models/glm-5"


def test_perplexity_is_sent_only_fields_that_it_has(sent):
    assert sent("@perplexity", "perplexity/sonar").keys() == {"model", "input", "stream"}


def test_every_other_host_builds_the_whole_request_or_names_what_it_lacks():
    for service in later_services():
        if not service.cloud and service.protocol == "openai":
            tuning = Tuning(max_tokens=777)
            target = Target("openai", "acme/new", tuning, service.dialect, "here", adapter=service.adapter)
            try:
                body = plain_adapter(target).build(Request([*TRANSCRIPT, USER], "<system>", [ADD])).body.decode()
            except UnsupportedOptionError as error:
                assert error.option in ("tools", "max_tokens"), service.name
                continue
            assert [word for word in WORDS if word not in body] == [], service.name
            assert (json.loads(body)["model"], json.loads(body)["stream"]) == ("acme/new", True), service.name
