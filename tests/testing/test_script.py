import pickle

import pytest

import exarch
from exarch.testing import Step, call, scripted, stall, using
from tests.support.command import python

HI = exarch.Request([{"role": "user", "content": "Hi"}])


def test_plays_reasoning_and_text_in_order():
    heard = []
    reply = scripted(Step("One two ", reasoning="Hmm", usage=exarch.Usage(3, 2, cost=0.5))).complete(HI, heard.append)
    assert heard == [exarch.Think("Hmm"), exarch.Say("One"), exarch.Say(" two"), exarch.Say(" ")]
    assert (reply.text, reply.usage.cost, reply.stop_reason) == ("One two ", 0.5, "end")


def test_plays_calls_stalls_and_errors():
    provider = scripted(call("add", name=1), stall("Once"), exarch.RefusedError("Slow down."))
    called, stalled = provider.complete(HI), provider.complete(HI)
    assert (called.stop_reason, called.tool_calls[0].arguments) == ("tool_calls", {"name": 1})
    assert (stalled.stop_reason, stalled.cut_short.kind, stalled.usage.unreported) == ("stalled", "stalled", 1)
    with pytest.raises(exarch.RefusedError):
        provider.complete(HI)
    with pytest.raises(exarch.ConfigError, match="no reply for request 4"):
        provider.complete(HI)


def test_keeps_each_request_as_it_was():
    provider, transcript = (
        scripted(then=lambda request: request.transcript[0]["content"]),
        [{"role": "user", "content": "a"}],
    )
    assert provider.submit(exarch.Request(transcript, system="Echo.")).result().text == "a"
    transcript[0]["content"] = "b"
    assert (provider.requests[0].transcript[0]["content"], provider.requests[0].system) == ("a", "Echo.")


def test_can_be_cancelled():
    cancel = exarch.Cancel()
    with pytest.raises(exarch.CancelledError) as caught:
        scripted("One two").complete(HI, lambda _: cancel.cancel(), cancel)
    assert caught.value.reply.text == "One"


def test_pickles():
    assert pickle.loads(pickle.dumps(scripted("Hello"))).ask("Hi").text == "Hello"


def test_stands_in_for_the_top_level_functions_within_the_block():
    with using(scripted("Scripted.")):
        assert exarch.ask("Hi", model="any").text == "Scripted."
    with pytest.raises(exarch.ConfigError, match="No account"):
        exarch.ask("Hi", model="any")


def test_needs_no_litellm_network_or_home(home):
    script = """
import sys
def forbid(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo")
    assert event != "open" or sys.argv[1] not in str(arguments[0])
sys.addaudithook(forbid)
import exarch
with exarch.testing.using(exarch.testing.scripted('{"value": 3}')):
    print(exarch.ask("Count", schema=int).value, "litellm" in sys.modules)
"""
    assert python(script, home).stdout == "3 False\n"
    assert not list(home.iterdir())


def test_a_stand_in_knows_the_callers_max_tokens():
    with using(scripted(Step("Once", stop_reason="length"))):
        assert exarch.ask("A story", max_tokens=1).text == "Once"
