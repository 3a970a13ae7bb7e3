"""The hosts that copy OpenAI's routes, set up from their own variables."""

import pytest

import exarch
from tests.support.batch_apis.hosts import AzureBatches, TogetherBatches
from tests.support.batch_apis.openai import OpenAiBatches
from tests.support.billing import PRICE
from tests.support.vendor import KEY, Answer

ROWS = [f"row {row}" for row in range(6)]
HOSTS = {
    "groq": (OpenAiBatches, "openai/gpt-oss-20b", {"GROQ_API_BASE": "/v1", "GROQ_API_KEY": KEY}),
    "qwen": (OpenAiBatches, "qwen-flash", {"DASHSCOPE_BASE_URL": "/v1", "DASHSCOPE_API_KEY": KEY}),
    "together": (TogetherBatches, "openai/gpt-oss-20b", {"TOGETHER_BASE_URL": "/v1", "TOGETHER_API_KEY": KEY}),
    "azure": (AzureBatches, "labeller", {"AZURE_OPENAI_ENDPOINT": "/", "AZURE_OPENAI_API_KEY": KEY}),
    "azure dated": (AzureBatches, "labeller", {"AZURE_API_BASE": "/?api-version=2024-10-21", "AZURE_API_KEY": KEY}),
}


@pytest.fixture
def vendor(host, monkeypatch):
    stand_in, model, variables = HOSTS[host]
    with stand_in("openai") as server:
        server.models = [{"id": model}]
        for name, value in variables.items():
            monkeypatch.setenv(name, server.origin + value if value.startswith("/") else value)
        yield server


@pytest.mark.parametrize("host", HOSTS)
def test_a_job_survives_a_lost_create_and_leaves_nothing_behind(host, vendor, run, clock):
    provider = exarch.Bureau.open(clock=clock).connect(HOSTS[host][1], account=host.split()[0], price=PRICE)
    vendor.mishaps["create"] = [lambda serve: serve() and Answer(then="reset")]
    done = run(ROWS, provider=provider)
    assert [result.text for result in done] == [f"re: {row}" for row in ROWS]
    assert (len(vendor.created), set(vendor.model.answered.values()), vendor.leftovers) == (1, {1}, [])
    assert host == "together" or done.usage.cost == pytest.approx(vendor.model.dollars)  # its discount varies by model


@pytest.mark.parametrize("host", ["azure"])
def test_claude_on_azure_has_no_batches(vendor, run, clock):
    with pytest.raises(exarch.ConfigError, match="no Batch API"):
        run(ROWS, provider=exarch.Bureau.open(clock=clock).connect("writer", account="azure"))
    assert vendor.posts == []
