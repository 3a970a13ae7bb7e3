from itertools import count
from pathlib import Path

import pytest

import exarch
from exarch.testing import use_cassette
from tests.support.clouds.ollama import MODEL, Ollama
from tests.support.samples import PNG, encoded
from tests.support.vendor import Answer, failure
from tests.support.wires import Turn

LONG = "word " * 150
LEVELS = [False, "low", "low", "medium", "high", "high", "max"]


@pytest.fixture
def ollama():
    with Ollama() as server:
        yield server


@pytest.fixture(params=["named", "declared", "openai", "openai-responses", "anthropic"])
def provider(request, ollama, setenv, home, bureau):
    if request.param == "named":
        setenv(OLLAMA_HOST=ollama.origin)
        return bureau.connect("small", account="ollama")
    if request.param == "declared":
        ollama.declare(home)
        return bureau.connect("small")
    return bureau.connect("small", url=ollama.url, protocol=request.param)


def test_a_long_prompt_is_an_overflow(provider):
    assert provider.ask("Hello").text == "Hello there."
    with pytest.raises(exarch.ContextOverflowError, match="num_ctx") as raised:
        provider.ask(LONG)
    assert raised.value.limit == 100


def test_the_window_is_not_another_callers(provider, ollama):
    ollama.loaded_window = 9000
    assert provider.window == 100


@pytest.mark.parametrize("options", [{"num_ctx": 400}, {"extra_body": {"options": {"num_ctx": 400}}}])
def test_the_caller_sets_the_window(provider, ollama, options):
    ollama.usual_window = 280
    with pytest.raises(exarch.ContextOverflowError):
        provider.ask(LONG * 2)
    assert provider.window == 280
    assert provider.ask(LONG * 2, options=options).text == "Hello there."
    assert provider.window == 400


@pytest.mark.parametrize(("protocol", "counts"), [("openai", (100, 3)), ("openai-responses", (90, 30))])
@pytest.mark.parametrize("stop", ["end", "length"])
def test_counts_that_show_a_cut_prompt_are_an_overflow(ollama, protocol, counts, stop):
    ollama.default, provider = (
        Turn("On and on", usage=counts, stop=stop),
        ollama.connect(protocol, MODEL, max_tokens=50),
    )
    with pytest.raises(exarch.ContextOverflowError) as raised:
        provider.ask("Hello")
    assert raised.value.reply.text == "On and on"


def test_a_model_that_was_loaded_under_another_name_has_its_window(ollama):
    ollama.loaded_as, ollama.default = "copy:latest", Turn("On and on", usage=(90, 30))
    provider = ollama.connect("anthropic", MODEL, max_tokens=50)
    assert provider.window == 100
    with pytest.raises(exarch.ContextOverflowError):
        provider.ask("Hello")


@pytest.mark.parametrize(("odd", "at"), [(Answer(b"<html>"), 1), (failure(404), 1), (failure(401), 0)])
def test_one_odd_answer_from_a_gateway_does_not_end_the_checks(ollama, bureau, monkeypatch, odd, at):
    provider, page, asked = ollama.connect(model=MODEL, bureau=bureau), ollama.page, count()
    monkeypatch.setattr(ollama, "page", lambda request: odd if next(asked) == at else page(request))
    provider.ask("Hello")
    with pytest.raises(exarch.ContextOverflowError):
        provider.ask(LONG)


def test_a_finished_reply_does_not_wait_long_for_its_check(ollama, monkeypatch):
    provider, page = ollama.connect(model=MODEL), ollama.page
    monkeypatch.setattr("exarch.engine.ollama._PATIENCE", 0.5)
    monkeypatch.setattr(ollama, "page", lambda request: Answer(then="silence") if ollama.posts else page(request))
    assert provider.ask("Hello").text == "Hello there."


@pytest.mark.parametrize(
    ("model", "sent"),
    [("qwen3:8b", [False, *[True] * 6]), ("gpt-oss:20b", LEVELS), ("hf.co/unsloth/GPT-OSS-20b:Q4", LEVELS)],
)
def test_each_effort_is_sent_as_the_model_takes_it(ollama, monkeypatch, model, sent):
    monkeypatch.setattr("tests.support.clouds.ollama.MODEL", model)
    for effort in ("none", "minimal", "low", "medium", "high", "xhigh", "max"):
        ollama.connect(model=model, effort=effort).ask("Hello")
    assert [each.body["think"] for each in ollama.posts] == sent


def test_a_server_that_was_starting_is_still_found_out(ollama, bureau, monkeypatch):
    provider, page = ollama.connect(model=MODEL, bureau=bureau), ollama.page
    monkeypatch.setattr(ollama, "page", lambda request: page(request) if ollama.posts else failure(503))
    with pytest.raises(exarch.ContextOverflowError):
        provider.ask(LONG)


def test_a_server_that_was_down_at_connect_is_found_out_under_an_untagged_name(ollama, home, bureau, monkeypatch):
    ollama.declare(home)
    with monkeypatch.context() as patch:
        patch.setattr(ollama, "page", lambda request: failure(503))
        provider = bureau.connect("small", account="lab")
    with pytest.raises(exarch.ContextOverflowError):
        provider.ask(LONG)


def test_with_a_fallback_behind_it_it_gets_two_attempts(ollama, vendor, bureau):
    ollama.default = failure(503)
    provider = ollama.connect(model=MODEL, bureau=bureau, fallback=[vendor.connect(bureau=bureau)])
    assert (provider.ask("Hello").text, len(ollama.posts)) == ("Hello there.", 2)


@pytest.mark.parametrize("text", ["<think>Hm</think>\n\nYes", "Hm</think>Yes"])
def test_reasoning_that_a_model_leaves_in_its_text_is_no_part_of_the_answer(ollama, text):
    reply = ollama.answer(Turn(list(text))).connect(model=MODEL).ask("Hello")
    assert (reply.reasoning, reply.text) == ("Hm", "Yes")


def test_what_its_own_route_is_sent(ollama):
    def add(a: int, b: int):
        return a + b

    ollama.answer(Turn(reasoning="Hmm.", calls=[("add", {"a": 40, "b": 2})]), "Done.")
    ollama.connect(model=MODEL, max_tokens=9).ask(
        "What is <think>this</think>?", PNG, tools=[add], options={"top_k": 3}
    )
    body = ollama.last.body
    question, turn, result = body["messages"]
    assert question == {"role": "user", "content": "What is <think>this</think>?", "images": [encoded(PNG)]}
    assert (turn["thinking"], turn["tool_calls"][0]["function"]["arguments"]) == ("Hmm.", {"a": 40, "b": 2})
    assert (result["tool_name"], result["content"]) == ("add", "42")
    assert (body["options"], body["truncate"], body["shift"]) == ({"num_predict": 9, "top_k": 3}, False, False)


def test_another_server_with_such_names_is_asked_once(vendor):
    vendor.models = [{"id": MODEL}]
    provider = vendor.connect(model=MODEL)
    provider.ask("Hello"), provider.ask("Hello")
    assert [each.path for each in vendor.gets + vendor.posts] == [
        "/v1/models",
        "/api/ps",
        *["/v1/chat/completions"] * 2,
    ]


def test_a_cassette_replays_the_overflow(ollama, tmp_path):
    for _ in range(2):
        before = len(ollama.posts + ollama.gets)
        with use_cassette(tmp_path / "test.yaml"):
            provider = ollama.connect(model=MODEL)
            assert provider.ask("Hello").text == "Hello there."
            with pytest.raises(exarch.ContextOverflowError):
                provider.ask(LONG)
    assert len(ollama.posts + ollama.gets) == before


def test_a_cassette_from_the_released_version_replays(vendor):
    with use_cassette(Path(__file__).parent / "released" / "ollama.yaml"):
        assert exarch.ask("Hello", model="small", url=vendor.url).text == "Hello there."
    assert not vendor.gets + vendor.posts


def test_a_loaded_models_window_is_listed(ollama, setenv, bureau):
    setenv(OLLAMA_HOST=ollama.origin)
    ollama.loaded_window = 100
    assert [row.context_window for row in bureau.models(account="ollama")] == [100]
