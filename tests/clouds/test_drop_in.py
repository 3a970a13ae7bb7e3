"""litellm's options for a cloud outrank the process's own variables."""

from pathlib import Path

import pytest

import exarch.litellm as litellm
from tests.support.clouds.bedrock import ACCESS_KEY, SECRET_KEY
from tests.support.clouds.vertex import PROJECT
from tests.support.vendor import KEY

HI = [{"role": "user", "content": "Hi"}]


def text(response):
    return response.choices[0].message.content


@pytest.mark.parametrize("prefix", ["bedrock", "bedrock/converse"])
def test_bedrock(bedrock, setenv, prefix):
    setenv(AWS_ACCESS_KEY_ID="OTHER", AWS_SECRET_ACCESS_KEY="other", AWS_SESSION_TOKEN="other", AWS_REGION="eu-west-1")
    given = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY, "aws_region_name": "us-east-1"}
    assert text(litellm.completion(f"{prefix}/us.amazon.nova-pro-v1:0", HI, **given)) == "Hello there."
    assert "x-amz-security-token" not in bedrock.last.headers


def test_azure(azure, setenv):
    setenv(AZURE_OPENAI_ENDPOINT=None, AZURE_OPENAI_API_KEY="other")
    response = litellm.completion("azure/old", HI, api_base=azure.origin, api_key=KEY, api_version="2024-10-21")
    assert (text(response), azure.last.path.rpartition("=")[2]) == ("Hello there.", "2024-10-21")


def test_vertex(vertex, setenv, tmp_path):
    setenv(GOOGLE_APPLICATION_CREDENTIALS=tmp_path / "missing.json", VERTEXAI_PROJECT="other")
    account, vertex.location = Path(vertex.service_account(tmp_path)).read_text(), "europe-west4"
    given = {"vertex_project": PROJECT, "vertex_location": "europe-west4", "vertex_credentials": account}
    assert text(litellm.completion("vertex_ai/gemini-2.5-flash", HI, **given)) == "Hello there."
    assert f"/projects/{PROJECT}/locations/europe-west4/" in vertex.last.path
