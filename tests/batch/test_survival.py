"""Real kills of a real process. `python -m benchmarks.batch survival` is the same at full size."""

import os
import random
import signal
import sys

import pytest

import exarch
from tests.support.batches import Unreliable, lines_of, priced, prompts_sent, texts_of
from tests.support.command import python

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="forks")
ROWS = [f"row {row}" for row in range(400)]
# Each run is a fork of one process, which spares it the seconds that loading litellm takes.
RUNS = """
import os, pathlib, resource, sys, exarch
url, folder, largest_file = sys.argv[1], pathlib.Path(sys.argv[2]), int(sys.argv[3])
retry = exarch.RetryPolicy(transient_attempts=9, transient_ceiling=0.005)
provider = exarch.connect("test-model", url=url, retry=retry, timeouts=exarch.Timeouts(read=1))
status = -9
while status == -9:
    if not (child := os.fork()):
        (folder / "pid").write_text(str(os.getpid()))
        if largest_file:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
        provider.map((f"row {row}" for row in range(400)), out=folder / "out.jsonl", concurrency=8)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(status, flush=True)
"""


def test_faults_and_kills_lose_nothing_and_repeat_only_what_was_in_flight(vendor, provider, tmp_path):
    unreliable = Unreliable(seed=6)
    kill_at = {60 * step + random.Random(step).randrange(30) for step in range(1, 6)}
    arrivals = iter(range(10**6))

    def answer(request):
        if next(arrivals) in kill_at:
            os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
        return unreliable(request)

    vendor.default = answer
    finished = python(RUNS, vendor.url, tmp_path, 0)
    assert finished.stdout.split() == ["-9"] * 5 + ["0"], finished.stderr
    assert [(line["row"], line["text"]) for line in lines_of(tmp_path / "out.jsonl")] == [
        (number, f"re: {row}") for number, row in enumerate(ROWS)
    ]
    billed = unreliable.answered.total()
    assert unreliable.faults > 20
    assert billed - len(ROWS) <= 5 * 8
    usage = provider.map(ROWS, out=tmp_path / "out.jsonl").usage
    assert usage.cost is None
    assert round(usage.known_cost / 0.001) <= billed <= round(usage.known_cost / 0.001) + usage.unreported


def test_a_file_that_can_grow_no_further_loses_nothing(vendor, provider, tmp_path):
    vendor.default = priced(1)
    finished = python(RUNS, vendor.url, tmp_path, 20_000)
    assert "File too large. Put that right and run again" in finished.stderr
    assert 25 < len(vendor.posts) < 100
    run = provider.map(ROWS, out=tmp_path / "out.jsonl")
    assert sorted(prompts_sent(vendor)) == sorted(ROWS)
    assert texts_of(tmp_path / "out.jsonl") == [f"re: {row}" for row in ROWS]
    assert run.usage == exarch.Usage(4000, 2000, cost=400)
