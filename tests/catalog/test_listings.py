"""Each service's listing, as `models()` shows it."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exarch.catalog import listing, sources
from exarch.catalog.listing import FetchState
from tests.support.vendor import KEY, Answer, failure
from tests.support.world import HELLO

pytest_plugins = ["tests.support.world"]


def windows(bureau, **options):
    return {row.model: row.context_window for row in bureau.models(**options)}


def query(request):
    return {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}


def test_anthropic_is_paged_to_the_end(world):
    pages = {
        None: {"data": [{"id": "claude-a", "max_input_tokens": 1_000_000}], "has_more": True, "last_id": "claude-a"},
        "claude-a": {"data": [{"id": "claude-b", "max_input_tokens": None}], "has_more": False, "last_id": "claude-b"},
    }
    vendor = world.add("anthropic")
    vendor.pages["/models"] = lambda request: pages[query(request).get("after_id")]
    assert windows(world.open()) == {"claude-a": 1_000_000, "claude-b": None}
    assert [(get.headers["x-api-key"], query(get)["limit"]) for get in vendor.gets] == [(KEY, "1000")] * 2


def test_gemini_is_paged_and_keeps_only_models_that_generate(world):
    def model(name, method):
        return {"name": f"models/{name}", "inputTokenLimit": 1_048_576, "supportedGenerationMethods": [method]}

    pages = {
        None: {"models": [model("flash", "generateContent"), model("embed", "embedContent")], "nextPageToken": "a+b="},
        "a+b=": {"models": [model("pro", "generateContent")], "nextPageToken": ""},
    }
    vendor = world.add("gemini")
    vendor.pages["/models"] = lambda request: pages[query(request).get("pageToken")]
    assert windows(world.open()) == {"flash": 1_048_576, "pro": 1_048_576}
    assert all(get.headers["x-goog-api-key"] == KEY and KEY not in get.path for get in vendor.gets)


@pytest.mark.parametrize(
    ("service", "fields", "window"),
    [
        ("openai", {}, None),
        ("deepseek", {"context_window": 1_000_000}, 1_000_000),
        ("openrouter", {"context_length": 262_144}, 262_144),
        ("openrouter", {"context_length": None}, None),
        ("xai", {"context_length": 500_000}, 500_000),
        ("qwen", {}, None),
        ("opencode-zen", {"limit": {"context": 300_000, "output": 32_000}}, 300_000),
    ],
)
def test_a_service_states_its_window(world, service, fields, window):
    world.add(service, {"id": "m", **fields})
    assert windows(world.open(), account=service) == {"m": window}


def test_local_servers_state_the_window_that_they_serve(world):
    world.declare(
        "lab",
        {"id": "llama.cpp", "meta": {"n_ctx": 4096, "n_ctx_train": 131_072}},
        {"id": "old llama.cpp", "meta": {"n_ctx_train": 131_072}},
        {"id": "vllm", "max_model_len": 32_768},
        {"id": "zero", "context_length": 0},
        {"id": "flag", "context_length": True},
    )
    expected = {"llama.cpp": 4096, "old llama.cpp": None, "vllm": 32_768, "zero": None, "flag": None}
    assert windows(world.open()) == expected


def test_a_declared_endpoint_lists_on_every_protocol(world, protocol):
    world.declare("lab", "one", "two", protocol=protocol)
    assert list(windows(world.open())) == ["one", "two"]


@pytest.mark.parametrize(
    ("page", "names"),
    [(Answer(b'[{"id": "bare"}]'), ["bare"]), ({"object": "list", "data": None}, []), ({"data": []}, [])],
)
def test_other_envelopes(world, page, names):
    world.declare("lab").pages["/models"] = page
    rows = world.open().models()
    assert ([row.model for row in rows], rows.notes) == (names, [])


def test_opencode_names_each_models_wire_but_not_where_the_key_goes(world):
    elsewhere = world.declare("other")
    api = {"messages": {"base_url": elsewhere.url}}
    vendor = world.add("opencode-go", {"id": "qwen", "api": api}, {"id": "glm", "api": {"chat-completions": {}}})
    bureau = world.open()
    for model in ("qwen", "glm"):
        bureau.connect(model, account="opencode-go").complete(HELLO)
    assert [post.path for post in vendor.posts] == ["/v1/anthropic/v1/messages", "/v1/openai/v1/chat/completions"]
    assert "authorization" not in vendor.gets[0].headers and not elsewhere.posts


@pytest.mark.parametrize("cursor", ["same", "new"])
def test_a_listing_that_pages_forever_is_refused(world, cursor):
    vendor = world.add("anthropic")
    vendor.pages["/models"] = lambda _: {
        "data": [{"id": "m"}],
        "has_more": True,
        "last_id": "m" if cursor == "same" else f"m{len(vendor.gets)}",
    }
    rows = world.open().models()
    assert not rows and "does not end within 100 pages" in rows.notes[0]
    assert len(vendor.gets) == (2 if cursor == "same" else 100)


def test_too_many_models_on_one_page_are_refused(world, monkeypatch):
    monkeypatch.setattr(sources, "MOST_MODELS", 3)
    world.declare("lab", *"abcd")
    rows = world.open().models()
    assert not rows and "3 models" in rows.notes[0]


@pytest.mark.parametrize("page", [Answer(b"<html>Sign in</html>"), {"status": "ok"}, {"data": "none"}, failure(500)])
def test_an_answer_that_is_no_listing_is_told(world, page):
    world.declare("lab").pages["/models"] = page
    (note,) = world.open().models().notes
    assert note.startswith("lab could not be listed: ")


def test_names_that_a_terminal_would_obey_are_left_out(world):
    world.declare("lab", "fine", "evil\x1b[2J", "two\nlines", " ", "x" * 501, {"id": 7})
    assert list(windows(world.open())) == ["fine"]


FIELDS = ("pricing", "prompt", "completion", "overrides", "utc_days", "utc_start", "min_prompt_tokens", "limit",
          "context", "context_length", "meta", "aliases", "supported_parameters", "api")  # fmt: skip
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "1e999", "nan", "-1", "0.5", "monday"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=4),
    max_leaves=8,
)


def test_no_entry_can_spoil_a_listing(world):
    vendor = world.add("openrouter")
    bureau = world.open()

    @settings(max_examples=30)
    @given(st.lists(st.dictionaries(st.sampled_from(FIELDS), ANYTHING), max_size=4), ANYTHING)
    def check(entries, stray):
        vendor.models = [stray, *({**entry, "id": f"m{at}"} for at, entry in enumerate(entries))]
        rows = bureau.models(fresh=True)
        assert [row.model for row in rows] == [f"m{at}" for at in range(len(entries))] and not rows.notes

    check()


def test_a_hung_endpoint_holds_up_no_other(world, monkeypatch):
    world.declare("hung").pages["/models"] = Answer(then="silence")
    world.declare("down").pages["/models"] = failure(503)
    world.declare("lab", "m")
    bureau = world.open()
    pumped = bureau.listing()
    landing = pumped.pump()
    assert {next(landing), next(landing)} == {"lab", "down"}
    states = [pumped.state(name) for name in ("hung", "down", "lab")]
    assert states == [FetchState.loading, FetchState.failed, FetchState.ready]
    monkeypatch.setattr(listing, "PATIENCE", 0.2)
    rows = bureau.models()
    assert [row.model for row in rows] == ["m"]
    assert rows.notes[0] == "hung could not be listed: it did not answer in time."


def test_a_slow_account_is_waited_for_when_it_is_the_only_one(world, monkeypatch):
    monkeypatch.setattr(listing, "PATIENCE", 0.01)
    world.declare("slow").pages["/models"] = lambda _: time.sleep(0.2) or {"data": [{"id": "m"}]}
    assert list(windows(world.open())) == ["m"]


def test_the_filter_wants_every_word_in_any_order(world):
    world.declare("lab", "Big-Red", "big-blue")
    world.declare("home", "big-red")
    assert [(row.account, row.model) for row in world.open().models("RED lab")] == [("lab", "Big-Red")]
