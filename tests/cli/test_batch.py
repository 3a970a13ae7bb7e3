import json
import signal
import subprocess
import threading

import pytest

from tests.support.batches import echo, failing, lines_of, priced, prompt_of, prompts_sent, texts_of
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
    vendor.default = failing({"007 café": failure(400, "No \x1b[31m.")}, priced(0.5))
    capped = run(*command, "--max-cost", "0.6", "--json")
    summary = json.loads(capped.stdout)
    wanted = {"rows": 4, "done": 1, "failed": 1, "pending": 2, "stopped": "budget", "total_cost_usd": 0.5}
    assert (capped.returncode, {name: summary[name] for name in wanted}) == (3, wanted)
    assert "Row 0: ApiError" in capped.stderr
    assert "\x1b" not in capped.stderr
    rest = run(*command)
    assert (rest.returncode, rest.stdout) == (1, "")
    assert "3 of 4 rows done, 1 failed" in rest.stderr
    assert prompts_sent(vendor) == ["007 café", "2 b", "3 c", "4 d", "007 café"]
    assert lines_of(tmp_path / "out.jsonl")[0]["input"] == {"ID": "007", "Text": "café"}


def test_from_stdin_to_stdout_with_a_schema_a_system_prompt_and_roles(command, vendor):
    vendor.models.append({"id": "large"})
    vendor.default = lambda request: Turn(json.dumps({"by": request.body["model"]}))
    rows = '{"prompt": "a", "who": "big"}\n{"prompt": "b", "who": "small"}\n{"prompt": "c", "who": "big"}\n'
    roles = ["--role", "big=large", "--role", f"small={MODEL}", "--role-column", "who"]
    done = run("batch", "--schema", '{"type": "object"}', "-s", "Be brief.", "--limit", 2, *roles, stdin=rows)
    assert done.returncode == 0, done.stderr
    assert [line["value"]["by"] for line in map(json.loads, done.stdout.splitlines())] == ["large", MODEL]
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
        (["-s", "rows.csv"], "Pass it with --system-file"),
        (["--export", "coded.ods"], "ends in .xlsx"),
        (["--export", "rows.csv"], "is the input"),
        (["--options", "seed=1"], "options takes a dict"),
    ],
)
def test_a_mistake_is_told_before_anything_is_sent(command, vendor, flags, complaint):
    refused = run(*command, *flags)
    assert (refused.returncode, vendor.posts) == (2, [])
    assert complaint in refused.stderr


def test_rows_are_printed_in_order_as_they_come_and_a_hangup_loses_none(command, vendor, tmp_path):
    (tmp_path / "rows.csv").write_text("id,text\n" + "".join(f"{row},a\n" for row in range(6)))
    both_hang = threading.Barrier(3, timeout=120)

    def hang(request):
        both_hang.wait()
        return Answer(then="silence")

    answers = {"0 a": lambda request: failure(400), "2 a": hang, "5 a": hang}
    vendor.default = lambda request: answers.get(prompt_of(request), echo)(request)
    line = [*EXARCH, *command, "-o", "-", "-j", "2"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            early = [json.loads(process.stdout.readline())["text"] for _ in range(2)]
            both_hang.wait()
        finally:
            process.send_signal(signal.SIGHUP)
        assert (early, [json.loads(line)["row"] for line in process.stdout]) == ([None, "re: 1 a"], [3, 4])
    assert process.returncode == 130


def test_a_timeout_fails_its_row_alone(command, vendor, tmp_path):
    vendor.default = failing({"2 b": Answer(then="silence")})
    timed = run(*command, "--timeout", 2, "--limit", 3)
    assert (timed.returncode, texts_of(tmp_path / "out.jsonl")) == (1, ["re: 007 café", None, "re: 3 c"])
    assert "the deadline of 2" in timed.stderr


def test_from_a_pilot_to_an_export(command, vendor, tmp_path):
    (tmp_path / "rows.csv").write_text("id,text\nID,Your answer\n1,a\n2,\n3,c\n4,d\n")
    (tmp_path / "rules.txt").write_text("Be brief.\n")
    (tmp_path / "examples.csv").write_text("id,text,answer\n0,z,Zed\n")
    command += [
        "--skip-rows",
        1,
        "--system-file",
        "rules.txt",
        "--examples",
        "examples.csv",
        "--options",
        '{"seed": 3}',
    ]
    pilot = run(*command, "-t", "{text}", "--sample", 1, "--seed", 2)
    assert pilot.returncode == 0, pilot.stderr
    assert "Estimate for all 3 rows, from 1: 30 tokens in and 15 out. Live: about $1.5000" in pilot.stderr
    assert [message["content"] for message in vendor.last.body["messages"][:3]] == ["Be brief.", "z", "Zed"]
    assert vendor.last.body["seed"] == 3
    full = run(*command, "-t", "{text}", "--export", "coded.csv", "--json")
    summary = json.loads(full.stdout)
    assert (full.returncode, summary["skipped"], summary["total_cost_usd"], summary["this_run"]["cost"]) == (
        0,
        2,
        1.5,
        1,
    )
    rows = (tmp_path / "coded.csv").read_text("utf-8-sig").splitlines()
    assert [row.split(",")[:3] for row in rows[2:4]] == [["1", "a", "re: a"], ["2", "", ""]]


def test_a_dry_run_estimates_the_inputs_cost(command, vendor, home, tmp_path):
    with (home / "config.toml").open("a") as config:
        config.write("price = { input = 2, output = 8 }\n")
    (tmp_path / "rows.csv").write_text("id,text\n" + f"1,{'word ' * 800}\n" * 100)
    estimate = json.loads(run(*command, "--dry-run", "--json").stdout)["input_estimate"]
    assert estimate["tokens"] == pytest.approx(100_000, rel=0.05)
    assert (estimate["cost"], vendor.posts) == (pytest.approx(estimate["tokens"] * 2e-6), [])


def test_the_fallback_and_the_cache_reach_the_rows(command, vendor, tmp_path):
    vendor.models.append({"id": "spare"})
    spent = failure(402, "Insufficient credits.")
    vendor.default = lambda request: echo(request, model="spare") if request.body["model"] == "spare" else spent
    for _ in range(2):
        done = run(*command, "--fallback", "spare", "--cache", "--timeout", 60, "--restart")
        assert done.returncode == 0, done.stderr
    assert {(line["served_model"], line["cached"]) for line in lines_of(tmp_path / "out.jsonl")} == {("spare", True)}
