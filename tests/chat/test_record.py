import json
import shutil
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exarch
from exarch.testing import Step, scripted
from tests.support.vendor import KEY, failure, overflow, stall
from tests.support.wires import Turn


@pytest.fixture
def path(tmp_path):
    return tmp_path / "talks" / "record.jsonl"


def events(path, kind=None):
    found = map(json.loads, path.read_bytes().splitlines())
    return [event for event in found if kind in (None, event["type"])]


def recorded(path, *questions):
    chat = scripted(then="Fine \u2028 é.").chat(record=path)
    for question in questions:
        chat.ask(question)
    return chat


def test_resumes_with_its_transcript_system_prompt_and_usage(vendor, any_provider, path):
    vendor.answer(Turn("Hello Ada.", reasoning="Greet.", cost=0.5))
    first = any_provider.chat(system="Be brief.", record=path)
    first.ask("I am Ada.")
    second = any_provider.chat(record=path)
    assert (second.transcript, second.usage, second.system) == (first.transcript, first.usage, "Be brief.")
    second.ask("Who am I?")
    assert [event["type"] for event in events(path)] == ["started", "asked", "turn", "resumed", "asked", "turn"]


def test_is_owner_only_even_if_it_was_made_beforehand(path):
    path.parent.mkdir()
    path.touch(0o644)
    recorded(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_keeps_retries_and_whole_fault_bodies_but_no_key(vendor, provider, path):
    chat = provider.chat(record=path)
    vendor.answer(failure(503, "Busy.", detail={"region": "north"}), stall("Hel"), "Hello.", failure(400, f"Bad {KEY}"))
    chat.ask("Hi")
    with pytest.raises(exarch.ApiError):
        chat.ask("Again")
    busy, stalled = events(path, "retried")
    assert (busy["cause"]["body"]["error"]["detail"], busy["lost"]) == ({"region": "north"}, None)
    assert stalled["lost"]["unreported_turns"] == 1
    (fault,) = events(path, "fault")
    assert (fault["error"]["status"], fault["messages"][0]["content"]) == (400, "Again")
    assert KEY not in path.read_text()
    resumed = provider.chat(record=path)
    assert (resumed.transcript, resumed.usage) == (chat.transcript, chat.usage)


def test_shedding_removes_nothing_and_the_window_is_learned_for_that_model(vendor, bureau, provider, path):
    vendor.models.append({"id": "other"})
    chat = provider.chat(record=path, overflow="shed")
    for number in range(4):
        chat.ask(f"question {number}")
    before = path.read_bytes()
    vendor.answer(overflow(limit=4096))
    chat.ask("more")
    assert path.read_bytes().startswith(before)
    resumed = vendor.connect(bureau=bureau).chat(record=path)
    assert (resumed.transcript, resumed.provider.window) == (chat.transcript, 4096)
    assert vendor.connect(model="other", bureau=bureau).chat(record=path).provider.window is None


def test_changes_of_model_and_system_prompt_are_recorded(path):
    chat = recorded(path, "one")
    chat.provider, chat.system = scripted("Hi", model="other", window=1000), "Be brief."
    chat.ask("two")
    (changed,) = events(path, "model_changed")
    assert (changed["model"], changed["window"]) == ("other", 1000)
    assert recorded(path).system == "Be brief."


def test_a_cut_at_any_byte_resumes_with_the_whole_turns_before_it(path):
    recorded(path, "one", "two")
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        turns = max(whole[: size + 1].count(b"\n") - 1, 0) // 2
        recorded(path, "three")
        assert [m["content"] for m in recorded(path).transcript[::2]] == [*["one", "two"][:turns], "three"]
        assert path.read_bytes().startswith(whole[:size])


def test_two_chats_on_one_record_see_each_others_turns(path):
    first, second = recorded(path), recorded(path)
    first.ask("one")
    second.ask("two")
    first.ask("three")
    assert [message["content"] for message in first.transcript[::2]] == ["one", "two", "three"]


def test_a_record_saved_by_an_editor_still_opens(path):
    chat = recorded(path, "one")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert recorded(path).transcript == chat.transcript


@pytest.mark.parametrize("data", [b"My diary", b'{"row": 0}\n', b"{}\n", b"[]", '{"type":"started"}'.encode("utf-16")])
def test_a_file_that_is_no_record_is_left_alone(tmp_path, data):
    (path := tmp_path / "notes").write_bytes(data)
    with pytest.raises(exarch.ConfigError, match="not a record"):
        recorded(path)
    assert path.read_bytes() == data


@pytest.mark.parametrize(
    "line", [b"{oops", b'{"type":"turn","messages":3}', b'{"type":"turn","messages":[{"content":1}]}']
)
def test_damage_in_the_middle_is_reported_with_its_line(path, line):
    recorded(path, "one", "two")
    lines = path.read_bytes().split(b"\n")
    path.write_bytes(b"\n".join([lines[0], line, *lines[2:]]))
    with pytest.raises(exarch.ConfigError, match="Line 2"):
        recorded(path)


def test_a_newer_format_is_refused(path):
    recorded(path)
    path.write_text(path.read_text().replace('"version":2', '"version":3'))
    with pytest.raises(exarch.ConfigError, match="newer exarch"):
        recorded(path)


def test_version_1_keeps_opening(tmp_path):
    (path := tmp_path / "v1.jsonl").write_text(
        '{"type":"started","version":1,"account":"scripted","model":"scripted","via":null,"system":"Be brief."}\n'
        '{"type":"window_narrowed","window":4096}\n'
        '{"type":"turn","messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"}],'
        '"usage":{"input":3,"output":1,"cache_read":0,"cache_write":0,"unreported_turns":0,"cost":0.5,'
        '"known_cost":0.5,"subscription":false}}\n'
    )
    chat = recorded(path)
    assert (len(chat.transcript), chat.system, chat.provider.window) == (2, "Be brief.", 4096)
    assert chat.usage == exarch.Usage(3, 1, cost=0.5)


def released(name, tmp_path):
    return shutil.copy(Path(__file__).parents[1] / "released" / "records" / f"{name}.jsonl", tmp_path)


@pytest.mark.parametrize(
    ("name", "said", "usage"),
    [
        ("tools", ["Add 1 and 2", None, "3", "Three.", "Thanks", "Bitte schön."], exarch.Usage(30, 15, cost=0.875)),
        ("shedding", [text for n in range(6) for text in (f"question {n}", "Hello there.")], exarch.Usage(60, 30)),
        ("faults", ["Hi", "Hello.", "Again", "Hello there."], exarch.Usage(20, 10, unreported=2, known_cost=0.5)),
    ],
)
def test_what_the_last_release_wrote_opens_whole_and_goes_on(vendor, any_provider, tmp_path, name, said, usage):
    chat = any_provider.chat(record=(path := released(name, tmp_path)))
    assert ([message["content"] for message in chat.transcript], chat.usage) == (said, usage)
    chat.ask("More")
    assert said[0] in vendor.last.text
    assert any_provider.chat(record=path).transcript == chat.transcript


def test_what_the_last_release_shed_stays_out_of_a_window_as_small(tmp_path):
    (provider := scripted("Fine.", window=4096)).chat(record=released("shedding", tmp_path), overflow="shed").ask("Hi")
    assert provider.requests[0].transcript[0]["content"] == "question 2"


def test_a_turn_that_is_killed_is_unreported(vendor, provider, path):
    vendor.answer(Turn("Hello.", cost=0.5), stall("One two", then="hang"))
    provider.chat(record=path).ask("Hi")
    script = "import exarch, sys; exarch.connect('test-model', url=sys.argv[1]).chat(record=sys.argv[2]).ask('Count')"
    with subprocess.Popen([sys.executable, "-c", script, vendor.url, path]) as child:
        assert vendor.hanging.wait(120)
        child.kill()
    chat = provider.chat(record=path)
    assert (len(chat.transcript), chat.usage.unreported, chat.usage.cost, chat.usage.known_cost) == (2, 1, None, 0.5)


def test_a_turn_that_is_still_going_counts_once(path):
    chat = scripted(then=Step("One two", usage=exarch.Usage(1, 1, cost=0.5))).chat(record=path)
    next(stream := chat.stream("Count"))
    other = recorded(path)
    assert other.usage.unreported == 1
    chat.ask("Meanwhile")
    list(stream)
    other.ask("Later")
    assert chat.usage == other.usage == exarch.Usage(2, 2, cost=1.0)


def test_a_paid_reply_outlives_a_record_that_cannot_be_written(path):
    def break_the_record(request):
        path.unlink()
        path.mkdir()
        return "Precious."

    with pytest.raises(exarch.ConfigError, match="Cannot write the record") as caught:
        scripted(break_the_record).chat(record=path).ask("Hi")
    assert caught.value.reply.text == "Precious."


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["turn", "shed", "user", "resumed"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "messages", "usage", "count", "role", "content", "input"]), inner)
    ),
)


@given(lines=st.lists(JSON, max_size=3))
def test_any_lines_open_or_give_a_clear_error(tmp_path_factory, lines):
    recorded(path := tmp_path_factory.mktemp("any") / "record.jsonl", "one")
    with path.open("a") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
    before = path.read_bytes()
    with suppress(exarch.ConfigError):
        recorded(path, "two")
    assert path.read_bytes().startswith(before)


def test_a_line_that_another_writer_tears_midway_costs_no_turn(path):
    def tear(request):
        with path.open("a") as file:
            file.write('{"type":"turn","at":"20')
        return "not JSON"

    chat = scripted(tear, "2", "3").chat(record=path)
    chat.ask("one", schema=int)
    chat.ask("two")
    assert len(chat.transcript) == len(recorded(path).transcript) == 6


def test_two_writers_that_both_overflow_shed_the_same_turns_once(path):
    recorded(path, "t0", "t1", "t2", "t3")
    chats = [scripted(exarch.ContextOverflowError, "Fits.").chat(record=path, overflow="shed") for _ in range(2)]
    for stream in [chat.stream("more") for chat in chats]:
        list(stream)
    (provider := scripted("Fine.")).chat(record=path, overflow="shed").ask("last")
    assert [sent["content"] for sent in provider.requests[0].transcript[::2]] == ["t2", "t3", "more", "more", "last"]


def test_text_that_was_read_before_an_interruption_is_kept(path):
    with scripted("One two").chat(record=path).stream("Count") as stream:
        next(stream)
    assert [(fault["error"]["kind"], fault["partial"]) for fault in events(path, "fault")] == [
        ("CancelledError", "One")
    ]


@pytest.mark.parametrize("resumed_since", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "line"), [(b'"Noted."', b'"Noted.",', 3), (b"Ada", b'"Ada"', 3), (b"\n", b"\r", 1)]
)
def test_a_slip_in_an_editor_is_not_taken_for_a_tear(tmp_path, resumed_since, old, new, line):
    record = tmp_path / "talk.jsonl"
    scripted("Noted.").chat(record=record).ask("I am Ada.")
    if resumed_since:
        scripted().chat(record=record)
    record.write_bytes(edited := record.read_bytes().replace(old, new))
    with pytest.raises(exarch.ConfigError, match=f"Line {line} .* is damaged"):
        scripted().chat(record=record)
    assert record.read_bytes() == edited


def test_a_tear_at_any_byte_is_skipped_with_or_without_a_hole(tmp_path):
    record = tmp_path / "talk.jsonl"
    scripted(Step('Né "👩" \x1b', usage=exarch.Usage(1, 2, cost=1e-7))).chat(record=record).ask("Hi")
    whole = record.read_bytes()
    for end in range(1, len(whole) - 1):
        for rest in (b"", b"\0\0\0}\n")[: 1 + (end > whole.index(b"\n"))]:
            record.write_bytes(whole[:end] + rest)
            assert scripted().chat(record=record).transcript == []
