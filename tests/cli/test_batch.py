import json
import signal
import subprocess

import pytest

from tests.support.batches import echo, failing, lines_of, priced, prompts_sent, texts_of
from tests.support.command import EXARCH, run
from tests.support.vendor import MODEL, Answer, failure
from tests.support.wires import Turn


@pytest.fixture
def command(vendor, home, tmp_path, monkeypatch):
    vendor.declare(home)
    vendor.default = priced(0.5)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_bytes("Reviews\r\n\r\nID;Text\r\n007;café\r\n2;b\r\n3;c\r\n4;d\r\n".encode("cp1252"))
    return ["batch", "rows.csv", "-t", "{id} {text}", "-o", "out.jsonl", "-m", MODEL, "-j", "1"]


def test_a_cap_stops_it_a_failure_is_told_and_a_rerun_finishes(command, vendor, tmp_path):
    vendor.default = failing({"2 b": failure(400, "No \x1b[31m.")}, priced(0.5))
    capped = run(*command, "--max-cost", "1", "--json")
    summary = json.loads(capped.stdout)
    wanted = {"rows": 4, "done": 2, "failed": 1, "pending": 1, "stopped": "budget", "total_cost_usd": 1}
    assert (capped.returncode, {name: summary[name] for name in wanted}) == (3, wanted)
    assert "Row 1: ApiError" in capped.stderr
    assert "\x1b" not in capped.stderr
    rest = run(*command)
    assert (rest.returncode, rest.stdout) == (1, "")
    assert "3 of 4 rows done, 1 failed" in rest.stderr
    assert prompts_sent(vendor) == ["007 café", "2 b", "3 c", "4 d", "2 b"]
    assert lines_of(tmp_path / "out.jsonl")[0]["input"] == {"ID": "007", "Text": "café"}


def test_from_stdin_to_stdout_with_a_schema_a_system_prompt_and_roles(command, vendor):
    vendor.models.append({"id": "large"})
    vendor.default = lambda request: Turn(json.dumps({"by": request.body["model"]}))
    rows = '{"prompt": "a", "who": "big"}\n{"prompt": "b", "who": "small"}\n{"prompt": "c", "who": "big"}\n'
    roles = ["--role", "big=large", "--role", f"small={MODEL}", "--role-column", "who"]
    done = run("batch", "--schema", '{"type": "object"}', "-s", "Be brief.", "--limit", 2, *roles, stdin=rows)
    assert done.returncode == 0, done.stderr
    assert [json.loads(line)["value"] for line in done.stdout.splitlines()] == [{"by": "large"}, {"by": MODEL}]
    assert "Be brief." in vendor.last.text


def test_a_dash_is_stdout(command, tmp_path):
    assert len(run(*command, "-o", "-").stdout.splitlines()) == 4
    assert not list(tmp_path.glob("-*"))


def test_no_wait_exits_3(command, vendor):
    vendor.answer(echo, failure(429, headers={"retry-after": "7200"}))
    held = run(*command, "--no-wait")
    assert (held.returncode, len(vendor.posts)) == (3, 2)
    assert "resets at" in held.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_what_is_finished(command, vendor, tmp_path, stop):
    vendor.answer(echo, Answer(then="silence"))
    with subprocess.Popen([*EXARCH, *command], stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            assert vendor.hanging.wait(120)
        finally:
            process.send_signal(stop)
        told = process.stderr.read()
    assert (process.returncode, texts_of(tmp_path / "out.jsonl")) == (130, ["re: 007 café"])
    assert "1 of 4 rows done, 3 not run" in told
    assert "Traceback" not in told


def test_a_dry_run_needs_no_account_and_writes_nothing(command, vendor, tmp_path):
    (tmp_path / "prompt.txt").write_text("Rate {TEXT}\r\n", encoding="utf-16", newline="")
    shown = run("batch", "rows.csv", "--template-file", "prompt.txt", "-o", "out.jsonl", "--dry-run").stdout
    assert shown == "--- row 0\nRate café\n--- row 1\nRate b\n--- row 2\nRate c\n--- 4 rows. Nothing was sent.\n"
    assert (vendor.gets, list(tmp_path.glob("out*"))) == ([], [])


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["-t", "{body}"], "rows.csv, line 3: there is no column 'body'"),
        (["-o", "rows.csv"], "--out is the input"),
        (["-o", "home/config.toml"], "not a batch's output"),
        (["--schema", "absent.json"], "absent.json"),
    ],
)
def test_a_mistake_is_told_before_anything_is_sent(command, vendor, flags, complaint):
    refused = run(*command, *flags)
    assert (refused.returncode, vendor.posts) == (2, [])
    assert complaint in refused.stderr
