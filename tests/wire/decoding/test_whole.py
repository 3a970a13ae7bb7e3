"""A body that was not streamed, as a Batch API returns it."""

import subprocess
import sys

import pytest

from exarch import Request, Usage
from exarch.wire.decoder import MISSHAPEN, ErrorFrame
from tests.support import strict
from tests.support.asking import HELLO, USER
from tests.support.wires import Turn, whole

TURNS = [
    Turn("Blue sky", "Let me see", model="served-1"),
    Turn("Adding", calls=[("add", {"a": 1}), ("add", {"a": 1})]),
    Turn("Blue s", stop="length"),
    Turn("", stop="refusal"),
    Turn("Uncounted", usage=None),
    Turn("Priced", cost=0.25),
]


@pytest.mark.parametrize("turn", TURNS)
def test_it_gives_the_reply_that_its_stream_gives(vendor, any_provider, protocol, read_whole, turn):
    streamed = vendor.answer(turn) and any_provider.complete(HELLO)
    decoder = read_whole(protocol, whole(protocol, turn))
    reply = decoder.reply(streamed.usage, streamed.message.get("native", {}).get("origin"), 1)
    assert decoder.finished and reply == streamed
    assert (reply.id, reply.model) == (streamed.id, streamed.model)
    tally = decoder.tally()
    assert (tally and (tally.input, tally.output, tally.stated_cost)) == (turn.usage and (*turn.usage, turn.cost))


def test_an_error_is_no_reply(protocol, read_whole):
    with pytest.raises(ErrorFrame):
        read_whole(protocol, strict.error_body(protocol, "It failed."))


@pytest.mark.parametrize("body", [{}, {"choices": [{}], "output": 3, "candidates": [3]}, []])
def test_a_body_of_another_shape_never_finishes(protocol, read_whole, body):
    try:
        finished = read_whole(protocol, body).finished
    except MISSHAPEN:
        finished = False
    assert not finished


def test_anthropics_citations_are_read_from_the_block(read_whole):
    body = whole("anthropic", Turn("a"))
    body["content"][0]["citations"] = [{"url": "https://example.invalid/", "title": "T"}]
    assert [each.title for each in read_whole("anthropic", body).reply(Usage(), "here", 1).citations] == ["T"]


@pytest.mark.parametrize("protocol", ["openai", "openai-responses", "gemini"])
def test_logprobs_are_the_same_streamed_and_whole(vendor, any_provider, protocol, read_whole):
    turn = Turn(["Ye", "s"], logprobs=[{"No": -3.0, "Ye": -0.1}, {"s": 1e-7}])
    streamed = vendor.answer(turn) and any_provider.complete(Request([USER], logprobs=2))
    assert [(each.token, each.logprob) for each in streamed.logprobs] == [("Ye", -0.1), ("s", 0)]
    assert [each.token for each in streamed.logprobs[0].top] == ["Ye", "No"]
    assert read_whole(protocol, whole(protocol, turn)).logprobs == streamed.logprobs


def test_reading_replies_and_fitting_schemas_import_no_litellm():
    modules = [f"exarch.wire.{wire}.decoder" for wire in ("chat", "responses", "anthropic", "gemini")]
    program = (
        f"import sys, exarch.wire.schemas, {', '.join(modules)}; print({{'litellm', 'pydantic'}} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"
