import json
import signal
import subprocess
import threading

import pytest

from tests.support.batch_apis import batch_vendor
from tests.support.batches import lines_of, texts_of
from tests.support.command import EXARCH, run
from tests.support.vendor import MODEL, Answer

ROWS = [f"row {row} é" for row in range(21)]


@pytest.fixture
def vendor():
    with batch_vendor("anthropic") as server:
        server.looks_to_end = 10**6
        yield server


@pytest.fixture
def command(vendor, home, tmp_path, monkeypatch):
    vendor.declare(home, protocol=vendor.protocol)
    with (home / "config.toml").open("a") as config:
        config.write("price = { input = 2, output = 10 }\n")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.txt").write_text("\n".join(ROWS), encoding="utf-8")
    return ["batch", "rows.txt", "-t", "{text}", "-o", "out.jsonl", "-p", "lab", "-m", MODEL]


def test_a_job_moves_between_live_and_overnight_and_pays_once(command, vendor, tmp_path):
    assert run(*command, "--sample", 3).returncode == 0
    sent = run(*command, "--overnight", "--no-wait", "--max-cost", 1)
    assert (sent.returncode, "Rows at the vendor: 18." in sent.stderr) == (3, True), sent.stderr

    mistyped = run(*command, "--cancel", "-o", "out2.jsonl")
    assert (mistyped.returncode, "nothing was cancelled" in mistyped.stderr) == (2, True)
    cancelled = run(*command, "--cancel", "--json")
    assert (cancelled.returncode, json.loads(cancelled.stdout)["done"]) == (3, 12), cancelled.stderr

    rest = run(*command, "--json")
    assert (rest.returncode, texts_of(tmp_path / "out.jsonl")) == (0, [f"re: {row}" for row in ROWS])
    assert json.loads(rest.stdout)["total_cost_usd"] == pytest.approx(vendor.model.dollars)
    assert sum("overnight" in line for line in lines_of(tmp_path / "out.jsonl")) == 9
    assert (set(vendor.model.answered.values()), vendor.leftovers) == ({1}, [])


def test_ctrl_c_leaves_the_vendor_working_and_one_cron_line_collects(command, vendor, tmp_path):
    polled = threading.Event()
    vendor.mishaps["poll"] = [lambda serve: polled.set() or serve()]
    with subprocess.Popen([*EXARCH, *command, "--overnight"], stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            assert polled.wait(120)
        finally:
            process.send_signal(signal.SIGINT)
        told = process.stderr.read()
    assert (process.returncode, "cancel" in vendor.steps) == (130, False), told
    assert "Rows still at the vendor: 20." in told

    vendor.looks_to_end, vendor.mishaps["poll"] = 0, [lambda serve: Answer(then="silence")]
    collected = run(*command, "--overnight", "--no-wait", "--timeout", 1, "--export", "coded.csv")
    assert (collected.returncode, len(vendor.created)) == (0, 1), collected.stderr
    assert (tmp_path / "coded.csv").read_text("utf-8-sig").count("re: row") == len(ROWS)
