import json
import os
import signal
import subprocess
from datetime import UTC, datetime

import pytest

from exarch import cli
from exarch.cli import selecting
from tests.support.command import EXARCH, run
from tests.support.samples import PNG, encoded
from tests.support.vendor import MODEL, Answer, failure, overflow, stall
from tests.support.wires import Turn

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.fixture(autouse=True)
def lab(vendor, home):
    vendor.declare(home)


@pytest.fixture
def ask(monkeypatch, capfd):
    """The command in this process, which spares each test the loading of litellm."""

    def ask(*arguments):
        monkeypatch.setattr("sys.argv", ["exarch", "ask", *map(str, arguments)])
        monkeypatch.setattr("sys.stdin", None)
        monkeypatch.setattr(cli.logging.getLogger("exarch"), "handlers", [])
        selecting.bureau.cache_clear()
        with pytest.raises(SystemExit) as ended:
            cli.run()
        cli.logging.getLogger("exarch").setLevel(0)
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capfd.readouterr())

    return ask


@pytest.mark.parametrize(("closed", "answer"), [(1, ""), (2, "Hello there.\n")])
def test_a_closed_stream_is_only_not_written(closed, answer):
    done = run("ask", "-m", MODEL, "Hi", preexec_fn=lambda: os.close(closed))
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (0, answer, False)


def test_in_a_pipe(vendor):
    vendor.answer(Turn("Très \x1b]0;pwned\x07bien", reasoning="Hmm", cost=0.0364))
    done = run("ask", "-m", MODEL, "Sum", "up:", stdin="a café log")
    assert (done.returncode, done.stdout, done.stderr) == (
        0,
        "Très \\x1b]0;pwned\\x07bien\n",
        "10 in · 5 out · $0.0364\n",
    )
    assert vendor.last.body["messages"] == [{"role": "user", "content": "Sum up:\n\na café log"}]


def test_ctrl_c_keeps_the_text_and_exits_130(vendor):
    vendor.answer(stall("Once", then="hang"))
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*EXARCH, "ask", "-m", MODEL, "A story"], **pipes) as process:
        assert process.stdout.read(4) == b"Once"
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), process.stderr.read().strip()) == (130, b"")


def test_a_reader_that_leaves_causes_no_traceback(vendor):
    vendor.answer("word " * 50_000)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*EXARCH, "ask", "-m", MODEL, "Go"], **pipes) as process:
        process.stdout.read(4)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_json(ask, vendor):
    vendor.answer(Turn("Hi", cost=0.5), Turn("Hi", usage=None))
    priced, unknown = (json.loads(ask("-m", MODEL, "--json", "Hi").stdout) for _ in range(2))
    assert (priced["text"], priced["stop_reason"], priced["total_cost_usd"]) == ("Hi", "end", 0.5)
    assert (unknown["total_cost_usd"], unknown["usage"]["unreported_turns"]) == (None, 1)


def test_json_and_the_record_say_where_the_reply_came_from(ask, vendor, tmp_path):
    vendor.answer(Answer(Turn("Hi", model="served"), headers={"x-request-id": "req-1"}))
    printed = json.loads(ask("-m", MODEL, "--json", "--record", tmp_path / "talk.jsonl", "Hi").stdout)
    recorded = json.loads((tmp_path / "talk.jsonl").read_text().splitlines()[-1])
    for facts in (printed, recorded):
        assert [facts[name] for name in ("id", "model", "account", "request_id")] == [
            "chatcmpl-1",
            "served",
            "lab",
            "req-1",
        ]
        assert (datetime.fromisoformat(facts["started_at"]).tzinfo, facts["seconds"] > 0) == (UTC, True)


def test_a_record_that_overflows_sheds_only_on_request(ask, vendor, tmp_path):
    talk = ("-m", MODEL, "--record", tmp_path / "talk.jsonl")
    vendor.answer("One.", overflow(), overflow())
    ask(*talk, "First")
    assert "--overflow shed" in ask(*talk, "Second").stderr
    assert (ask(*talk, "--overflow", "shed", "Second").returncode, "First" in vendor.last.text) == (0, False)


def test_a_failure_in_json_keeps_the_text(ask, vendor):
    vendor.answer(Turn("Once", stop="length"))
    done = ask("-m", MODEL, "--json", "Hi")
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["text"], printed["stop_reason"]) == (1, "Once", "length")
    assert printed["error"]["type"] == "TruncatedError"


def test_attachments_and_the_system_prompt(ask, vendor, tmp_path):
    (image := tmp_path / "dot.png").write_bytes(PNG)
    assert ask("-m", MODEL, "-s", "Be brief.", "-a", image, "Look").returncode == 0
    assert encoded(PNG) in vendor.last.text
    assert vendor.last.body["messages"][0] == {"role": "system", "content": "Be brief."}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", None])
def test_a_schema_prints_only_valid_json(ask, vendor, tmp_path, encoding):
    schema = json.dumps(SCHEMA)
    if encoding:
        (tmp_path / "schema.json").write_text(schema, encoding)
        schema = tmp_path / "schema.json"
    vendor.answer("Three.", '```json\n{"n": 3}\n```')
    assert json.loads(ask("-m", MODEL, "--schema", schema, "Count").stdout) == {"n": 3}


def test_a_control_character_in_a_value_stays_valid_json(ask, vendor):
    vendor.answer('{"n": 3, "note": "é\\u009b2J"}')
    printed = ask("-m", MODEL, "--schema", json.dumps(SCHEMA), "Count").stdout
    assert (printed.isascii(), json.loads(printed)["note"]) == (True, "é\x9b2J")


def test_search(ask, vendor, home):
    vendor.declare(home, "web", "openai-responses")
    ask("-p", "web", "--search", "News?")
    assert vendor.last.body["tools"] == [{"type": "web_search"}]


def test_a_record_goes_on_with_its_model_and_system_prompt(ask, vendor, tmp_path):
    ask("-m", MODEL, "-s", "Be brief.", "--record", tmp_path / "talk.jsonl", "One")
    assert ask("--record", tmp_path / "talk.jsonl", "Two").returncode == 0
    assert [m["content"] for m in vendor.last.body["messages"]] == ["Be brief.", "One", "Hello there.", "Two"]


def test_a_role_can_answer(ask, vendor):
    vendor.models.append({"id": "critic-model"})
    ask("--role", "critic=critic-model", "--as", "critic", "Judge")
    assert vendor.last.body["model"] == "critic-model"


@pytest.mark.parametrize(
    ("answer", "status", "stdout", "told"),
    [
        (failure(400, "Bad \x1b[2J thing"), 1, "", "Bad \\x1b[2J thing"),
        (stall("Once upon"), 1, "Once upon\n", "cut short"),
        (failure(429, headers={"retry-after": "3600"}), 3, "", "resets at"),
    ],
    ids=["failed", "stalled", "held"],
)
def test_exit_status(ask, vendor, answer, status, stdout, told):
    vendor.answer(answer)
    done = ask("-m", MODEL, "Hi")
    assert (done.returncode, done.stdout) == (status, stdout)
    assert told in done.stderr


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["-m", MODEL], "Give a prompt"),
        (["Hi"], f"lab: {MODEL}"),
        (["-m", "test-modle", "Hi"], f"Near matches: {MODEL}"),
        (["-m", MODEL, "-a", "missing.png", "Hi"], "missing.png"),
        (["-m", MODEL, "--schema", '{"name": "string"}', "Hi"], "not a JSON Schema"),
        (["-m", MODEL, "--search", "Hi"], "search"),
        (["--as", "critic", "Hi"], "no --role binds"),
    ],
)
def test_wrong_usage_exits_2_unsent(ask, vendor, arguments, told):
    done = ask(*arguments)
    assert (done.returncode, done.stdout, vendor.posts) == (2, "", [])
    assert told in done.stderr
