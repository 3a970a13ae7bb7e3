"""On a real cluster of two worker processes, on loopback."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster
from pydantic import create_model

import exarch
from tests.support.batches import echo, lines_of, priced, prompt_of, texts_of
from tests.support.billing import PRICE, BilledModel
from tests.support.vendor import MODEL, Answer, failure, stall

ROWS = [f"{row:02}" for row in range(40)]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    home = tmp_path_factory.mktemp("worker")
    env = {"EXARCH_HOME": str(home), "EXARCH_OFFLINE": "1", "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    shape = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    env |= {"DEEPSEEK_API_KEY": "sk-the-workers-own", "XAI_API_KEY": ""}
    with LocalCluster(env=env, local_directory=str(home), **shape) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def provider(vendor):
    return exarch.connect(MODEL, url=vendor.url)


def test_workers_use_their_own_keys_and_the_driver_gets_typed_values(client, vendor, monkeypatch):
    answered = create_model("Answered", row=int)  # like a notebook's, no worker can import it
    vendor.default = lambda request: f'{{"row": {int(prompt_of(request))}}}'
    bureau = exarch.Bureau.open(services={"deepseek": vendor.url})
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-the-drivers-own")
    provider = bureau.connect(MODEL, account="deepseek")
    run = provider.map(ROWS[:6], schema=answered, executor=client.scheduler.address)
    assert [result.value for result in run] == [answered(row=row) for row in range(6)]
    assert {request.headers["authorization"] for request in vendor.posts} == {"Bearer sk-the-workers-own"}


def test_a_worker_with_no_key_stops_the_job_and_says_so(client, vendor, monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", "sk-the-drivers-own")
    provider = exarch.Bureau.open(services={"xai": vendor.url}).connect(MODEL, account="xai")
    with pytest.raises(exarch.ConfigError, match=r"(?s)The worker on .* uses its own.*XAI_API_KEY"):
        provider.map(ROWS, executor=client)
    assert (vendor.posts, exarch.Run.last.pending >= 36) == ([], True)


@pytest.mark.parametrize("price", [PRICE, None])
def test_the_driver_keeps_the_budget(client, vendor, price):
    model = vendor.default = BilledModel(lambda prompt: 900 if prompt[-1] == "7" else 30, states_cost=not price)
    provider = exarch.connect(MODEL, url=vendor.url, price=price)
    run = provider.map(ROWS, executor=client, max_cost=0.03)
    assert (0.01 < model.dollars <= 0.03, run.stopped, run.failed, run.cut) == (True, "budget", 0, 0)
    assert run.usage.cost == pytest.approx(model.dollars)
    assert provider.map(ROWS, executor=client, max_cost=0.3).done == 40


def test_a_dead_workers_rows_do_not_spend_their_part_of_the_cap_again(client, vendor):
    def kill_the_workers(request):
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        return Answer(then="reset")

    pids = client.run(os.getpid).values()
    vendor.answer(kill_the_workers).default = BilledModel()
    provider = exarch.connect(MODEL, url=vendor.url, price=PRICE)
    run = provider.map(["a"], executor=client, max_cost=0.005)
    client.wait_for_workers(2)
    assert (len(vendor.posts), run.stopped, run.usage.unreported) == (1, "budget", 1)


@pytest.mark.parametrize("kind", ["threads", "dask"])
def test_a_cancel_reaches_the_executors_calls(client, provider, vendor, kind):
    cancel = exarch.Cancel()
    vendor.default = stall("half", then="hang")
    with ThreadPoolExecutor(2) as pool:
        executor = pool if kind == "threads" else client
        run = provider.map(ROWS, executor=executor, cancel=cancel, progress=lambda _: vendor.posts and cancel.cancel())
        assert vendor.hung_up.wait(30)
    assert (run.stopped, run.pending, len(vendor.posts) <= 4) == ("cancel", 40, True)


def test_one_workers_refusal_holds_the_others(client, provider, vendor):
    times, both_sent, held = [], threading.Barrier(2, timeout=100), threading.Event()

    def one_is_refused(request):
        if both_sent.wait():
            held.wait(20)
            return echo(request)
        times.append(time.time())
        return failure(429, headers={"retry-after": "1"})

    vendor.answer(one_is_refused, one_is_refused).default = lambda request: times.append(time.time()) or echo(request)
    run = provider.map(ROWS[:6], executor=client, concurrency=2, progress=lambda now: now.held_until and held.set())
    assert (run.done, len(vendor.posts)) == (6, 7)
    assert min(times[1:]) - times[0] >= 1


def test_a_deferred_reset_reaches_the_driver(client, provider, vendor):
    vendor.default = failure(429, headers={"retry-after": "3600"})
    run = provider.map(ROWS, executor=client, wait=False)
    assert (run.stopped, run.pending, len(vendor.posts) <= 4) == ("hold", 40, True)


def test_a_worker_is_killed_midway(client, provider, vendor, tmp_path):
    victim = min(client.run(os.getpid).values())
    all_busy, killed = threading.Barrier(4, timeout=100), threading.Event()

    def in_flight_at_the_kill(request):
        if all_busy.wait() == 0:
            client.run(int)  # a round trip, so that the workers have told of their tasks
            time.sleep(0.2)
            os.kill(victim, signal.SIGKILL)
            killed.set()
        killed.wait(100)
        return Answer(echo(request, cost=1))

    vendor.answer(*[priced(1)] * 10, *[in_flight_at_the_kill] * 4).default = priced(1)
    run = provider.map(ROWS, executor=client, out=tmp_path / "out.jsonl", concurrency=8)
    assert texts_of(tmp_path / "out.jsonl") == [f"re: {row}" for row in ROWS]
    assert (len(vendor.posts), run.usage.known_cost, run.usage.unreported) == (42, 40, 2)
    assert sum(line["usage"]["unreported_turns"] for line in lines_of(tmp_path / "out.jsonl")) == 2


def test_any_executor_will_do_and_a_dead_one_stops_the_job(vendor, bureau, clock):
    provider = vendor.connect(bureau=bureau)
    vendor.answer(failure(429)).default = echo
    with ThreadPoolExecutor(2) as pool:
        assert [result.text for result in provider.map(["a", "b"], executor=pool, clock=clock)] == ["re: a", "re: b"]
    with pytest.raises(exarch.ConfigError, match="The executor cannot run the rows"):
        provider.map(ROWS, executor=pool)


def test_a_connection_lost_as_a_result_is_fetched_stops_the_job(client, provider, vendor, monkeypatch):
    async def lost(*_, **__):
        raise ConnectionResetError("The scheduler has gone.")

    vendor.default = echo
    monkeypatch.setattr(client, "_gather", lost)  # killing the scheduler hits this moment only by luck
    with pytest.raises(exarch.ConfigError, match="The executor cannot run the rows"):
        provider.map(ROWS, executor=client)
    assert exarch.Run.last.usage.unreported == len(vendor.posts) <= 4
