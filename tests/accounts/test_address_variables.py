"""OPENAI_BASE_URL and its kin: a gateway's key goes to the gateway, and a vendor's to the vendor."""

import pytest

import exarch
from tests.support.command import run
from tests.support.vendor import KEY, MODEL, failure
from tests.support.world import HELLO

pytest_plugins = ["tests.support.world"]
GATEWAY = "https://gateway.example"
SAVED = "sk-saved-for-the-vendor"


@pytest.fixture
def bureau(everywhere, clock):
    return exarch.Bureau.open(transport=everywhere, clock=clock)


@pytest.fixture
def set_env(monkeypatch):
    return lambda **variables: [monkeypatch.setenv(name, value) for name, value in variables.items()]


@pytest.mark.parametrize(
    ("account", "variable", "value", "path"),
    [
        ("anthropic", "ANTHROPIC_BASE_URL", "", "/v1/messages"),
        ("anthropic", "ANTHROPIC_BASE_URL", "/team/anthropic/", "/team/anthropic/v1/messages"),
        ("anthropic", "ANTHROPIC_BASE_URL", "/v1", "/v1/messages"),
        ("anthropic", "ANTHROPIC_API_BASE", "/v1/messages", "/v1/messages"),
        ("openai", "OPENAI_BASE_URL", "/v1/", "/v1/chat/completions"),
        ("openai", "OPENAI_BASE_URL", "", "/chat/completions"),
        ("openai", "OPENAI_API_BASE", "/v1", "/v1/chat/completions"),
        ("gemini", "GOOGLE_GEMINI_BASE_URL", "/", f"/v1beta/models/{MODEL}:streamGenerateContent"),
        ("openrouter", "OPENROUTER_API_BASE", "/v1", "/v1/chat/completions"),
        ("deepseek", "DEEPSEEK_API_BASE", "/beta", "/beta/chat/completions"),
        ("xai", "XAI_API_BASE", "/v1", "/v1/responses"),
        ("qwen", "DASHSCOPE_API_BASE", "/v1", "/v1/chat/completions"),
        ("groq", "GROQ_BASE_URL", "", "/openai/v1/chat/completions"),
        ("groq", "GROQ_API_BASE", "/v1", "/v1/chat/completions"),
        ("cerebras", "CEREBRAS_BASE_URL", "", "/v1/chat/completions"),
        ("together", "TOGETHER_BASE_URL", "/v1", "/v1/chat/completions"),
        ("deepinfra", "DEEPINFRA_API_BASE", "/v1", "/v1/chat/completions"),
    ],
)
def test_every_request_goes_to_the_variables_address(bureau, everywhere, set_env, account, variable, value, path):
    entry = next(each for each in bureau.providers(all=True) if each.id == account)
    set_env(**{entry.variable: KEY, variable: GATEWAY + value})
    reply = bureau.connect(MODEL).complete(HELLO)
    bureau.limits()
    assert everywhere.urls("POST") == [GATEWAY + path] and reply.account == account
    assert all(request.url.startswith(GATEWAY) for request in everywhere.sent)


def test_a_gateway_is_not_priced_as_the_vendor_but_the_vendors_own_address_is(bureau, vendor, set_env):
    vendor.models = [{"id": "gpt-4o"}]
    set_env(OPENAI_API_KEY=KEY, OPENAI_BASE_URL=f"{GATEWAY}/v1")
    assert bureau.connect("gpt-4o").complete(HELLO).usage.cost is None
    assert "prompt_cache_key" not in vendor.last.body
    set_env(OPENAI_BASE_URL="https://api.openai.com/v1/")
    assert bureau.connect("gpt-4o").complete(HELLO).usage.cost > 0 and vendor.last.protocol == "openai-responses"


@pytest.mark.parametrize(
    ("url", "model", "options"),
    [
        ("https://eu.api.openai.com/v1", MODEL, {}),
        (GATEWAY, MODEL, {"protocol": "openai-responses"}),
        (GATEWAY, "gpt-5-pro", {}),
    ],
)
def test_responses_is_spoken_where_it_is_known_to_be(bureau, vendor, set_env, url, model, options):
    set_env(OPENAI_API_KEY=KEY, OPENAI_BASE_URL=url)
    bureau.connect(model, account="openai", **options).complete(HELLO)
    assert vendor.last.protocol == "openai-responses"


def test_a_gateway_with_no_listing_serves_its_vendors_models(bureau, vendor, set_env):
    vendor.pages["/models"] = failure(404)
    set_env(ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL=GATEWAY)
    assert bureau.connect("claude-haiku-4-5").choice.account == "anthropic"
    with pytest.raises(exarch.ConfigError, match="No account lists 'gpt-4o'"):
        bureau.connect("gpt-4o")


def test_the_vault_has_a_key_for_each_address(bureau, everywhere, vendor, monkeypatch):
    exarch.Wallet().set_key("anthropic", SAVED)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", GATEWAY)
    for options in ({}, {"account": "anthropic"}):
        with pytest.raises(exarch.ConfigError, match="for another address than the one in ANTHROPIC_BASE_URL"):
            bureau.connect(MODEL, **options)
    assert not everywhere.sent
    exarch.Wallet().set_key("anthropic", KEY)
    bureau.connect(MODEL).complete(HELLO)
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    bureau.connect(MODEL).complete(HELLO)
    assert {(each.url.split("/")[2], each.headers["x-api-key"]) for each in everywhere.sent} == {
        ("gateway.example", KEY),
        ("api.anthropic.com", SAVED),
    }


@pytest.mark.parametrize(("before", "after"), [("", GATEWAY), (GATEWAY, ""), (GATEWAY, "https://other.example")])
def test_an_older_provider_never_sends_a_newer_addresss_key(bureau, everywhere, set_env, before, after):
    set_env(OPENAI_API_KEY=KEY, OPENAI_BASE_URL=before)
    older = bureau.connect(MODEL)
    set_env(OPENAI_BASE_URL=after)
    older.complete(HELLO)
    set_env(OPENAI_API_KEY="sk-of-the-newer-address")
    everywhere.sent.clear()
    with pytest.raises(exarch.ConfigError, match=r"OPENAI_BASE_URL has changed\. Connect again"):
        older.complete(HELLO)
    assert not everywhere.sent


def test_a_variable_that_holds_no_address_stops_only_its_own_service(bureau, everywhere, set_env):
    set_env(OPENAI_API_KEY=KEY, OPENAI_BASE_URL="gateway.example/v1?key=secret", XAI_API_KEY=KEY)
    for options in ({}, {"key": KEY}):
        with pytest.raises(exarch.ConfigError, match="OPENAI_BASE_URL holds no address") as raised:
            bureau.connect(MODEL, account="openai", **options)
        assert "secret" not in str(raised.value)
    assert bureau.connect(MODEL).choice.account == "xai"
    assert any("OPENAI_BASE_URL" in note for note in bureau.providers().notes)
    assert not any("openai.com" in request.url for request in everywhere.sent)


def test_services_outranks_the_variable(everywhere, set_env):
    set_env(OPENAI_API_KEY=KEY, OPENAI_BASE_URL=GATEWAY)
    exarch.Bureau.open(services={"openai": "https://mine.example"}, transport=everywhere).connect(MODEL).complete(HELLO)
    assert everywhere.urls("POST") == ["https://mine.example/responses"]


def test_anthropics_token_is_a_bearer_and_its_key_wins(bureau, vendor, set_env):
    set_env(
        ANTHROPIC_BASE_URL=GATEWAY, ANTHROPIC_AUTH_TOKEN="a-gateways-token", ANTHROPIC_CUSTOM_HEADERS="A: b\nC: d:e"
    )
    bureau.connect(MODEL).complete(HELLO)
    assert vendor.last.headers.items() >= {"authorization": "Bearer a-gateways-token", "a": "b", "c": "d:e"}.items()
    assert "x-api-key" not in vendor.last.headers
    set_env(ANTHROPIC_API_KEY=KEY)
    bureau.connect(MODEL).complete(HELLO)
    assert (vendor.last.headers["x-api-key"], vendor.last.headers.get("authorization")) == (KEY, None)


def test_openais_organisation_goes_with_the_environments_key_alone(bureau, vendor, set_env):
    set_env(OPENAI_API_KEY=KEY, OPENAI_ORG_ID="org-1", OPENAI_PROJECT_ID="proj_2")
    bureau.connect(MODEL).complete(HELLO)
    assert vendor.last.headers.items() >= {"openai-organization": "org-1", "openai-project": "proj_2"}.items()
    bureau.connect(MODEL, account="openai", key=SAVED).complete(HELLO)
    assert "openai-organization" not in vendor.last.headers


def test_the_accounts_screen_shows_the_address():
    shown = run("providers", env={"ANTHROPIC_BASE_URL": GATEWAY, "ANTHROPIC_API_KEY": KEY}).stdout
    assert shown.splitlines()[1].endswith(f"{GATEWAY}/v1 (from ANTHROPIC_BASE_URL)")
