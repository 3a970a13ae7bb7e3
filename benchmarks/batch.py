"""Batches against a loopback server: CPU beside peers, throughput, memory, resuming, and survival.

    python -m benchmarks.batch [cpu] [throughput] [memory] [survival]

exarch is judged while it writes its output file and keeps a cap on cost. The peers only gather their
replies in a list. Every reply is checked. The exit status is 1 if a target is missed.
"""

import argparse
import csv
import json
import os
import random
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.batch_server import ACCOUNT, MODEL, review, serving, verdict
from benchmarks.rig.server import KEY, child

TEMPLATE = "Is this review positive? {review}"
THREADS, ROUNDS = 16, 7
STREAMING = {"stream": True, "stream_options": {"include_usage": True}}


def _connect(site, **options):
    import exarch

    return exarch.Bureau.open(services=site.services).connect(MODEL, account=ACCOUNT, **options)


def _map(provider, rows, out, threads):
    return provider.map(rows, TEMPLATE, out=out, concurrency=threads, max_cost=1e6, progress=False)


def _messages(row):
    return [{"role": "user", "content": TEMPLATE.format(**row)}]


def exarch_map(site):
    provider = _connect(site)

    def run(rows, threads):
        with tempfile.TemporaryDirectory() as folder:
            return (result.text for result in _map(provider, rows, Path(folder, "out.jsonl"), threads))

    return run


def exarch_map_without_out(site):
    provider = _connect(site)
    return lambda rows, threads: (result.text for result in _map(provider, rows, None, threads))


def _in_a_pool(site, ask):
    from openai import OpenAI

    create = OpenAI(base_url=site.services[ACCOUNT], api_key=KEY).chat.completions.create

    def run(rows, threads):
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda row: ask(create, _messages(row)), rows))

    return run


def openai_pool(site):
    return _in_a_pool(site, lambda create, messages: create(model=MODEL, messages=messages).choices[0].message.content)


def openai_pool_streaming(site):
    return _in_a_pool(site, lambda create, messages: _joined(create(model=MODEL, messages=messages, **STREAMING)))


def _joined(chunks):
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def _through_litellm(site, text_of, **options):
    import litellm

    options |= {"model": f"{ACCOUNT}/{MODEL}", "api_base": site.services[ACCOUNT], "api_key": KEY}

    def run(rows, threads):
        replies = litellm.batch_completion(messages=list(map(_messages, rows)), max_workers=threads, **options)
        return list(map(text_of, replies))

    return run


def litellm_batch_completion(site):
    return _through_litellm(site, lambda reply: reply.choices[0].message.content)


def litellm_batch_completion_streaming(site):
    return _through_litellm(site, _joined, **STREAMING)


def _client(pipe, make, site):
    """Runs as many rows as it is told to, and answers with the seconds of CPU and of the clock that they took."""
    site.enter()
    run = make(site)
    with suppress(EOFError):
        while True:
            count, threads = pipe.recv()
            rows = [{"id": row, "review": review(row)} for row in range(count)]
            cpu, began = time.process_time(), time.perf_counter()
            texts = run(rows, threads)
            took = time.perf_counter() - began
            time.sleep(0.2)  # litellm goes on working on other threads
            cpu = time.process_time() - cpu
            assert list(texts) == list(map(verdict, range(count)))
            pipe.send((cpu, took))


def _timed(pipe, count, threads):
    pipe.send((count, threads))
    return pipe.recv()


def _tell(line, met=True):
    print(line + " MISSED" * (not met), flush=True)
    return met


def cpu(server):
    """Each client has its own process, and they take turns in every round."""
    sizes = {exarch_map: 1500, exarch_map_without_out: 1500, openai_pool: 1000, openai_pool_streaming: 500}
    sizes |= {litellm_batch_completion: 200, litellm_batch_completion_streaming: 100}
    targets = {openai_pool_streaming: 2, litellm_batch_completion_streaming: 10}
    targets |= {openai_pool: 2, litellm_batch_completion: 10}
    rates = {make: [] for make in sizes}
    server.behave()
    with ExitStack() as stack:
        pipes = {make: stack.enter_context(child(_client, make, server.site)) for make in sizes}
        for pipe in pipes.values():
            _timed(pipe, 50, THREADS)
        for _ in range(ROUNDS):
            for make, pipe in pipes.items():
                rates[make].append(sizes[make] / _timed(pipe, sizes[make], THREADS)[0])
    rate = {make: statistics.median(rounds) for make, rounds in rates.items()}
    ours, unsaved = rate[exarch_map], rate[exarch_map_without_out]
    met = [_tell(f"exarch: {ours:,.0f} rows per CPU-second, and {unsaved:,.0f} with no output file")]
    for make, target in targets.items():
        times = f"{ours / rate[make]:.2f}x, and {unsaved / rate[make]:.2f}x (target {target}x)"
        met.append(_tell(f"{make.__name__}: {rate[make]:,.0f}, so exarch is {times}", ours >= target * rate[make]))
    return all(met)


def throughput(server, rows=6400, threads=64, latency=0.2):
    with child(_client, exarch_map, server.site) as pipe:
        server.behave()
        _timed(pipe, 50, THREADS)
        server.behave(latency)
        rate, ideal = rows / _timed(pipe, rows, threads)[1], threads / latency
    line = f"{rows:,} rows of {latency} s at {threads} threads: {rate:.0f} a second, {rate / ideal:.1%} of ideal"
    return _tell(line, rate >= 0.9 * ideal)


def _job(pipe, site, source, out, threads, patient=True):
    """One run in a fresh process. It answers with its pid, and then its peak MB, seconds and usage."""
    import exarch

    site.enter()
    hasty = {"retry": exarch.RetryPolicy(transient_ceiling=0.05), "timeouts": exarch.Timeouts(read=1)}
    provider = _connect(site, **({} if patient else hasty))
    pipe.send(os.getpid())
    began = time.perf_counter()
    run = _map(provider, source, out, threads)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    pipe.send((peak, time.perf_counter() - began, run.usage))


def _finish(*job):
    with child(_job, *job) as pipe:
        pipe.recv()
        return pipe.recv()


def _files(folder, rows):
    source = Path(folder, f"{rows}.csv")
    with source.open("w", newline="") as file:
        csv.writer(file).writerow(["id", "review"])
        csv.writer(file).writerows([row, review(row)] for row in range(rows))
    return source, source.with_suffix(".jsonl")


def _is_right(out, rows):
    with out.open("rb") as file:
        found = ((line["row"], line["text"], line["error"]) for line in map(json.loads, file))
        return all(line == (row, verdict(row), None) for row, line in zip(range(rows), found, strict=True))


def memory(server, few=20_000, many=200_000):
    server.behave()
    peaks = {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in (few, many):
            source, out = _files(folder, rows)
            peaks[rows] = _finish(server.site, source, out, THREADS)[0]
            assert _is_right(out, rows)
        peak, seconds, _ = _finish(server.site, source, out, THREADS)
    sent = server.counts()[0] - few - many
    grown = f"Peak memory: {peaks[few]:.0f} MB at {few:,} rows, {peaks[many]:.0f} MB at {many:,}"
    resumed = f"Resuming {many:,} finished rows: {seconds:.1f} s, {peak:.0f} MB, {sent} requests"
    return _tell(grown, peaks[many] - peaks[few] <= 100) & _tell(resumed, seconds < 30 and not sent)


def survival(server, rows=20_000, kills=10, threads=32):
    """The back-off is cut to 50 ms and the read timeout to 1 s, so that it takes minutes."""
    server.behave(0.005, 0.1)
    with tempfile.TemporaryDirectory() as folder:
        job = (server.site, *_files(folder, rows), threads, False)
        for moment in sorted(random.Random(6).sample(range(rows - 1000), kills)):
            with child(_job, *job) as pipe:  # which ends in SIGKILL
                pipe.recv()
                moment = max(moment, server.counts()[0] + 1)
                while server.counts()[0] < moment:
                    assert not pipe.poll(0.01), "the run ended before it was killed"
        usage = _finish(*job)[2]
        right = _is_right(job[2], rows)
    answered, faults = server.counts()
    counted = usage.input // 130
    line = (
        f"{rows:,} rows, {sum(faults.values()):,} faults {faults}, {kills} kills: every row once and right: {right}; "
        f"{answered - rows} repeats, of at most {kills * threads} in flight; "
        f"the ledger has {counted:,} turns and {usage.unreported:,} unreported for {answered:,} answered"
    )
    return _tell(
        line, right and answered - rows <= kills * threads and counted <= answered <= counted + usage.unreported
    )


def main():
    scenarios = {scenario.__name__: scenario for scenario in (cpu, throughput, memory, survival)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", help=f"any of {', '.join(scenarios)}; all by default")
    if unknown := set(names := parser.parse_args().only or scenarios) - scenarios.keys():
        parser.error(f"there is no scenario {unknown.pop()!r}")
    with serving() as server:
        met = [scenarios[name](server) for name in names]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
