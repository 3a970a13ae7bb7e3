"""exarch's client CPU beside the vendors' SDKs and litellm, on all four wires.

    python -m benchmarks.compare [--only WORDS] [--wire WIRE] [--peer PEER] [--rounds N] [--chart FILE] [--profile]

Each client has its own process, and they take turns in every round. Every reply is checked. The exit status is 1 if a
target is missed.
"""

import argparse
import statistics
import sys
import time
from contextlib import ExitStack
from functools import cache, partial

from benchmarks.rig import report, sampler
from benchmarks.rig.peers import SDKS, LiteLLM, set_tracing
from benchmarks.rig.server import MODELS, child, serving
from benchmarks.rig.work import GROUPS, WORK, check

PEERS = ("SDK", "litellm")
OUT_OF_THE_RUNNING = 2.5
"""A peer that takes this many times the other's CPU sits out the rounds that are left."""


def _client(name, site, wire, drop_in):
    if name != "exarch":
        return (SDKS[wire] if name == "SDK" else LiteLLM)(site, wire)
    from benchmarks.rig.ours import DropIn, Exarch

    return (DropIn if drop_in else Exarch)(site, wire)


def _cpu_when_quiet():
    """litellm goes on working on other threads after a call has returned."""
    while True:
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.0005:
            return before


def _work_for(pipe, name, wire, sites):
    sites[0].enter()
    client_for = cache(lambda tls, drop_in: _client(name, sites[tls], wire, drop_in))
    while True:
        title, count, profile = pipe.recv()
        work = WORK[title]
        set_tracing(work.traced)
        prepare = partial(work.task, count, client_for(work.tls, work.drop_in))
        if profile:
            pipe.send(sampler.profile(prepare))
            continue
        run = prepare()
        began = _cpu_when_quiet()
        replies = run()
        seconds = _cpu_when_quiet() - began
        for heard in replies:
            check(heard, work.script[-1])
        pipe.send(seconds / work.units)


def measure(server, clients, work, wire, options):
    """Each client's median CPU seconds for one unit of the work."""

    def run(name, count=work.count, profile=False):
        clients[name].send((work.name, count, profile))
        return clients[name].recv()

    def still_running(costs):
        fastest = min(cost for name, cost in costs.items() if name != "exarch")
        return [name for name, cost in costs.items() if name == "exarch" or cost < fastest * OUT_OF_THE_RUNNING]

    running = [name for name in clients if not (work.drop_in and name == "SDK")]
    server.play(wire, work.script[-2:])
    for _ in range(2):  # the first is for imports and connections
        trial = {name: run(name, max(work.count // 10, 1)) for name in running}
    if len(work.script) == 1:  # a trial is too short to say anything of a tool loop
        running = still_running(trial)
    server.play(wire, work.script, work.pace)
    samples = {name: [] for name in running}
    for _ in range(options.rounds):
        for name in running:
            samples[name].append(run(name))
        running = still_running({name: min(samples[name]) for name in reversed(running)})
    if options.profile:
        print(wire, work.name, run("exarch", profile=True), sep=" | ", file=sys.stderr)
    return {name: statistics.median(each) for name, each in samples.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", metavar="WORDS", help="the rows or groups whose name has these")
    parser.add_argument("--wire", action="append", choices=MODELS)
    parser.add_argument("--peer", action="append", choices=PEERS)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--chart", metavar="FILE", help="draw the ratios here, as SVG or PNG")
    parser.add_argument("--profile", action="store_true", help="print where exarch's CPU goes, on its main thread")
    options = parser.parse_args()
    wanted = [words.casefold() for words in options.only or [""]]
    chosen = [
        work
        for group, works in GROUPS.items()
        for work in works
        if any(words in f"{group}: {work.name}".casefold() for words in wanted)
        and not (work.drop_in and "litellm" not in (options.peer or PEERS))
    ]
    if not chosen:
        parser.error(f"--only matches none of: {'; '.join(WORK)}")
    results = {work.name: {} for work in chosen}
    with serving() as server:
        for wire in options.wire or MODELS:
            with ExitStack() as stack:
                clients = {
                    name: stack.enter_context(child(_work_for, name, wire, (server.plain, server.secure)))
                    for name in ("exarch", *(options.peer or PEERS))
                }
                for work in chosen:
                    costs = results[work.name][wire] = measure(server, clients, work, wire, options)
                    print(wire, work.name, report.line(costs), sep=" | ", file=sys.stderr)
    print(report.tables(results))
    if options.chart:
        report.chart(results, options.chart)
    short = [
        (work, wire) for work in chosen for wire, costs in results[work.name].items() if report.missed(work, costs)
    ]
    for work, wire in short:
        print(f"Under {work.target:g}x: {work.name}, on {wire}", file=sys.stderr)
    return int(bool(short))


if __name__ == "__main__":
    sys.exit(main())
