"""The command and the litellm drop-in, on each cloud."""

import json

import pytest

import exarch
from tests.support import command
from tests.support.clouds.ollama import MODEL, Ollama
from tests.support.vendor import KEY

HELLO = [{"role": "user", "content": "Hello"}]
NOVA = "us.amazon.nova-pro-v1:0"


def said(model, **options):
    return exarch.completion(model=model, messages=HELLO, **options).choices[0].message.content


def test_the_command(bedrock):
    result = command.run("ask", "--provider", "bedrock", "--model", NOVA, "--json", "Hello")
    answer = json.loads(result.stdout)
    assert (answer["text"], answer["total_cost_usd"] > 0, result.stderr) == ("Hello there.", True, "")


def test_keys_passed_for_bedrock_outrank_the_processs_own(bedrock, setenv):
    setenv(AWS_BEARER_TOKEN_BEDROCK=KEY, AWS_SESSION_TOKEN="the-processs-token")
    bedrock.identities, bedrock.region = {"AKIAPASSED": ("the-passed-secret", None)}, "eu-west-1"
    said(
        f"bedrock/{NOVA}",
        aws_access_key_id="AKIAPASSED",
        aws_secret_access_key="the-passed-secret",
        aws_region_name="eu-west-1",
    )
    assert "AKIAPASSED" in bedrock.last.headers["authorization"]


def test_azures_options(azure, setenv):
    setenv(AZURE_OPENAI_ENDPOINT=None, AZURE_OPENAI_API_KEY=None)
    said("azure/old", api_base=azure.origin, api_key=KEY, api_version="2024-10-21")
    assert azure.last.path == "/openai/deployments/old/chat/completions?api-version=2024-10-21"


def test_vertexs_options(vertex, setenv, tmp_path):
    setenv(GOOGLE_APPLICATION_CREDENTIALS=None)
    vertex.project, vertex.location = "another", "us-east5"
    where = {"vertex_project": "another", "vertex_location": "us-east5"}
    assert said("vertex_ai/claude-sonnet-5-5", vertex_credentials=vertex.service_account(tmp_path), **where)


@pytest.mark.parametrize("prefix", ["ollama", "ollama_chat"])
def test_ollamas_window(prefix):
    with Ollama() as ollama:
        said(f"{prefix}/{MODEL}", api_base=ollama.origin, num_ctx=400)
        assert ollama.loaded_window == 400
