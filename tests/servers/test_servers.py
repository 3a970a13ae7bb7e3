import threading
from typing import Literal

import pydantic
import pytest

import exarch

pytestmark = [pytest.mark.servers, pytest.mark.timeout(400)]
WIRES = ("openai", "openai-responses", "anthropic")
SERVED = [*((name, wire) for name in ("llama", "ollama", "proxy") for wire in WIRES), ("proxy", "gemini")]
LONG = "word " * 900
STORY = exarch.Request([{"role": "user", "content": "Write a long story about a lighthouse."}])


class Colour(pydantic.BaseModel):
    colour: Literal["red", "green", "blue"]


def user(text):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


CAPITALS = exarch.Request(
    [
        *(user("Capital of Peru?"), said("It is Lima."), user("Capital of Japan?"), said("It is Tokyo.")),
        user("Capital of France?"),
    ]
)


def examples():
    """So small a model calls a tool only once it has been shown how."""
    for number, (city, weather) in enumerate((("Paris", "sunny"), ("Tokyo", "rainy"), ("Lima", "windy"))):
        function = {"name": "get_weather", "arguments": f'{{"city": "{city}"}}'}
        yield user(f"What is the weather in {city}?")
        yield said(None) | {"tool_calls": [{"id": f"call_{number}", "type": "function", "function": function}]}
        yield {"role": "tool", "tool_call_id": f"call_{number}", "content": weather}
        yield said(f"It is {weather} in {city}.")


@pytest.fixture(params=SERVED, ids="-".join)
def served(request):
    return request.getfixturevalue(request.param[0]), request.param[1]


@pytest.fixture
def connect(served):
    server, wire = served
    url = f"{server.origin}/{'v1beta' if wire == 'gemini' else 'v1'}"
    return lambda **options: exarch.connect(
        server.model, url=url, protocol=wire, key=server.key, temperature=0, **options
    )


def test_text_streams_and_is_counted(connect):
    deltas = []
    reply = connect(max_tokens=40).complete(CAPITALS, deltas.append)
    assert "Paris" in reply.text == "".join(delta.text for delta in deltas)
    assert (reply.stop_reason, len(deltas) > 1) == ("end", True)
    assert reply.usage.unreported or reply.usage.input > reply.usage.output > 0


def test_a_cap_is_never_taken_for_the_end(connect):
    assert connect(max_tokens=16).complete(STORY).stop_reason == "length"


def test_a_tool_loop(connect):
    asked = []

    def get_weather(city: str):
        """Get the weather in a city."""
        asked.append(city)
        return "snowy"

    chat = connect(max_tokens=60).chat(tools=[get_weather], transcript=list(examples()))
    assert "snow" in chat.ask("What is the weather in Oslo?").text
    assert asked == ["Oslo"]


def test_a_schema(connect):
    shown = [("blood", "red"), ("grass", "green"), ("a rose", "red")]
    turns = [
        each for thing, hue in shown for each in (user(f"What colour is {thing}?"), said(f'{{"colour": "{hue}"}}'))
    ]
    reply = connect(max_tokens=40).chat(transcript=turns).ask("What colour is the sky?", schema=Colour)
    assert isinstance(reply.value, Colour)


@pytest.mark.parametrize("transcript", [[user(LONG)], [user(LONG), said("Yes."), user("Hi")]], ids=["one", "earlier"])
def test_overflow(connect, served, transcript):
    with pytest.raises(exarch.ContextOverflowError) as raised:
        connect(max_tokens=20).complete(exarch.Request(transcript))
    assert raised.value.limit == served[0].window


def test_cancel(connect):
    """The cap is low because the proxy may let its upstream write on, and the next request waits for that."""
    cancel = exarch.Cancel()
    with pytest.raises(exarch.CancelledError) as raised:
        connect(max_tokens=48).complete(STORY, lambda _: cancel.cancel(), cancel)
    assert raised.value.reply.text
    assert "Paris" in connect(max_tokens=20).complete(CAPITALS).text


def test_a_crash_stalls_a_reply_and_a_restart_is_waited_out(connect, served):
    server = served[0]
    provider = connect(max_tokens=600, retry=exarch.RetryPolicy(transient_attempts=400, transient_ceiling=0.5))
    reply = provider.complete(STORY, lambda _: server.stop())
    starting = threading.Thread(target=server.start)
    starting.start()
    try:
        assert (reply.stop_reason, bool(reply.text)) == ("stalled", True)
        assert "Paris" in provider.complete(CAPITALS).text
    finally:
        starting.join()


def test_local_servers_by_name(llama, ollama, monkeypatch):
    monkeypatch.setenv("LLAMA_CPP_API_BASE", llama.origin)
    monkeypatch.setenv("OLLAMA_HOST", ollama.origin.removeprefix("http://"))
    for account in ("llama-cpp", "ollama"):
        provider = exarch.connect(account=account, temperature=0, max_tokens=20)
        assert provider.window == llama.window
        assert "Paris" in provider.complete(CAPITALS).text


def test_ollamas_window_can_be_set(ollama, home):
    (home / "config.toml").write_text(
        f'[services.mine]\nurl = "{ollama.origin}/v1"\nprotocol = "openai"\nkey = "none"\n'
    )
    provider = exarch.connect("smol", max_tokens=5)
    assert provider.complete(exarch.Request([user(LONG)], options={"num_ctx": 1024})).usage.input > 900
    assert provider.window == 1024
    with pytest.raises(exarch.ContextOverflowError):
        provider.ask(LONG)
