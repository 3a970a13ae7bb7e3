import asyncio
import gc

import pytest

import exarch
from tests.support.vendor import KEY, MODEL, Answer, failure, stall
from tests.support.wires import Turn


def test_gives_the_whole_answer(vendor, any_provider):
    vendor.answer(Turn("Rayleigh scattering.", reasoning="Think of light."))
    reply = any_provider.ask("Why is the sky blue?", system="Be brief.")
    assert (str(reply), reply.reasoning, reply.value) == ("Rayleigh scattering.", "Think of light.", None)
    assert (reply.usage.input, reply.usage.output) == (10, 5)
    assert "Be brief." in vendor.last.text


def test_top_level_ask_takes_the_options_of_connect_and_of_ask(vendor):
    reply = exarch.ask("Hi", model=MODEL, url=vendor.url, key=KEY, temperature=0.5, system="Be brief.")
    assert reply.text == "Hello there."
    assert vendor.last.body["temperature"] == 0.5
    assert [message["content"] for message in vendor.last.body["messages"]] == ["Be brief.", "Hi"]


def test_a_misplaced_option_is_named(provider):
    with pytest.raises(TypeError, match=r"takes no temperature.*connect"):
        provider.ask("Hi", temperature=0)


def test_works_inside_a_running_event_loop(provider):
    async def cell():
        return provider.ask("Hi").text

    assert asyncio.run(cell()) == "Hello there."


def test_a_stall_that_nobody_saw_is_retried_without_doubling(vendor, any_provider):
    vendor.answer(stall("Once upon"), "Once upon a time.")
    reply = any_provider.ask("A story")
    assert (reply.text, reply.usage.unreported, reply.usage.cost) == ("Once upon a time.", 1, None)


def test_a_stall_that_was_read_raises_with_its_text(vendor, any_provider):
    vendor.answer(stall("Once upon"))
    heard = []
    with pytest.raises(exarch.TruncatedError) as caught:
        any_provider.ask("A story", on_delta=heard.append)
    assert caught.value.reply.text == "".join(delta.text for delta in heard) == "Once upon"
    assert len(vendor.posts) == 1


@pytest.mark.parametrize("stop", ["length", "refusal"])
def test_a_reply_that_the_service_cut_off_raises(vendor, any_provider, stop):
    vendor.answer(Turn("Once upon", stop=stop))
    with pytest.raises(exarch.TruncatedError) as caught:
        any_provider.ask("A story")
    assert (caught.value.reply.text, caught.value.usage.output) == ("Once upon", 5)


def test_plain_text_at_the_callers_own_limit_is_an_answer(vendor, bureau, protocol):
    provider = vendor.answer(Turn("Once upon", stop="length")).connect(protocol, bureau=bureau, max_tokens=5)
    reply = provider.ask("A story")
    assert (reply.text, reply.stop_reason) == ("Once upon", "length")


@pytest.mark.parametrize(
    ("turn", "options"),
    [(Turn('{"value": 1', stop="length"), {"schema": int}), (Turn(reasoning="Hmm", stop="length"), {})],
    ids=["schema", "only reasoning"],
)
def test_anything_else_at_the_callers_limit_raises(vendor, bureau, turn, options):
    with pytest.raises(exarch.TruncatedError):
        vendor.answer(turn).connect(bureau=bureau, max_tokens=5).ask("Hi", **options)


@pytest.mark.parametrize("parts", [(), ("",), (" \n",), (None,), (["a", "b"],), ({"role": "user"},)])
def test_a_prompt_that_is_no_prompt_is_refused_unsent(vendor, provider, parts):
    with pytest.raises(exarch.InputError):
        provider.ask(*parts)
    assert not vendor.posts


def test_a_reply_can_be_part_of_the_next_prompt(vendor, provider):
    provider.ask("Translate:", provider.ask("Greet me"))
    assert vendor.last.body["messages"][0]["content"] == "Translate:\n\nHello there."


def test_a_stream_gives_the_text_and_then_the_reply(vendor, any_provider):
    vendor.answer(Turn("One two three", reasoning="Count."))
    with any_provider.stream("Count") as stream:
        assert list(stream) == ["One", " two", " three"]
    assert (stream.reply.text, stream.reply.usage.output) == ("One two three", 5)


def test_reading_the_reply_first_finishes_the_stream(provider):
    stream = provider.stream("Hi")
    assert next(stream) == "Hello"
    assert stream.reply.text == "Hello there."


def test_a_stream_can_give_every_delta(vendor, provider):
    vendor.answer(failure(503), Turn("Yes", reasoning="Hmm"))
    assert [type(delta) for delta in provider.stream("Hi").deltas()] == [exarch.Retry, exarch.Think, exarch.Say]


def test_a_stream_that_breaks_off_raises_now_and_later(vendor, provider):
    stream, read = vendor.answer(stall("One two")) and provider.stream("Count"), []
    with pytest.raises(exarch.TruncatedError):
        read.extend(stream)
    assert read == ["One", " two"]
    with pytest.raises(exarch.TruncatedError):
        _ = stream.reply


def test_leaving_the_block_closes_the_request(vendor, any_provider):
    vendor.answer(stall("One two", then="hang"))
    with any_provider.stream("Count") as stream:
        assert next(stream) == "One"
    assert vendor.hung_up.wait(5)
    with pytest.raises(exarch.CancelledError) as caught:
        _ = stream.reply
    assert caught.value.reply.text == "One"


def test_breaking_out_of_a_bare_loop_closes_it_too(vendor, provider):
    vendor.answer(Answer(Turn("One two"), then="hang", cut_after_text=True))
    gc.disable()
    try:
        for _ in provider.stream("Count"):
            break
        assert vendor.hung_up.wait(5)
    finally:
        gc.enable()


def test_a_long_wait_is_logged_as_a_warning(vendor, provider, caplog):
    vendor.answer(failure(429, headers={"retry-after": "20"}))
    provider.ask("Hi")
    assert [record.levelname for record in caplog.records if "Waiting 2" in record.message] == ["WARNING"]
