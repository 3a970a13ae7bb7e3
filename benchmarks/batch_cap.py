"""What a spend cap costs in throughput, and how near a run comes to it, by the server's own bill.

    python -m benchmarks.batch_cap [throughput] [reach]

One answer in fifty is long. A reply takes 0.1 s, and 1 ms for each token: about a tenth of a real model's time.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import logging
import random
import re
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate, count
from typing import NamedTuple

from benchmarks.rig.server import KEY, Site, child, document, listen, streamed
from tests.support.billing import PRICE, max_tokens_in
from tests.support.wires import PROTOCOLS, Turn, frames

MODEL, THREADS = "test-model", 32
PROMPT, USUAL, SHARE_LONG = 60, 40, 0.02
_ROW = re.compile(rb"bill (\d+), length (\d+)")


def _cost(output):
    return (PROMPT * PRICE.input + output * PRICE.output) / 1e6


class Reply(NamedTuple):
    ended: float
    cost: float
    whole: bool


def _serve(pipe):
    """A prompt names its answer's length, and the bill that it goes on."""
    bills = defaultdict(list)

    def answer(request, connection):
        if request.method == "GET":
            return connection.sendall(document("gemini", {"data": [{"id": MODEL}]}))
        bill, wanted = map(int, _ROW.search(request.body).groups())
        output = min(wanted, max_tokens_in(json.loads(request.body)) or wanted)
        time.sleep(0.1 + output / 1000)
        bills[bill].append((time.time(), _cost(output), output == wanted))
        turn = Turn(str(output), stop="end" if output == wanted else "length", usage=(PROMPT, output))
        return connection.sendall(b"".join(streamed(request.wire, frames(request.wire, turn, MODEL))))

    pipe.send(listen(answer))
    with suppress(EOFError):
        while True:
            pipe.send(bills[pipe.recv()])


class Jobs:
    def __init__(self, pipe, origin):
        self._pipe, self._url, self._lock, self._bills = pipe, f"{origin}/v1", threading.Lock(), count()

    def run(self, lengths, protocol="openai", **options):
        """The replies that the server billed, timed from the run's start."""
        import exarch

        provider = exarch.connect(MODEL, url=self._url, protocol=protocol, key=KEY, price=PRICE)
        bill, began = next(self._bills), time.time()
        rows = [f"bill {bill}, length {length}. " + "The kettle works. " * 10 for length in lengths]
        run = provider.map(rows, progress=False, **options)
        assert not run.failed
        assert all(result.error or result.text == str(lengths[result.row]) for result in run)
        with self._lock:
            self._pipe.send(bill)
            return [Reply(ended - began, *rest) for ended, *rest in self._pipe.recv()]


def _lengths(rows, long, order):
    dice, longs = random.Random(rows), max(round(rows * SHARE_LONG), 1)
    lengths = [round(USUAL * dice.uniform(0.5, 1.5)) for _ in range(rows - longs)]
    lengths += [round(long * dice.uniform(0.75, 1.25)) for _ in range(longs)]
    dice.shuffle(lengths)
    return lengths if order == "shuffled" else sorted(lengths, reverse=order == "longest first")


def _tell(line, met):
    print(line + " MISSED" * (not met), flush=True)
    return met


def _billed(replies):
    return sum(reply.cost for reply in replies)


def throughput(jobs):
    """How soon an uncapped run has as many rows as a capped one had when half of its cap was billed, or it ended.

    The two run at the same time, once the requests' shapes have been built.
    """
    met = []
    jobs.run([1, 1])
    jobs.run([1] * 100 + [300], max_cost=0.1)
    for cap, long, size in ((0.5, 3000, 0.45), (2, 8000, 0.45), (0.5, 3000, 2)):
        rows = int(size * cap / _cost(USUAL + SHARE_LONG * (long - USUAL)))
        for order in ("shuffled", "longest last", "longest first"):
            lengths = _lengths(rows, long, order)
            with ThreadPoolExecutor() as pool:
                runs = [pool.submit(jobs.run, lengths, concurrency=THREADS, max_cost=each) for each in (None, cap)]
            uncapped, capped = (run.result() for run in runs)
            bills = accumulate(reply.cost for reply in capped)
            early = [reply for reply, bill in zip(capped, bills, strict=True) if reply.whole and bill <= cap / 2]
            ratio = uncapped[len(early) - 1].ended / early[-1].ended if early else 0
            job = f"{rows} rows that cost ${_billed(uncapped):.2f}, long answers of {long:,} tokens, {order}"
            line = f"${cap:.2f} cap, {job}: {ratio:.0%} of uncapped throughput, billed ${_billed(capped):.3f}"
            met.append(_tell(line, ratio >= 0.9 and _billed(capped) <= cap))
    return all(met)


def reach(jobs):
    """Jobs that would cost far more than their caps, on default settings and on each wire."""
    met = []
    lengths = _lengths(1000, 3000, "shuffled")
    for cap in (0.5, 0.05, 0.01):
        with ThreadPoolExecutor(len(PROTOCOLS)) as pool:
            runs = [pool.submit(jobs.run, lengths, protocol, max_cost=cap) for protocol in PROTOCOLS]
        used = [_billed(run.result()) / cap for run in runs]
        line = f"${cap:.2f} cap: billed {min(used):.1%} to {max(used):.1%} of the cap, over the four wires"
        met.append(_tell(line, min(used) >= 0.8 and max(used) <= 1))
    return all(met)


def main():
    scenarios = {scenario.__name__: scenario for scenario in (throughput, reach)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", help="throughput or reach; both by default")
    if unknown := set(names := parser.parse_args().only or scenarios) - scenarios.keys():
        parser.error(f"there is no scenario {unknown.pop()!r}")
    logging.getLogger("exarch").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as home, child(_serve) as pipe:
        site = Site(f"http://127.0.0.1:{pipe.recv()}", home)
        site.enter()
        jobs = Jobs(pipe, site.origin)
        met = [scenarios[name](jobs) for name in names]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
