"""What works on any account, on each wire of each cloud."""

import os
import pickle
import time

import pydantic
import pytest

import exarch
from exarch.testing import use_cassette
from tests.support.clouds.bedrock import ACCESS_KEY, SECRET_KEY
from tests.support.samples import PDF, PNG, encoded
from tests.support.vendor import KEY, Answer, stall
from tests.support.wires import Turn

MODELS = [
    ("bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
    ("bedrock", "us.amazon.nova-pro-v1:0"),
    ("azure", "old"),
    ("azure", "new"),
    ("azure", "writer"),
    ("vertex", "gemini-3.8-flash"),
    ("vertex", "claude-sonnet-4-5@20250929"),
    ("vertex", "meta/llama-4-scout-17b-16e-instruct-maas"),
]
SECRETS = (KEY, ACCESS_KEY, SECRET_KEY, "ya29.")


class Label(pydantic.BaseModel):
    mood: str


@pytest.fixture(params=MODELS, ids="-".join)
def choice(request):
    return dict(zip(("account", "model"), request.param, strict=True))


@pytest.fixture
def cloud(request, choice):
    return request.getfixturevalue(choice["account"])


@pytest.fixture
def provider(cloud, choice, bureau):
    return bureau.connect(**choice)


def adding(choice, *pairs):
    """gpt-4o does not reason, and Gemini signs its calls only in a turn that does."""
    return Turn("Adding.", "" if choice["model"] == "old" else "Hmm.", [("add", {"a": a, "b": b}) for a, b in pairs])


def add(a: int, b: int):
    """Add two numbers."""
    return a + b


def test_an_answer_comes_with_its_cost_and_window(provider, cloud, choice):
    reply = provider.ask("Hello", system="Be brief.")
    assert (reply.text, reply.usage.input, reply.usage.output) == ("Hello there.", 10, 5)
    assert 0 < reply.usage.cost < 0.001
    assert reply.account == choice["account"]
    assert provider.window >= 128_000
    assert "Be brief." in cloud.last.text


def test_a_tool_loop_and_a_later_turn_without_tools(provider, cloud, choice):
    cloud.answer(adding(choice, (1, 2), (40, 2)), "Done.")
    reply = provider.ask("Add them", tools=[add])
    assert (reply.text, "42" in cloud.last.text) == ("Done.", True)
    history = [{"role": "user", "content": "Add them"}, *reply.messages, {"role": "user", "content": "Thanks"}]
    assert provider.complete(exarch.Request(history)).text == "Hello there."
    assert not cloud.refused


def test_a_schema(provider, cloud):
    cloud.answer('{"mood": "glad"}')
    assert provider.ask("How is it?", schema=Label).value == Label(mood="glad")
    assert "mood" in cloud.last.text


def test_attachments(provider, cloud):
    provider.ask("Compare these", PNG, PDF, PDF)
    assert (cloud.last.text.count(encoded(PNG)), cloud.last.text.count(encoded(PDF))) == (1, 2)


def test_a_long_conversation(provider, cloud):
    chat = provider.chat(system="Be brief.")
    for turn in range(7):
        chat.ask(f"Question {turn}", PDF)
    assert (cloud.last.text.count("Hello there."), cloud.last.text.count(encoded(PDF))) == (6, 7)


def test_cancel_hangs_up_and_keeps_the_text(provider, cloud):
    cloud.answer(stall("Once", then="hang"))
    cancel = exarch.Cancel()
    with pytest.raises(exarch.CancelledError) as raised:
        provider.complete(exarch.Request([{"role": "user", "content": "Hi"}]), lambda _: cancel.cancel(), cancel)
    assert raised.value.reply.text == "Once"
    assert cloud.hung_up.wait(10)


def test_one_refusal_holds_every_provider(provider, cloud, choice, bureau):
    cloud.answer(Answer({"message": "Too many requests"}, 429, {"retry-after": "3600"}))
    for each in (provider, bureau.connect(**choice)):
        with pytest.raises(exarch.RefusedError) as raised:
            each.ask("Hello")
        assert raised.value.resets_at.timestamp() == pytest.approx(time.time() + 3600, abs=120)
    assert len(cloud.posts) == 1


def test_map_under_a_spend_cap(provider, cloud, tmp_path):
    cloud.default = '{"mood": "glad"}'
    rows = [{"text": f"Row {n}"} for n in range(5)]
    provider.map(rows, "Label the mood of: {text}", schema=Label, out=tmp_path / "out.jsonl", max_cost=5)
    assert (tmp_path / "out.jsonl").read_text().count("glad") >= 5
    assert len(cloud.posts) == 5


def test_a_cassette_holds_no_secret_and_replays_with_no_set_up(cloud, choice, tmp_path, monkeypatch):
    def program():
        reply = exarch.ask("Add them", tools=[add], **choice)
        return reply.text, reply.usage

    cloud.answer(adding(choice, (1, 2)), "Trois, voilà.")
    with use_cassette(cassette := tmp_path / "test.yaml"):
        recorded = program()
    assert not [secret for secret in SECRETS if secret in cassette.read_text()]
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_OPENAI", "GOOGLE_"))]:
        if name != "AWS_EC2_METADATA_DISABLED":
            monkeypatch.delenv(name)
    sent = len(cloud.posts + cloud.gets)
    with use_cassette(cassette):
        assert program() == recorded
    assert len(cloud.posts + cloud.gets) == sent


def test_no_secret_is_logged_pickled_or_raised(cloud, choice, caplog):
    caplog.set_level(1)
    provider = exarch.connect(**choice)
    cloud.answer(lambda request: Answer({"message": f"Bad request: {request.headers}"}, 400))
    with pytest.raises(exarch.ApiError) as raised:
        provider.ask("Hello")
    shown = f"{caplog.text} {provider!r} {pickle.dumps(provider)} {pickle.dumps(raised.value)}"
    assert not [secret for secret in SECRETS if secret in shown]
    assert pickle.loads(pickle.dumps(provider)).ask("Hello").text == "Hello there."


def test_a_cloud_is_not_touched_unless_it_is_named(cloud, choice, bureau):
    with pytest.raises(exarch.ConfigError):
        bureau.connect(choice["model"])
    assert choice["account"] in [entry.id for entry in bureau.providers()]
    assert not (cloud.gets or cloud.posts or getattr(cloud, "tokens", None))
