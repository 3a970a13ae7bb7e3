"""What is the answer, what is reasoning, and what is a call."""

import json
import time
from itertools import pairwise, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exarch import ProviderError, Request, Think, TruncatedError
from exarch.wire import decoder
from tests.support.asking import ADD, HELLO, followed_up, raised, said
from tests.support.vendor import Answer
from tests.support.wires import Turn, frame, frames

DONE = b"data: [DONE]\n\n"


def chat(finish=None, choice=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish, **(choice or {})}]}


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("<think>a < b</think>\n\nYes <think>x</think>", "a < b", "Yes <think>x</think>"),
        ("\n<thought>Hm </think></thought>Yes", "Hm </think>", "Yes"),
        ("<think>\n\n</think>\n\nYes", "\n\n", "Yes"),
        ("<think>never closed </thi", "never closed </thi", ""),
        (" <thinker> Yes", "", " <thinker> Yes"),
        ("Use <think> tags</think>", "", "Use <think> tags</think>"),
        ("<thi", "", "<thi"),
        (" \n", "", " \n"),
    ],
)
@settings(max_examples=15)
@given(cuts=st.sets(st.integers(1, 40), max_size=8))
def test_tags_at_the_start_hold_reasoning_however_they_are_cut(vendor, provider, text, reasoning, answer, cuts):
    vendor.answer(Turn([text[start:end] for start, end in pairwise([0, *sorted(cuts), 99])]))
    deltas = []
    reply = provider.complete(HELLO, deltas.append)
    assert (reply.reasoning, reply.text, said(deltas), reply.message["content"]) == (reasoning, answer, answer, answer)
    assert "".join(delta.text for delta in deltas if isinstance(delta, Think)) == reasoning


@pytest.mark.parametrize(
    ("prompt", "text", "answer"),
    [
        ("Go", "They like it.\n</think>\n\nglad", "glad"),
        ("Go", "Try `x`.</think>glad", "glad"),
        ("Go", "It ends with </think> and a line.", None),
        ("Go", "Strip it:\n```\n</think>\n```", None),
        ("Go", "Like so:\n<think>\nHm\n</think>\nYes", None),
        ("Translate: Hm.</think>Ja", "Hm.</think>Yes", None),
    ],
)
def test_a_closing_tag_alone_ends_reasoning_unless_it_is_the_subject(vendor, provider, prompt, text, answer):
    vendor.default = Turn(list(text))
    reply = provider.ask(prompt)
    assert reply.text == reply.message["content"] == (answer or text)
    assert reply.reasoning == (text.partition("</think>")[0] if answer else "")
    with provider.stream(prompt) as stream:  # what has been read stays text
        assert "".join(stream) == stream.reply.text == text


@pytest.mark.parametrize(
    ("events", "reasoning"),
    [
        ([chat(content="<think>Hm", reasoning_content="Hm"), chat(content="</think>")], "Hm"),
        ([chat(content="<think>\nHm</think>"), chat(reasoning="Hm")], "\nHm"),
        ([chat(reasoning="One. "), chat(content="<think>Two.</think>")], "One. Two."),
    ],
)
def test_reasoning_in_a_field_and_in_tags_is_kept_once(hear, events, reasoning):
    reply = hear("openai", *events, chat("stop", content="Yes"), DONE)
    assert (reply.reasoning, reply.text) == (reasoning, "Yes")


@pytest.mark.parametrize(
    ("model", "text"), [("openai.gpt-oss-20b-1:0", "Yes"), ("gpt-5.4", "<reasoning>Hm</reasoning>Yes")]
)
def test_a_reasoning_tag_is_text_unless_gpt_oss_wrote_it(vendor, provider, model, text):
    vendor.answer(Turn("<reasoning>Hm</reasoning>Yes", model=model))
    assert provider.ask("Put your reasoning in tags.").text == text


def test_tagged_reasoning_goes_back_only_with_its_calls(vendor, provider):
    vendor.answer(Turn("<think>Add.</think>Wait", calls=[("add", {"a": 1})]), "<think>Done.</think>42")
    chat = provider.chat(tools=[add])
    chat.ask("Go"), chat.ask("Thanks")
    turns = [message["content"] for message in vendor.last.body["messages"] if message["role"] == "assistant"]
    assert turns == ["<think>Add.</think>Wait", "42"]


def add(a: int) -> int:
    return a + 1


def test_logprobs_are_those_of_the_answer(hear):
    def scored(token, field="content"):
        return chat(choice={"logprobs": {"content": [{"token": token, "logprob": -1}]}}, **{field: token})

    tagged = hear("openai", *map(scored, ("<think>", "Hm", "</", "think>", "\n", "Yes")), chat("stop"), DONE)
    apart = hear("openai", scored("Hm", "reasoning_content"), scored("Yes"), chat("stop"), DONE)
    assert [each.token for each in tagged.logprobs] == [each.token for each in apart.logprobs] == ["Yes"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('So {"a"}.\n</think>\n\n{"value": "x"}', "x"),
        ('Hm</thought>```json\n"x"\n```', "x"),
        ('"</think>1"', "</think>1"),
    ],
)
def test_a_closing_tag_alone_before_a_schemas_json(vendor, any_provider, text, value):
    assert (vendor.answer(text) and any_provider.ask("Go", schema=str)).value == value


def message(index, phase, text, *, announced=True):
    item = {"type": "message", "id": f"msg_{index}", "role": "assistant", "phase": phase}
    if announced:
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
    yield {"type": "response.output_text.delta", "output_index": index, "delta": text}
    yield {"type": "response.output_text.done", "output_index": index, "text": text}
    item = item | {"status": "completed", "content": [{"type": "output_text", "text": text}]}
    yield {"type": "response.output_item.done", "output_index": index, "item": item}


@pytest.mark.parametrize("announced", [True, False])
def test_commentary_is_reasoning_and_goes_back_with_its_phase(hear, vendor, bureau, announced):
    events = [*message(0, "commentary", "Looking.", announced=announced), *message(1, "final_answer", "Nine.")]
    reply = hear("openai-responses", *events, {"type": "response.completed", "response": {}})
    assert (reply.reasoning, reply.text) == ("Looking.", "Nine.")
    vendor.connect("openai-responses", bureau=bureau).complete(Request(followed_up(reply)))
    assert [item.get("phase") for item in vendor.last.body["input"]] == [None, "commentary", "final_answer", None]


def test_reasoning_that_was_cut_goes_back_without_its_id(vendor, bureau):
    provider = vendor.answer(Turn(reasoning="Hm", stop="length")).connect("openai-responses", bureau=bureau)
    provider.complete(Request(followed_up(provider.complete(HELLO))))
    _, item, _ = vendor.last.body["input"]
    assert (item["encrypted_content"], "id" in item) == (Turn.signature, False)


def test_an_item_that_is_listed_twice_is_said_once(hear):
    *_, done = events = list(message(0, None, "Nine."))
    listed = {"type": "response.completed", "response": {"output": [done["item"]] * 2}}
    assert hear("openai-responses", *events, listed).text == "Nine."


def test_arguments_inside_a_string_are_read_and_go_back_as_an_object(vendor, any_provider):
    vendor.answer(Turn(reasoning="Hm", calls=[("add", json.dumps('{"a": 1}'))]))
    reply = any_provider.complete(HELLO)
    assert [call.arguments for call in reply.tool_calls] == [{"a": 1}]
    any_provider.complete(Request(followed_up(reply), tools=[ADD]))
    assert r"\"{" not in vendor.last.text and r':"{\"a\": 1}"}}' not in vendor.last.text.replace('"arguments":', "")


def test_a_string_that_holds_no_object_is_no_call(vendor, any_provider):
    vendor.answer(Turn(calls=[("add", '"one"')]))
    assert raised(any_provider, TruncatedError).cut_short.kind == "arguments"


@pytest.mark.parametrize("second", [1, 2])
def test_calls_that_share_an_id_are_both_run_and_answered(vendor, any_provider, second):
    vendor.answer(Turn(reasoning="Hm", calls=[("add", {"a": 1}), ("add", {"a": second})], call_ids=["same", "same"]))
    steps = any_provider.ask("Go", tools=[add]).steps
    assert [step["content"] for step in steps[1:]] == ["2", str(second + 1)]
    assert len({step["tool_call_id"] for step in steps[1:]}) == 2


def test_a_second_call_under_the_same_id_and_index(hear):
    def fragment(arguments, **named):
        return chat(tool_calls=[{"index": 0, "id": named and "x", "function": {"arguments": arguments, **named}}])

    events = [fragment("", name="add"), fragment('{"a":1}'), fragment("", name="add"), fragment('{"a":2}')]
    reply = hear("openai", *events, fragment('{"a":2}', name="add"), chat("tool_calls"), DONE)
    assert [call.arguments for call in reply.tool_calls] == [{"a": 1}, {"a": 2}]


def test_a_reply_names_itself_and_the_model_that_served_it(vendor, any_provider):
    reply = vendor.answer(Turn("a", model="served-1")) and any_provider.complete(HELLO)
    assert (reply.id in ("chatcmpl-1", "resp_1", "msg_1", "resp-1"), reply.model, reply.logprobs) == (
        True,
        "served-1",
        None,
    )


BLANK = {"id": "", "model": "", "choices": []}


@pytest.mark.parametrize(
    ("verdict", "kind"),
    [
        ({"finish_reason": "content_filter"}, "filtered"),
        ({"content_filter_results": {"hate": {"filtered": True}}}, "filtered"),
        ({"content_filter_results": {"hate": {"filtered": False}}}, None),
    ],
)
def test_azures_verdict_may_follow_the_finish(hear, verdict, kind):
    late = BLANK | {"choices": [{"content_filter_offsets": {}, **verdict}]}
    reply = hear("openai", BLANK, *frames("openai", Turn("a b"))[:-1], late, DONE)
    assert (reply.text, reply.cut_short and reply.cut_short.kind, reply.usage.output) == ("a b", kind, 5)
    assert (reply.id, reply.model) == ("chatcmpl-1", "test-model")


def test_azures_verdict_is_waited_for(vendor, provider):
    def slowly():
        yield frame(BLANK | {"prompt_filter_results": []})
        yield from frames("openai", Turn("a b"))[:-1]
        time.sleep(0.4)  # longer than any other server's finished reply is waited on
        yield frame(chat("content_filter")) + DONE

    assert (vendor.answer(Answer(slowly())) and provider.complete(HELLO)).cut_short.kind == "filtered"


def test_a_paused_turn_keeps_the_search_that_it_has_not_run(hear):
    *start, _, end = frames("anthropic", Turn("Searching."))
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}}
    began = {"type": "content_block_start", "index": 1, "content_block": search}
    for reason, kept in (("pause_turn", True), ("max_tokens", False)):
        reply = hear("anthropic", *start, began, {"type": "message_delta", "delta": {"stop_reason": reason}}, end)
        assert reply.cut_short and ("server_tool_use" in json.dumps(reply.message)) is kept


@pytest.mark.parametrize(("part", "token"), [({"text": "a"}, "dG9r"), ({"functionCall": {"name": "f"}}, None)])
def test_geminis_continuation_is_offered_unless_a_call_would_be_lost(hear, part, token):
    candidate = {"content": {"parts": [part]}, "finishReason": "CONTINUATION", "continuationToken": "dG9r"}
    reply = hear("gemini", {"candidates": [candidate]})
    assert (reply.cut_short.kind, reply.continuation) == ("unfinished", token)


@pytest.mark.parametrize("kind", ["text", "reasoning"])
def test_an_endless_reply_is_refused(vendor, provider, kind):
    vendor.answer(Answer(repeat(frame(chat(**{kind.replace("text", "content"): "x" * 60_000})))))
    with pytest.raises(ProviderError, match="million characters") as caught:
        provider.complete(HELLO)
    assert len(vendor.posts) == caught.value.usage.unreported == 1
    assert len(getattr(caught.value.reply, kind)) < 1.1 * decoder.LONGEST_TEXT


def test_an_endless_call_is_refused(vendor, provider, monkeypatch):
    monkeypatch.setattr(decoder, "MOST_OTHER_PIECES", 100)
    vendor.answer(Answer(repeat(frame(chat(tool_calls=[{"index": 0, "function": {"arguments": "x" * 60_000}}])))))
    assert "more than 100 pieces" in raised(provider).summary
