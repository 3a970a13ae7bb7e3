import errno
import json
import os
import shutil
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exarch
from exarch import ConfigError
from exarch._util import append_log, files
from tests.support.batches import echo, failing, lines_of, priced, prompt_of, prompts_sent, texts_of
from tests.support.vendor import failure
from tests.support.wires import Turn


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def run(provider, vendor, out):
    """Runs the rows one at a time, and gives the prompts that were sent."""
    vendor.default = priced(1)

    def run(rows, template=None, provider=provider, **options):
        vendor.posts.clear()
        provider.map(list(rows), template, **{"out": out, "concurrency": 1, **options})
        return "".join(prompts_sent(vendor))

    return run


def echoes(rows):
    return [f"re: {row}" for row in rows]


def numbered(vendor):
    """Makes each answer differ, as a sampled one would."""
    numbers = count()
    vendor.default = lambda request: f"{prompt_of(request)}{next(numbers)}"


def test_a_finished_job_sends_and_changes_nothing(run, out):
    run("abc")
    before = out.read_bytes(), out.stat().st_ino
    assert run("abc") == ""
    assert (out.read_bytes(), out.stat().st_ino) == before


def test_failed_rows_are_retried_and_their_cost_is_remembered(run, vendor, out):
    vendor.default = failing({"b": Turn("half", stop="length", cost=10)}, priced(1))
    assert (run("abc"), run("abc")) == ("abc", "b")
    assert lines_of(out)[1]["error"]["type"] == "TruncatedError"
    vendor.default = priced(1)
    assert run("abc") == "b"
    assert (texts_of(out), exarch.Run.last.usage.cost) == (echoes("abc"), 23)


def test_rows_are_known_by_content(run, out):
    run("abc")
    assert run("cxaaB") == "xaB"
    assert [(line["row"], line["input"], line["text"]) for line in lines_of(out)] == [
        (row, text, f"re: {text}") for row, text in enumerate("cxaaB")
    ]


def test_rows_that_send_the_same_thing_keep_their_own_results(run, vendor, out):
    numbered(vendor)
    one, two = {"id": 1, "q": "a"}, {"id": 2, "q": "a"}
    run([one, two], "{q}")
    assert run([two, one], "{q}") == ""
    assert texts_of(out) == ["a1", "a0"]
    assert run([{**two, "note": "new"}, one], "{q}") == ""
    assert [(line["input"].get("note"), line["text"]) for line in lines_of(out)] == [("new", "a1"), (None, "a0")]


def test_a_removed_rows_result_is_kept_and_comes_back(run, out, caplog):
    run("abc")
    run("b")
    kept = out.with_name("out.jsonl.exarch") / "kept.jsonl"
    assert (texts_of(out), texts_of(kept)) == (echoes("b"), echoes("ac"))
    assert str(kept) in caplog.text
    assert run("cab") == ""
    assert (texts_of(out), kept.exists()) == (echoes("cab"), False)


def test_a_limit_leaves_the_later_lines_where_they_are(run, out):
    assert (run("abcd", limit=2), run("abcd")) == ("ab", "cd")
    before = out.read_bytes()
    assert run("abcd", limit=1) == ""
    assert out.read_bytes() == before
    assert run("xbcd", limit=1) == "x"
    assert texts_of(out) == echoes("xbcd")
    assert run("abcd") == ""


@settings(max_examples=25)
@given(st.lists(st.tuples(st.text("abcd", max_size=5), st.none() | st.integers(1, 3)), max_size=4))
def test_no_sequence_of_edits_loses_or_repeats_a_result(provider, vendor, tmp_path_factory, edits):
    numbered(vendor)
    vendor.posts.clear()
    out, most = tmp_path_factory.mktemp("edits") / "out.jsonl", Counter()
    for rows, limit in edits:
        run = provider.map(["z", *rows], out=out, limit=limit)
        most |= Counter(["z", *rows][:limit])
        assert [text[0] for text in texts_of(out)[: len(run)]] == [result.input for result in run]
    assert Counter(prompts_sent(vendor)) == most
    saved = [
        text
        for path in out.parent.rglob("*.jsonl")
        if path.name in ("out.jsonl", "kept.jsonl")
        for text in texts_of(path)
    ]
    assert len(saved) == len(set(saved)) == most.total()


@pytest.mark.parametrize("ending", [b"", b"\n", bytes(30), bytes(30) + b'a"}}\n'])
@pytest.mark.parametrize("length", [1, 8, 14, 40, -3])
def test_a_torn_line_costs_only_its_row(run, out, length, ending):
    run("abc")
    *whole, last = out.read_bytes().splitlines(keepends=True)
    out.write_bytes(b"".join(whole) + last[:length] + ending)
    assert run("abc") == "c"
    assert texts_of(out) == echoes("abc")


def test_an_output_that_an_editor_saved(run, out):
    run("abc")
    lines = [json.dumps(line, sort_keys=True) for line in lines_of(out)]
    out.write_text("\ufeff" + "\r\n".join([lines[2], "", lines[0]]), newline="")
    assert run("abc") == "b"
    assert (texts_of(out), exarch.Run.last.usage.cost) == (echoes("abc"), 4)


def test_an_output_that_was_copied_alone_resumes_with_its_cost(run, out, tmp_path):
    run("ab")
    assert run("abc", out=shutil.copy(out, tmp_path / "copy.jsonl")) == "c"
    assert exarch.Run.last.usage.cost == 3


@pytest.mark.parametrize("change", ["template", "system prompt", "schema", "temperature", "model test-model", "tools"])
def test_a_changed_job_is_refused_until_it_is_restarted(run, vendor, out, change):
    def tool() -> None: ...

    vendor.default = '{"value": 1}'
    vendor.models.append({"id": "other"})
    run("ab", "{text}")
    before = out.read_bytes()
    changed = {"template": "{text}"} | {
        "template": {"template": "{text}!"},
        "system prompt": {"system": "Be brief."},
        "schema": {"schema": int},
        "temperature": {"provider": vendor.connect(temperature=1, bureau=exarch.Bureau.open())},
        "model test-model": {"provider": vendor.connect(model="other", bureau=exarch.Bureau.open())},
        "tools": {"tools": [tool]},
    }[change]
    with pytest.raises(ConfigError, match=f"{change}.*--restart"):
        run("ab", **changed)
    assert (out.read_bytes(), vendor.posts) == (before, [])
    run("ab", restart=True, **changed)
    assert (len(vendor.posts), exarch.Run.last.usage.input) == (2, 20)
    assert (out.parent / "out.jsonl.exarch/earlier-1/results.jsonl").read_bytes() == before


def test_a_job_with_no_results_may_change_and_max_tokens_always_may(run, vendor, out):
    vendor.answer(failure(400), failure(400))
    run("ab", "Bad {text}")
    assert run("ab") == "ab"
    assert run("abc", provider=vendor.connect(max_tokens=9)) == "c"


def test_answers_that_reached_max_tokens_are_asked_again_under_another(run, vendor, out):
    vendor.default = failing({"b": Turn("half", stop="length")})
    short = vendor.connect(max_tokens=9)
    assert (run("ab", provider=short), run("ab", provider=short)) == ("ab", "")
    vendor.default = echo
    assert (run("ab"), texts_of(out)) == ("b", echoes("ab"))
    assert texts_of(out.parent / "out.jsonl.exarch/kept.jsonl") == ["half"]


@pytest.mark.parametrize("rows", ["xy", ""])
def test_another_input_altogether_is_refused(run, out, rows):
    run("ab")
    with pytest.raises(ConfigError, match="None of the results"):
        run(rows)
    assert texts_of(out) == echoes("ab")


def test_deleting_the_output_starts_a_new_job(run, out):
    run("ab")
    run("a")
    out.unlink()
    assert run("ab") == "ab"
    assert exarch.Run.last.usage.cost == 2


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "content", ["My notes", '{"row": 0, "input": "a"}\n', '{"row":0,"input":"a"}', '"a"\n', "\xff", "\0a\0b"]
)
def test_someone_elses_file_is_never_touched(run, out, content, restart):
    out.write_text(content, encoding="latin-1")
    with pytest.raises(ConfigError, match="did not write line 1"):
        run("a", restart=restart)
    assert out.read_text(encoding="latin-1") == content
    assert not out.with_name("out.jsonl.exarch").exists()


def test_outputs_that_cannot_be_used(run, out, tmp_path):
    run("a")
    out.write_bytes(out.read_bytes().replace(b'"version":2', b'"version":3'))
    for path, complaint in {out: "newer exarch", tmp_path: "not a plain file", tmp_path / "a.csv": "a.jsonl"}.items():
        with pytest.raises(ConfigError, match=complaint):
            run("a", out=path)


def test_a_second_run_is_refused_under_any_name(run, provider, vendor, out, tmp_path):
    (link := tmp_path / "link.jsonl").symlink_to(out)

    def intrude(_):
        try:
            provider.map(["x"], out=link, restart=True)
        except ConfigError as error:
            return str(error)

    vendor.answer(intrude)
    run("a")
    assert texts_of(out)[0].startswith("Another run is writing")


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize("mode", [0o600, 0o640])
@pytest.mark.parametrize("restart", [False, True])
def test_nothing_is_ever_more_open_than_the_output(run, vendor, out, mode, restart):
    def too_open():
        paths = [out, *out.parent.glob("out.jsonl.*"), *out.with_name("out.jsonl.exarch").rglob("*")]
        return [path.name for path in paths if path.stat().st_mode & 0o066 & ~mode]

    run("abc")
    run("ab")
    out.chmod(mode)
    during = []
    vendor.default = lambda request: during.extend(too_open()) or echo(request)
    assert run("ad", restart=restart).endswith("d")
    assert (during, too_open(), out.stat().st_mode & 0o777) == ([], [], mode)


@pytest.mark.parametrize("failing_write", range(1, 10))
def test_a_disk_that_fills_at_any_write_loses_no_answer(run, vendor, out, monkeypatch, failing_write):
    writes, write_all = count(1), append_log.write_all

    def filling(file, data):
        if next(writes) == failing_write:
            file.write(data[: len(data) // 2])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_all(file, data)

    with monkeypatch.context() as patch, pytest.raises(ConfigError, match="No space left"):
        patch.setattr(append_log, "write_all", filling)
        patch.setattr(os, "fsync", _fails_after(os.fsync, lambda: len(vendor.posts)))
        run("abc")
    assert "".join(prompts_sent(vendor)) + run("abc") == "abc"
    assert (texts_of(out), exarch.Run.last.usage.known_cost) == (echoes("abc"), 3)


def _fails_after(function, began):
    def guarded(*arguments):
        if began():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return function(*arguments)

    return guarded


class Killed(BaseException):
    pass


@pytest.mark.parametrize("step", range(1, 15))
def test_a_kill_at_any_step_of_tidying_loses_and_doubles_nothing(run, vendor, out, monkeypatch, step):
    numbered(vendor)
    run("abc")
    run("ab")
    steps, sync_folder, replace = count(1), files.sync_folder, os.replace

    def deadly(function):
        def guarded(*arguments):
            if next(steps) == step:
                raise Killed
            return function(*arguments)

        return guarded

    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(files, "sync_folder", deadly(sync_folder))
        patch.setattr(os, "replace", deadly(replace))
        run("ca")
    vendor.default = echo
    assert run("aabbcc") == "abc"
    assert sorted(texts_of(out)) == ["a0", "b1", "c2", *echoes("abc")]
