"""Whatever dies, and whenever, a row is paid for once."""

import sys
from collections import Counter

import pytest

import exarch
from tests.batch.overnight.test_overnight import ROWS, assert_each_paid_once, only
from tests.support.batches import texts_of
from tests.support.billing import PRICE
from tests.support.command import python
from tests.support.vendor import MODEL, Answer, failure

# For each n, a job is killed just before the nth time that it sends anything or changes a file, and is run again.
KILLS = """
import itertools, os, pathlib, shutil, sys, exarch
from tests.support.billing import PRICE
from tests.support.clock import FastClock
url, protocol, folder = sys.argv[1], sys.argv[2], pathlib.Path(sys.argv[3])
provider = exarch.Bureau.open(clock=FastClock()).connect("test-model", url=url, protocol=protocol, price=PRICE)

def run(job, rows, **options):
    rows = ["live", *(f"{job}.{row}" for row in range(rows))]
    return provider.map(rows, out=folder / f"{job}.jsonl", progress=False, max_cost=5, **options)

def die_at(step):
    steps = itertools.count(1)
    def watch(event, arguments):
        if event in ("http.client.send", "os.rename", "os.remove") and next(steps) == step:
            os.kill(os.getpid(), 9)
    sys.addaudithook(watch)

live = run("live", 0).usage.cost
shutil.copy(folder / "live.jsonl", folder / "warm.jsonl")
run("warm", 1, overnight=True)
for job in itertools.count(1):
    shutil.copy(folder / "live.jsonl", folder / f"{job}.jsonl")
    if not (child := os.fork()):
        die_at(job)
        run(job, 3, overnight=True)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(job, status, run(job, 3, overnight=True).usage.cost - live, flush=True)
    if status != -9:
        break
"""


def unanswered(serve):
    serve()
    return Answer(then="reset")


def served_but(status):
    return lambda serve: serve() and failure(status)


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
@only("openai", "anthropic", "gemini")
def test_a_kill_at_every_step(vendor, protocol, tmp_path):
    finished = python(KILLS, vendor.url, protocol, tmp_path)
    jobs = [line.split() for line in finished.stdout.splitlines()]
    assert (finished.returncode, jobs[-1][1], len(jobs) > 20) == (0, "0", True), finished.stderr
    for job, _, _ in jobs:
        assert texts_of(tmp_path / f"{job}.jsonl")[1:] == [f"re: {job}.{row}" for row in range(3)]
    assert (set(vendor.model.answered.values()), vendor.leftovers) == ({1}, [])
    warm = exarch.load(tmp_path / "warm.jsonl").usage.cost
    assert sum(float(cost) for _, _, cost in jobs) + warm == pytest.approx(vendor.model.dollars)


@pytest.mark.parametrize("mishap", [unanswered, served_but(504)], ids=["reset", "504"])
@pytest.mark.parametrize("lag", [0, 2])
def test_a_create_that_was_not_answered_is_found_and_not_repeated(run, vendor, mishap, lag):
    def create(serve):
        vendor.hidden_listings = lag
        return mishap(serve)

    vendor.mishaps["create"] = [create]
    assert_each_paid_once(vendor, run(ROWS))
    assert vendor.steps.count("create") == 1


@pytest.mark.parametrize("wait", [True, False])
def test_one_that_never_arrived_is_made_once_the_listing_has_had_time(run, vendor, clock, wait):
    vendor.mishaps["create"], began = [lambda serve: failure(503)], clock.now()
    while (done := run(ROWS, wait=wait)).stopped:
        pass
    assert_each_paid_once(vendor, done)
    assert (vendor.steps.count("create"), clock.now() - began >= 30) == (2, True)


def test_creates_that_keep_failing_end_the_run(run, vendor):
    vendor.mishaps["create"] = [lambda serve: failure(503)] * 50
    with pytest.raises(exarch.TransientError):
        run(ROWS)
    assert (vendor.steps.count("create"), vendor.leftovers) == (4, [])


@only("anthropic")
@pytest.mark.parametrize("arrived", [True, False])
def test_a_colleagues_batch_of_the_same_size_is_never_touched(run, vendor, arrived):
    body = {"model": MODEL, "max_tokens": 99, "messages": [{"role": "user", "content": "theirs"}]}

    def create(serve):
        if arrived:
            serve()
        vendor.enqueue(vendor.make("msgbatch_", [(f"their-{row}", body) for row in range(24)], 0))
        return Answer(then="reset")

    vendor.mishaps["create"], vendor.looks_to_end = [create], 10**6
    run(ROWS, wait=False)
    assert run(ROWS, cancel_overnight=True, wait=False).stopped == "waiting"
    vendor.looks_to_end = 2
    assert run(ROWS).done == 25
    assert +vendor.model.answered == Counter(ROWS) + Counter(theirs=24)
    assert ([batch.ending for batch in vendor.batches.values()], "cancel" in vendor.steps) == (["completed"], False)


@only("openai")
def test_another_key_that_sees_no_batch_proves_nothing(run, vendor, bureau):
    cancel = exarch.Cancel()
    vendor.mishaps["create"] = [lambda serve: cancel.cancel() or Answer(then="reset")]
    assert run(ROWS, cancel=cancel).stopped == "cancel"
    with pytest.raises(exarch.ConfigError, match="the earlier key"):
        run(ROWS, provider=bureau.connect(MODEL, url=vendor.url, key="sk-another-projects", price=PRICE))
    assert_each_paid_once(vendor, run(ROWS))


def test_an_outage_at_any_other_step_is_outlasted(run, vendor):
    def broken_off(serve):
        return Answer([b"".join(serve().body)[:3000]], then="reset")

    vendor.mishaps = {"upload": [unanswered], "poll": [lambda serve: failure(503)] * 9, "download": [broken_off] * 2}
    assert_each_paid_once(vendor, run(ROWS))


def test_ctrl_c_leaves_the_vendor_working(run, vendor):
    def interrupt(progress):
        if progress.at_vendor and vendor.created:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(ROWS, progress=interrupt)
    assert "cancel" not in vendor.steps
    assert_each_paid_once(vendor, run(ROWS))
