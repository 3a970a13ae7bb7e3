import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exarch
from exarch.testing import Step, call, scripted, stall
from tests.support import vendor as answers
from tests.support.vendor import Vendor, failure, overflow
from tests.support.wires import PROTOCOLS, Turn


def ping() -> str:
    return "pong"


def contents(messages):
    return [message["content"] for message in messages]


def chat_of(provider, turns, **options):
    chat = provider.chat(**{"overflow": "shed", **options})
    for number in range(turns):
        chat.ask(f"question {number}")
    return chat


def test_keeps_the_transcript_and_the_usage(vendor, any_provider):
    chat = any_provider.chat(system="Be brief.")
    vendor.answer("Hello Ada.", "Ada.")
    chat.ask("I am Ada.")
    assert "".join(chat.stream("Who am I?")) == "Ada."
    assert contents(chat.transcript) == ["I am Ada.", "Hello Ada.", "Who am I?", "Ada."]
    assert chat.usage.input == 20
    assert all(text in vendor.last.text for text in ("Be brief.", "Hello Ada."))


@pytest.mark.parametrize("to", PROTOCOLS)
def test_another_service_gets_the_turns_without_their_signatures(vendor, bureau, any_provider, to):
    vendor.answer(Turn(reasoning="private", calls=[("ping", {})], signature="c2lnMQ=="), Turn("Alive.", "private"))
    chat = any_provider.chat(tools=[ping])
    chat.ask("Ping it")
    with Vendor() as other:
        chat.switch(other.connect(to, bureau=bureau))
        assert chat.ask("And now?").text == "Hello there."
    assert all(text in other.last.text for text in ("Ping it", "pong", "Alive."))
    assert not any(text in other.last.text for text in ("c2lnMQ==", "private"))


def test_an_edit_to_the_transcript_is_sent(vendor, provider):
    chat = chat_of(provider, 8)
    chat.transcript[0]["content"] = "edited"
    chat.ask("again")
    assert vendor.last.body["messages"][0]["content"] == "edited"


def test_a_failure_inside_a_tool_loop_is_rolled_back_but_paid_for(vendor, provider):
    chat = provider.chat(tools=[ping])
    vendor.answer(Turn(calls=[("ping", {})], cost=0.5), failure(400))
    with pytest.raises(exarch.ApiError) as caught:
        chat.ask("Ping it")
    assert (chat.transcript, chat.usage.cost, caught.value.usage.cost) == ([], 0.5, 0.5)


def test_an_abandoned_stream_leaves_no_turn_and_an_unknown_cost(vendor, provider):
    chat = provider.chat()
    vendor.answer(answers.stall("One two", then="hang"))
    with chat.stream("Count") as stream:
        next(stream)
    assert (chat.transcript, chat.usage.unreported, chat.usage.cost) == ([], 1, None)


FATES = {
    "answer": ["Fine."],
    "tools": [call("ping"), "Fine."],
    "error": [exarch.ApiError("No.")],
    "stall": [stall("Fi")],
    "length": [call("ping"), Step("Fi", stop_reason="length")],
    "interrupt": [call("ping"), KeyboardInterrupt],
}


@given(st.lists(st.sampled_from(list(FATES)), max_size=8))
def test_whatever_becomes_of_its_turns_it_holds_only_whole_ones(fates):
    chat = scripted(*(step for fate in fates for step in FATES[fate])).chat(tools=[ping])
    expected = []
    for fate in fates:
        try:
            chat.ask(fate)
        except exarch.ExarchError, KeyboardInterrupt:
            continue
        expected += [fate, "", "pong", "Fine."] if fate == "tools" else [fate, "Fine."]
    assert contents(chat.transcript) == expected
    assert len(expected) == 2 * fates.count("answer") + 4 * fates.count("tools")


def test_overflow_narrows_sheds_says_so_and_retries(vendor, any_provider, caplog):
    chat = chat_of(any_provider, 4)
    vendor.answer(overflow(limit=4096), "It fits.")
    assert chat.ask("question 4").text == "It fits."
    assert [f"question {number}" in vendor.last.text for number in range(5)] == [False, False, True, True, True]
    assert (len(chat.transcript), any_provider.window) == (10, 4096)
    assert "oldest 4 messages are left out" in caplog.text


def test_shedding_never_parts_a_call_from_its_result_and_drops_bound_thinking(vendor, bureau):
    chat = vendor.connect("anthropic", bureau=bureau).chat(tools=[ping], overflow="shed")
    for number in range(3):
        vendor.answer(Turn(reasoning="Hmm", calls=[("ping", {})], signature="Ym91bmQ="), Turn("Alive.", "Hmm"))
        chat.ask(f"question {number}")
    vendor.answer(overflow())
    chat.ask("last")
    blocks = [block["type"] for message in vendor.last.body["messages"] for block in message["content"]]
    assert blocks[:4] == ["text", "tool_use", "tool_result", "text"]
    assert "thinking" not in blocks


@pytest.mark.parametrize("resumed", [False, True])
def test_overflow_is_retried_only_once_and_the_next_turn_sheds_further(vendor, provider, tmp_path, resumed):
    chat = provider.chat(transcript=chat_of(provider, 8).transcript, record=tmp_path / "talk.jsonl", overflow="shed")
    vendor.answer(overflow(), overflow(), overflow())
    with pytest.raises(exarch.ContextOverflowError):
        chat.ask("more")
    chat = provider.chat(record=tmp_path / "talk.jsonl", overflow="shed") if resumed else chat
    chat.ask("more")
    assert contents(vendor.last.body["messages"])[::2] == ["question 6", "question 7", "more"]


@pytest.mark.parametrize("second", [overflow(), failure(401)], ids=["overflow", "other"])
def test_a_turn_that_fails_even_after_shedding_costs_no_history(vendor, provider, second):
    chat = chat_of(provider, 4)
    for _ in range(4):
        vendor.answer(overflow(), second)
        with pytest.raises(exarch.ProviderError):
            chat.ask("more")
    assert len(chat.transcript) == 8


def questions(request):
    return [number for number in range(9) if f"question {number}" in request.text]


def test_by_default_an_overflow_is_raised_with_its_remedy_and_nothing_is_forgotten(vendor, provider):
    chat = chat_of(provider, 4, overflow="raise")
    vendor.answer(overflow(), overflow())
    with pytest.raises(exarch.ContextOverflowError, match='overflow="shed"'):
        chat.ask("more")
    assert (len(chat.transcript), len(vendor.posts)) == (8, 5)
    chat.overflow = "shed"
    chat.ask("more")
    assert questions(vendor.last) == [2, 3]
    assert provider.chat().overflow == "raise"


@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize(("window", "sent"), [(100_000, [0, 1, 2, 3]), (None, [0, 1, 2, 3]), (4000, [2, 3])])
def test_what_was_shed_comes_back_unless_the_window_is_still_small(vendor, bureau, tmp_path, resumed, window, sent):
    vendor.models.append({"id": "other", "context_length": window})
    chat = chat_of(vendor.connect(bureau=bureau), 4, record=tmp_path / "talk.jsonl")
    vendor.answer(overflow(limit=4096))
    chat.ask("more")
    chat.ask("and more")
    assert questions(vendor.last) == [2, 3]
    chat.switch(vendor.connect(model="other", bureau=bureau))
    chat = chat_of(chat.provider, 0, record=tmp_path / "talk.jsonl") if resumed else chat
    chat.ask("What came first?")
    assert questions(vendor.last) == sent


def test_a_model_whose_window_has_grown_gets_it_all_again(tmp_path):
    small = scripted(*["Fine."] * 4, exarch.ContextOverflowError("Full.", limit=900), "Fine.", window=1000)
    chat_of(small, 5, record=tmp_path / "talk.jsonl")
    chat_of(large := scripted("Fine.", window=8000), 1, record=tmp_path / "talk.jsonl")
    assert (len(small.requests[-1].transcript), len(large.requests[0].transcript), large.window) == (5, 11, 8000)


def test_thinking_that_is_bound_to_a_shed_conversation_is_dropped_when_the_rest_comes_back(vendor, bureau):
    vendor.models.append({"id": "other"})
    chat = chat_of(vendor.connect("anthropic", bureau=bureau), 4)
    vendor.answer(overflow(), Turn("Fits.", "Hmm", signature="Ym91bmQ="))
    chat.ask("more")
    chat.ask("and more")
    assert "Ym91bmQ=" in vendor.last.text
    chat.switch(vendor.connect("anthropic", "other", bureau=bureau))
    chat.ask("last")
    assert "Ym91bmQ=" not in vendor.last.text


def test_a_transcript_that_was_edited_after_shedding_is_sent_whole(vendor, provider):
    chat = chat_of(provider, 4)
    vendor.answer(overflow())
    chat.ask("more")
    del chat.transcript[:4]
    chat.ask("again")
    assert questions(vendor.last) == [2, 3]


def test_a_copy_goes_its_own_way(provider):
    chat = provider.chat(tools=[ping])
    chat.ask("one")
    (branch := copy.deepcopy(chat)).ask("two")
    assert (len(chat.transcript), len(branch.transcript)) == (2, 4)


def test_with_nothing_to_shed_overflow_is_raised_at_once(vendor, provider):
    vendor.answer(overflow(limit=3))
    with pytest.raises(exarch.ContextOverflowError):
        provider.ask("Hi")
    assert (len(vendor.posts), provider.window) == (1, None)


def test_leading_system_messages_survive_shedding(vendor, provider):
    chat = chat_of(provider, 2, transcript=[{"role": "system", "content": "Rules."}])
    vendor.answer(overflow())
    chat.ask("more")
    assert contents(vendor.last.body["messages"]) == ["Rules.", "question 1", "Hello there.", "more"]


def test_a_transcript_survives_json(vendor, any_provider):
    vendor.answer(Turn(reasoning="Hmm", calls=[("ping", {})]))
    chat = any_provider.chat(tools=[ping])
    chat.ask("Ping it")
    twin = any_provider.chat(tools=[ping], transcript=json.loads(json.dumps(chat.transcript)))
    chat.ask("again")
    twin.ask("again")
    assert vendor.posts[-1].body == vendor.posts[-2].body


def test_a_switch_to_a_models_name_is_refused_and_the_chat_goes_on(provider):
    chat = provider.chat()
    with pytest.raises(exarch.InputError, match=r"exarch\.connect"):
        chat.switch("gpt-6-luna")
    assert chat.ask("Hi").text == "Hello there."


@pytest.mark.parametrize(
    ("option", "place"), [("system", r"chat\(\)"), ("prompt", "by position"), ("stream", r"stream\(\)")]
)
def test_a_misplaced_option_is_told_where_it_goes(provider, option, place):
    with pytest.raises(TypeError, match=f"takes no {option}.*{place}"):
        provider.chat().ask("Hi", **{option: "x"})
