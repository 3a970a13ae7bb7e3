import random
import time

import pytest

from tests.support.batches import echo, failing, priced, prompt_of
from tests.support.vendor import failure, stall
from tests.support.wires import Turn

ROWS = [f"{row:03}" for row in range(100)]


@pytest.mark.parametrize("concurrency", [1, 32])
def test_the_cap_counts_requests_in_flight_and_covers_resumes(provider, vendor, tmp_path, concurrency):
    vendor.default = priced(0.1)
    for cap, sent in [(3, 30), (3, 30), (3.55, 35)]:
        run = provider.map(ROWS, max_cost=cap, concurrency=concurrency, out=tmp_path / "out.jsonl")
        assert (len(vendor.posts), run.done, run.pending, run.stopped) == (sent, sent, 100 - sent, "budget")
    assert "$3.5000 is spent" in run.reason
    assert provider.map(ROWS, max_cost=10, out=tmp_path / "out.jsonl").stopped is None


@pytest.mark.parametrize("seed", range(3))
def test_rows_of_uneven_cost_stay_within_the_cap(provider, vendor, seed):
    costs = dict(zip(ROWS, random.Random(seed).choices([0.1, 0.2, 0.3], k=100), strict=True))
    vendor.default = lambda request: echo(request, cost=costs[prompt_of(request)])
    assert 7.7 <= provider.map(ROWS, max_cost=8, concurrency=32).usage.cost <= 8 + 1e-6


def test_long_answers_after_many_short_ones_pass_the_cap_by_one_row_at_most(provider, vendor):
    def answer(request):
        long = int(prompt_of(request)) >= 40
        time.sleep(0.05 * long)  # so that as many as are let go are in flight together
        return echo(request, usage=(100, 1900 if long else 5), cost=0.2 if long else 0.0105)

    vendor.default = answer
    assert 1.8 <= provider.map(ROWS, max_cost=2, concurrency=64).usage.cost <= 2.2


def test_a_long_row_in_another_script_is_measured_in_bytes(provider, vendor):
    vendor.default = priced(0.1)
    assert provider.map(["short", "水" * 300], max_cost=1).done == 1


def test_a_long_row_is_expected_to_cost_more(provider, vendor):
    vendor.default = priced(0.1)
    run = provider.map(["short", "long " * 1000], max_cost=1)
    assert (run.done, run.stopped) == (1, "budget")


def test_failed_rows_count_in_later_runs(provider, vendor, tmp_path):
    vendor.default = Turn("half", stop="length", cost=1)
    for _ in range(4):
        run = provider.map(["a", "b"], max_cost=5, out=tmp_path / "out.jsonl")
    assert (len(vendor.posts), run.usage.cost, run.failed, run.stopped) == (5, 5, 2, "budget")


def test_an_unreported_turn_is_allowed_for_as_the_dearest_row(provider, vendor):
    vendor.answer(priced(1), stall("half"), stall("half")).default = priced(1)
    run = provider.map(ROWS, max_cost=6, concurrency=1)
    assert (len(vendor.posts), run.done, run.usage.cost, run.usage.known_cost) == (6, 4, None, 4)
    assert "2 unreported turns" in run.reason


@pytest.mark.parametrize(("turn", "reason"), [(Turn("a"), "--max-total-tokens"), (Turn("a", usage=None), "no usage")])
def test_a_cost_that_cannot_be_known_stops_the_job_after_one_row(provider, vendor, caplog, turn, reason):
    vendor.default = turn
    run = provider.map(ROWS, max_cost=5, concurrency=32)
    assert (len(vendor.posts), run.done, run.stopped) == (1, 1, "budget")
    assert reason in run.reason
    assert run.reason in caplog.text


def test_one_unpriced_reply_stops_the_run_but_not_the_job(provider, vendor, tmp_path):
    vendor.answer(priced(1), "unpriced").default = priced(1)
    runs = [provider.map(ROWS, max_cost=5, concurrency=1, out=tmp_path / "out.jsonl") for _ in range(2)]
    assert [(run.done, run.usage.cost, run.usage.known_cost) for run in runs] == [(2, None, 1), (5, None, 4)]


def test_a_token_cap_serves_an_unpriced_model(provider, vendor):
    run = provider.map(ROWS, max_total_tokens=160, concurrency=32)
    assert (run.done, run.usage.input + run.usage.output, run.stopped) == (10, 150, "budget")


def test_a_free_failure_does_not_pass_for_a_measured_row(provider, vendor):
    vendor.default = failing({row: failure(400) for row in ROWS[:10]}, priced(1))
    assert provider.map(ROWS, max_cost=1.5, concurrency=32).usage.cost == 1
