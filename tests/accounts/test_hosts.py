"""The services after the first ten, and the set-ups that they must not disturb."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import exarch
from exarch.accounts.hosts import DERIVED, NAMED, later_services, service_for_prefix
from exarch.accounts.model_table import table_entry, table_names
from exarch.accounts.service import key_variable
from exarch.accounts.table import BUILT_IN
from tests.support.vendor import KEY, MODEL, failure
from tests.support.wires import Turn
from tests.support.world import HELLO

pytest_plugins = ["tests.support.world"]
HOSTS = [row for row in later_services() if not (row.local or row.cloud)]


@pytest.fixture
def bureau(everywhere, clock):
    return exarch.Bureau.open(transport=everywhere, clock=clock)


def test_each_host_is_one_variable_away_from_an_answer(bureau, everywhere, vendor, monkeypatch):
    assert len(HOSTS) > 90
    vendor.models = [{"id": (model := "user.app.model")}]  # the only form that Clarifai takes
    for row in HOSTS:
        with monkeypatch.context() as patch:
            patch.setenv(row.variables[0], KEY)
            reply = bureau.connect(model, account=row.name if row.named_only else None).complete(HELLO)
        route = "/responses" if row.name == "perplexity" else "/chat/completions"
        assert (reply.text, reply.account, everywhere.sent[-1].url) == ("Hello there.", row.name, row.url + route)
        assert vendor.last.headers["authorization"] == f"Bearer {KEY}" and vendor.last.body["model"].endswith("model")


@pytest.mark.parametrize(
    "name",
    [
        "groq",
        "mistral",
        "together",
        "fireworks",
        "cerebras",
        "moonshot",
        "zai",
        "minimax",
        "perplexity",
        "deepinfra",
        "sambanova",
    ],
)
def test_a_host_has_its_own_prices_and_windows(bureau, vendor, name):
    prefix = service_for_prefix(name).pricing.table_prefix
    entries = ((model, table_entry(prefix + model) or {}) for model in table_names(prefix))
    model, entry = next(
        (model, entry)
        for model, entry in entries
        if entry.get("mode") in ("chat", "responses")
        and entry.get("output_cost_per_token")
        and entry.get("max_input_tokens")
    )
    vendor.models = [{"id": model}]
    provider = bureau.connect(model, account=name, key=KEY)
    vendor.answer(Turn("Hi", usage=(1000, 100)))
    expected = 1000 * entry["input_cost_per_token"] + 100 * entry["output_cost_per_token"]
    assert (provider.complete(HELLO).usage.cost, provider.window) == (
        pytest.approx(expected),
        entry["max_input_tokens"],
    )


def test_a_name_without_a_prefix_is_priced_only_for_its_own_vendor(bureau):
    costs = [
        bureau.connect(model, account="cohere", key=KEY).complete(HELLO).usage.cost
        for model in ("command-a-03-2025", "gpt-4o")
    ]
    assert costs == [pytest.approx(10 * 2.5e-6 + 5 * 1e-5), None]


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("groq", {"data": [{"id": "m", "context_window": 7000, "max_completion_tokens": 99}]}),
        (
            "mistral",
            {
                "data": [
                    {"id": "m", "max_context_length": 7000},
                    {"id": "e", "capabilities": {"completion_chat": False}},
                ]
            },
        ),
        ("together", b'[{"id": "m", "type": "chat", "context_length": 7000}, {"id": "e", "type": "embedding"}]'),
        ("moonshot", {"data": [{"id": "m", "context_length": 7000}]}),
        ("huggingface", {"data": [{"id": "m", "providers": [{"context_length": 9000}, {"context_length": 7000}, {}]}]}),
        ("vllm", {"data": [{"id": "m", "max_model_len": 7000}]}),
        ("llama-cpp", {"data": [{"id": "m", "meta": {"n_ctx": 7000, "n_ctx_train": 9000}}]}),
    ],
)
def test_each_shape_of_listing(world, name, page):
    world.add(name).pages["/models"] = page
    assert [(row.model, row.context_window) for row in world.open().models(account=name)] == [("m", 7000)]


def test_litellms_table_fills_a_listings_gaps(world):
    world.add("zai", "glm-other")
    world.add("minimax").pages["/models"] = failure(404)
    bureau = world.open()
    assert [bureau.check(model).account for model in ("glm-5", "MiniMax-M2.1")] == ["zai", "minimax"]
    assert "MiniMax-M2.1" in [row.model for row in bureau.models(account="minimax")]
    assert bureau.check("glm-next", account="zai").model == "glm-next"


@pytest.mark.parametrize(
    ("name", "variables", "url"),
    [
        ("ollama", {}, "http://localhost:11434/v1"),
        ("ollama", {"OLLAMA_HOST": "0.0.0.0"}, "http://127.0.0.1:11434/v1"),
        ("ollama", {"OLLAMA_HOST": ":5000"}, "http://127.0.0.1:5000/v1"),
        ("ollama", {"OLLAMA_HOST": "::1"}, "http://[::1]:11434/v1"),
        ("ollama", {"OLLAMA_HOST": "box.example:5000"}, "http://box.example:5000/v1"),
        ("ollama", {"OLLAMA_HOST": "https://ollama.com"}, "https://ollama.com/v1"),
        (
            "ollama_chat",
            {"OLLAMA_API_BASE": "http://box.example:1/", "OLLAMA_HOST": "other"},
            "http://box.example:1/v1",
        ),
        ("lm-studio", {}, "http://localhost:1234/v1"),
        ("LM_Studio", {"LM_STUDIO_API_BASE": "http://box.example/v1"}, "http://box.example/v1"),
        ("vllm", {}, "http://localhost:8000/v1"),
        ("hosted_vllm", {"HOSTED_VLLM_API_BASE": "http://box.example"}, "http://box.example/v1"),
        ("llama-cpp", {}, "http://127.0.0.1:8080/v1"),
    ],
)
def test_a_local_server_works_by_name_with_no_key(bureau, everywhere, monkeypatch, name, variables, url):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    assert bureau.check(account=name).model == MODEL and everywhere.urls("GET") == [f"{url}/models"]


def test_nothing_that_must_be_named_is_asked_unnamed(bureau, everywhere, monkeypatch):
    for row in later_services():
        for variable in row.variables if row.named_only and not row.cloud and "perplexity" not in row.name else ():
            monkeypatch.setenv(variable, KEY)
    for variable, value in {
        "OLLAMA_HOST": "box.example",
        "AWS_BEARER_TOKEN_BEDROCK": KEY,
        "AWS_REGION": "us-east-1",
    }.items():
        monkeypatch.setenv(variable, value)
    with pytest.raises(exarch.ConfigError, match="No account is set up"):
        bureau.connect(MODEL)
    assert not bureau.models() and not bureau.limits() and not everywhere.sent
    assert {"huggingface", "ollama", "bedrock"} <= {entry.id for entry in bureau.providers()}


def test_a_name_that_resolved_before_resolves_the_same_way_and_asks_no_later_host(world):
    world.add("openrouter", "shared", "dated-20260101")
    world.declare("lab", "mine")
    groq = world.add("groq", "shared", "dated", "mine", "only-here", "at-two")
    world.add("cerebras", "at-two")
    bureau = world.open()
    assert [bureau.check(model).account for model in ("shared", "dated", "mine")] == ["openrouter", "openrouter", "lab"]
    assert not groq.gets and bureau.check("only-here").account == "groq"
    with pytest.raises(exarch.ConfigError, match="Several accounts list 'at-two': groq; cerebras"):
        bureau.check("at-two")


@pytest.mark.parametrize(
    ("declared", "asked"),
    [
        ("groq", "groq"),
        ("Groq", "groq"),
        ("lm_studio", "lm-studio"),
        ("together", "together_ai"),
        ("bedrock", "bedrock"),
        ("ollama", "ollama_chat"),
    ],
)
def test_a_declaration_outranks_a_later_row(bureau, everywhere, monkeypatch, declared, asked):
    exarch.Wallet().add_endpoint(declared, "https://mine.example/v1")
    monkeypatch.setenv(key_variable(declared), KEY)
    assert bureau.check(MODEL, account=asked).account == bureau.check(MODEL).account == declared
    bureau.models()
    assert {request.url for request in everywhere.sent} == {"https://mine.example/v1/models"}


def test_a_declaration_keeps_its_variable_from_a_row_of_another_name(bureau, everywhere, monkeypatch):
    exarch.Wallet().add_endpoint("llama", "https://mine.example/v1")
    monkeypatch.setenv("LLAMA_API_KEY", KEY)
    bureau.models()
    with pytest.raises(exarch.ConfigError, match="meta_llama has no key"):
        bureau.connect(MODEL, account="meta_llama")
    assert everywhere.urls("GET") == ["https://mine.example/v1/models"]


def test_saved_keys_do_not_pass_between_a_row_and_a_declaration_of_its_name(bureau, everywhere, home):
    wallet = exarch.Wallet()
    wallet.set_key("groq", "gsk-for-groq-itself")
    older = bureau.connect(MODEL)
    (home / "config.toml").write_text('[services.groq]\nurl = "https://mine.example/v1"')
    for attempt in (lambda: bureau.connect(MODEL, account="groq"), lambda: older.complete(HELLO)):
        with pytest.raises(exarch.ConfigError, match=r"groq has no key|Connect again"):
            attempt()
    wallet.set_key("groq", "for-my-own-endpoint")
    bureau.connect(MODEL).complete(HELLO)
    (home / "config.toml").unlink()
    bureau.connect(MODEL).complete(HELLO)
    assert {(each.url.split("/")[2], each.headers["Authorization"]) for each in everywhere.sent} == {
        ("api.groq.com", "Bearer gsk-for-groq-itself"),
        ("mine.example", "Bearer for-my-own-endpoint"),
    }


def test_scrubbing_leaves_general_tokens_to_their_own_libraries(everywhere, monkeypatch):
    for variable in ("GROQ_API_KEY", "DEEPINFRA_API_KEY", "HF_TOKEN", "WANDB_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    bureau = exarch.Bureau.open(scrub=True, transport=everywhere)
    assert sorted(name for name, value in os.environ.items() if value == KEY) == ["HF_TOKEN", "WANDB_API_KEY"]
    assert [account.id for account in bureau.available()] == ["groq", "deepinfra"]


def test_names_are_distinct_and_litellms_prefixes_lead_to_them():
    rows = (*BUILT_IN, *later_services())
    assert all(service_for_prefix(row.name) is row for row in rows)
    prefixes = {
        "dashscope": "qwen",
        "openai": "openai",
        "vertex_ai": "vertex",
        "azure_ai": "azure",
        "opencode_go": "opencode-go",
    }
    assert {prefix: service_for_prefix(prefix).name for prefix in prefixes} == prefixes
    assert service_for_prefix("github_copilot") is None  # its adapter would go and sign in
    assert not any(row.declared for row in rows) and len(NAMED) == 18


def test_listing_every_service_imports_no_litellm():
    code = "import sys, exarch; assert len(exarch.providers(all=True)) > 110; assert 'litellm' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(version("litellm") != "1.117.1", reason="the rows are derived from the newest litellm in range")
def test_the_derived_rows_are_litellms():
    tool = Path(__file__).parents[2] / "tools" / "derive_hosts.py"
    derived = subprocess.run([sys.executable, tool, "--print"], check=True, capture_output=True, text=True)
    assert derived.stdout == DERIVED.read_text(), "Run tools/derive_hosts.py."


def test_the_manual_has_every_service_and_each_named_ones_variables():
    page = (Path(__file__).parents[2] / "docs" / "services.md").read_text("utf-8")
    words = [row.name for row in (*BUILT_IN, *later_services())]
    words += [name for row in (*BUILT_IN, *NAMED) if not row.cloud for name in (*row.variables, *row.setting_variables)]
    assert [word for word in words if f"`{word}`" not in page] == []


def test_ones_own_server_is_asked_again_before_a_later_host_gets_its_model(world):
    lab = world.declare("lab", "before")
    world.add("groq", "loaded-since", "only-here")
    assert world.open().check("before").account == "lab"
    lab.models = [{"id": "loaded-since"}]
    bureau = world.open()
    assert [bureau.check(model).account for model in ("loaded-since", "only-here")] == ["lab", "groq"]
    assert len(lab.gets) == 3


def test_a_misspelt_service_gets_near_matches(bureau):
    with pytest.raises(exarch.ConfigError, match="Near matches: groq"):
        bureau.connect(MODEL, account="grok")
