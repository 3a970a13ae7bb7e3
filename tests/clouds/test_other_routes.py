"""The routes that `protocol=` picks on Bedrock and Vertex."""

import pytest

from tests.support.clouds.vertex import PROJECT
from tests.support.vendor import KEY
from tests.support.wires import Turn

BEDROCKS = [
    ("anthropic", "us.anthropic.claude-haiku-4-5-20251001-v1:0", "/anthropic/v1/messages"),
    ("openai", "openai.gpt-oss-120b-1:0", "/openai/v1/chat/completions"),
    ("openai-responses", "us.openai.gpt-5.6-sol", "/openai/v1/responses"),
]


def add(a: int, b: int):
    """Add two numbers."""
    return a + b


def ask_with_a_tool(server, provider):
    server.answer(Turn(calls=[("add", {"a": 40, "b": 2})]), "It is 42.")
    reply = provider.ask("Add them", tools=[add])
    assert (reply.text, reply.messages[1]["content"], reply.usage.output) == ("It is 42.", "42", 10)
    return reply


@pytest.mark.parametrize("by_key", [False, True], ids=["signed", "by key"])
@pytest.mark.parametrize(("protocol", "model", "path"), BEDROCKS, ids=[each[0] for each in BEDROCKS])
def test_bedrocks(bedrock, bureau, setenv, protocol, model, path, by_key):
    setenv(AWS_BEARER_TOKEN_BEDROCK=KEY if by_key else None)
    reply = ask_with_a_tool(bedrock, bureau.connect(model, account="bedrock", protocol=protocol))
    assert (bedrock.last.path, bedrock.last.body["model"]) == (path, model) and reply.usage.cost > 0


def test_vertexs_responses(vertex, bureau):
    ask_with_a_tool(vertex, bureau.connect("gpt-5.6", account="vertex", protocol="openai-responses"))
    assert vertex.last.path == f"/v1/projects/{PROJECT}/locations/global/publishers/openai/v1/responses"
