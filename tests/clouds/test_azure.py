import pytest

import exarch
from tests.support.clouds.azure import Azure
from tests.support.vendor import KEY, failure
from tests.support.wires import Turn


def connect(model, **options):
    return exarch.connect(model, account="azure", **options)


@pytest.fixture
def entra(azure, setenv):
    """A managed identity, whose token endpoint is the stand-in's."""
    setenv(AZURE_OPENAI_API_KEY=None, IDENTITY_ENDPOINT=f"{azure.origin}/identity", IDENTITY_HEADER="invented")
    setenv(AZURE_TOKEN_CREDENTIALS="ManagedIdentityCredential")
    return azure


@pytest.mark.parametrize(
    ("deployment", "path"),
    [("old", "/openai/v1/chat/completions"), ("new", "/openai/v1/responses"), ("writer", "/anthropic/v1/messages")],
)
def test_a_deployments_model_chooses_the_wire(azure, deployment, path):
    connect(deployment, max_tokens=50).ask("Hello")
    assert (azure.last.path, azure.last.body["model"]) == (path, deployment)


@pytest.mark.parametrize("lists", [True, False])
@pytest.mark.parametrize(
    ("model", "prices"), [("gpt-4o-mini-2024-07-18", (0.15, 0.6)), ("gpt-4o-2024-05-13", (5, 15)), ("mystery", None)]
)
def test_the_price_is_that_of_the_model_that_served(azure, lists, model, prices):
    azure.deployments, azure.lists = {"gpt-4o": model}, lists
    reply = connect("gpt-4o").ask("Hello")
    assert (reply.model, reply.usage.cost) == (model, prices and pytest.approx((10 * prices[0] + 5 * prices[1]) / 1e6))


def test_on_responses_the_listing_outranks_a_misleading_name(azure):
    azure.deployments = {"gpt-5": "gpt-5-mini-2025-08-07"}
    assert connect("gpt-5").ask("Hello").usage.cost == pytest.approx((10 * 0.25 + 5 * 2) / 1e6)


def test_an_unlisted_reasoning_model_takes_a_cap(azure):
    azure.lists = False
    connect("new", max_tokens=50, effort="low").ask("Hello")
    assert (azure.last.body["max_completion_tokens"], azure.last.body["reasoning_effort"]) == (50, "low")


def test_the_routers_own_fee_is_counted(azure):
    azure.deployments, azure.lists = {"model-router": "gpt-5-nano-2025-08-07"}, False
    assert connect("model-router").ask("Hello").usage.cost == pytest.approx((10 * (0.05 + 0.14) + 5 * 0.4) / 1e6)


@pytest.mark.parametrize("version", ["2024-10-21", "2025-04-01-preview", "2024-02-01"])
@pytest.mark.parametrize("way", ["variable", "endpoint", "services", "url"])
def test_older_addresses(azure, setenv, version, way):
    path = f"/openai/deployments/old/chat/completions?api-version={version}"
    bureau, where = exarch.Bureau.open(services={"azure": azure.origin + path} if way == "services" else {}), {}
    if way == "url":
        where = {"url": azure.origin + path, "key": KEY}
    elif way != "services":
        setenv(
            **{"OPENAI_API_VERSION": version} if way == "variable" else {"AZURE_OPENAI_ENDPOINT": azure.origin + path}
        )
    azure.answer('{"n": 1}')
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    reply = bureau.connect("old", max_tokens=50, **(where or {"account": "azure"})).ask("Count", schema=schema)
    assert (reply.value, azure.last.path, azure.refused) == ({"n": 1}, path, [])
    assert reply.usage.unreported == (version == "2024-02-01")


@pytest.mark.parametrize("pasted", ["/openai/v1/", "/openai", "/anthropic/v1/messages", "/api/projects/mine"])
def test_any_address_from_the_portal_names_the_resource(azure, setenv, pasted):
    setenv(AZURE_OPENAI_ENDPOINT=azure.origin + pasted)
    assert connect("old").ask("Hello").text == "Hello there."


def test_each_resource_is_sent_its_own_key(azure, setenv):
    with Azure() as foundry:
        foundry.deployments, foundry.key = {"claude-opus-4-5": "claude-opus-4-5"}, "the-foundry-key"
        setenv(ANTHROPIC_FOUNDRY_BASE_URL=f"{foundry.origin}/anthropic", ANTHROPIC_FOUNDRY_API_KEY=foundry.key)
        connect("claude-opus-4-5").ask("Hello"), connect("old").ask("Hello")
        assert (len(foundry.posts), len(azure.posts)) == (1, 1)
        setenv(AZURE_OPENAI_API_KEY=None)
        with pytest.raises(exarch.ConfigError, match="AZURE_OPENAI_API_KEY"):
            connect("old")
        assert not foundry.refused + azure.refused


def test_a_later_resources_key_does_not_go_to_an_earlier_one(azure, vendor, setenv):
    provider = connect("old")
    setenv(AZURE_OPENAI_ENDPOINT=vendor.origin, AZURE_OPENAI_API_KEY="another-resources-key")
    with pytest.raises(exarch.ConfigError, match="Connect again"):
        provider.ask("Hello")
    assert not azure.refused


def test_one_entra_token_serves_every_wire(entra, caplog):
    caplog.set_level(1)
    assert [connect(name).ask("Hello").text for name in entra.deployments] == ["Hello there."] * 3
    assert entra.scopes == ["https://cognitiveservices.azure.com"]
    assert "entra-token" not in caplog.text


def test_an_entra_token_is_replaced_when_it_is_old_or_refused(entra):
    provider = connect("old")
    entra.tokens.clear()
    entra.token_life = 60
    provider.ask("Hello"), provider.ask("Hello")
    assert (len({post.headers["authorization"] for post in entra.posts}), len(entra.refused)) == (2, 1)


def test_a_token_in_a_variable(azure, setenv):
    azure.tokens.append("a-token-from-elsewhere")
    setenv(AZURE_OPENAI_API_KEY=None, AZURE_OPENAI_AD_TOKEN=azure.tokens[0])
    assert connect("writer").ask("Hello").text == "Hello there."


@pytest.mark.parametrize(("missing", "told"), [("AZURE_OPENAI_ENDPOINT",) * 2, ("AZURE_OPENAI_API_KEY", "az login")])
def test_what_is_missing_is_named(azure, setenv, missing, told):
    setenv(**{missing: None})
    with pytest.raises(exarch.ConfigError, match=told):
        connect("old")


def test_a_missing_deployment_is_the_models_fault(azure):
    with pytest.raises(exarch.ApiError) as raised:
        connect("absent").ask("Hello")
    assert raised.value.blocker == "model"


def test_content_filters(azure):
    azure.answer(Turn("Once upon", stop="refusal"), failure(400, "The prompt was filtered.", code="content_filter"))
    for kind in (exarch.TruncatedError, exarch.ApiError):
        with pytest.raises(kind) as raised:
            connect("old").ask("Hello")
        assert raised.value.reply.cut_short.kind == "filtered"


def test_the_listing_is_of_deployments(azure, bureau):
    assert {row.model: row.input_price for row in bureau.models(account="azure")} == {
        "old": 2.5,
        "new": 0.25,
        "writer": 3,
    }
