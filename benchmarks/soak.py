"""Many calls on many threads, amid faults, cancels, key changes and token refreshes.

    python -m benchmarks.soak [--calls N] [--threads N] [--seed N]

Every reply has a text and counts of its own, so one that is wrong, doubled or another call's is noticed. The exit
status is 1 for any such reply, a stale or misdirected key, a call that hangs, or a growth in memory, threads or file
descriptors.
"""

import argparse
import faulthandler
import itertools
import logging
import os
import queue
import random
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from concurrent import futures

import psutil

import exarch
from benchmarks.rig.faulty import PLAN, key_for, prompt_for, serve, turn_for
from benchmarks.rig.report import table
from benchmarks.rig.server import MODELS, Site, child
from exarch import api
from exarch._util.clock import Clock
from tests.support.clock import FastClock
from tests.support.issuer import sign_in

RETRY = exarch.RetryPolicy(transient_ceiling=0.02, rate_ceiling=5)
LONGEST_CALL = 60.0
CHANGE_EVERY = 2.0
SAMPLES, WARMING = 10, 3
MOST_GROWTH_MB = 8
VAULTED = "gemini"
"""Its key is changed in the vault, and the others' in the environment."""


class SkippingClock(FastClock):
    sleep = Clock.sleep


class Soak:
    def __init__(self, site, server):
        self.server, self.clock, self.generation = server, SkippingClock(), 0
        del os.environ[f"{VAULTED.upper()}_API_KEY"]
        self.bureau = exarch.Bureau.open(services=site.services | {"issuer": server.recv()}, clock=self.clock)
        api.stand_ins.append(self.bureau)
        self.change_keys()
        sign_in(self.bureau)
        self.choices = [*MODELS.values(), PLAN]
        self.providers = [self.connect(*choice) for choice in self.choices]
        self.to_cancel = queue.SimpleQueue()
        threading.Thread(target=self._cancel, daemon=True).start()

    def connect(self, account, model):
        return self.bureau.connect(model, account=account, retry=RETRY)

    def change_keys(self):
        for account, _ in MODELS.values():
            if account == VAULTED:
                exarch.Wallet().set_key(account, key_for(account, self.generation + 1))
            else:
                os.environ[f"{account.upper()}_API_KEY"] = key_for(account, self.generation + 1)
        self.generation += 1

    def disturb(self):
        """New keys, and in turn a token that has expired and one that the service refuses."""
        self.change_keys()
        if self.generation % 2:
            self.clock.skip(3600)
        else:
            self.server.send("revoke")

    def _cancel(self):
        while True:
            at, cancel = self.to_cancel.get()
            time.sleep(max(at - time.monotonic(), 0))
            cancel()


class Caller:
    """One thread's calls. Each way of calling gives the outcome's name, or raises."""

    def __init__(self, soak, seed):
        self.soak, self.random = soak, random.Random(seed)
        self.outcomes, self.began = Counter(), None
        self.conversation = soak.providers[0].chat()

    def call(self, number):
        self.provider = self.random.choice(self.soak.providers)
        self.turn, self.heard = turn_for(number), []
        self.text = "".join(self.turn.text)
        ways = (self.complete, self.ask, self.stream, self.submit, self.chat, self.reconnect, self.drop_in)
        cancels = (self.cancel_in_callback, self.cancel_from_afar, self.cancel_future, self.leave_stream)
        way = self.random.choice(cancels if self.random.random() < 0.06 else ways)
        self.began = time.monotonic()
        try:
            outcome = way(prompt_for(number, self.soak.generation, hang=way == self.cancel_from_afar))
        except (exarch.ProviderError, exarch.CancelledError) as error:
            expected = error.__class__ is not exarch.ApiError or error.status == 401
            assert expected and self.text.startswith(error.reply.text if error.reply else ""), repr(error)
            outcome = type(error).__name__
        assert self.text.startswith("".join(self.heard)), self.heard
        self.began = None
        self.outcomes[outcome] += 1

    def hear(self, delta):
        if isinstance(delta, exarch.Say):
            self.heard.append(delta.text)

    def whole(self, reply):
        assert (reply.text, reply.stop_reason, reply.cut_short) == (self.text, "end", None), reply
        # An attempt that broke after its count had come is paid for as well.
        times = max(reply.usage.input // self.turn.usage[0], 1)
        assert [reply.usage.input, reply.usage.output] == [times * count for count in self.turn.usage], reply.usage
        return "whole" if times == 1 else "whole, with a counted attempt lost"

    def whole_or_stalled(self, reply):
        assert reply.text == "".join(self.heard), (reply.text, self.heard)
        return "stalled" if reply.stop_reason == "stalled" and reply.cut_short else self.whole(reply)

    def complete(self, prompt):
        return self.whole_or_stalled(self.provider.complete(_request(prompt), self.hear))

    def submit(self, prompt):
        return self.whole_or_stalled(self.provider.submit(_request(prompt), self.hear).result())

    def ask(self, prompt):
        return self.whole(self.provider.ask(prompt))

    def reconnect(self, prompt):
        return self.whole(self.soak.connect(*self.random.choice(self.soak.choices)).ask(prompt))

    def stream(self, prompt):
        with self.provider.stream(prompt) as stream:
            self.heard.extend(stream)
        assert "".join(self.heard) == self.text
        return self.whole(stream.reply)

    def chat(self, prompt):
        if len(self.conversation.transcript) >= 24:
            self.conversation = self.provider.chat()
        elif self.random.random() < 0.2:
            self.conversation.switch(self.provider)
        before = list(self.conversation.transcript)
        try:
            reply = self.conversation.ask(prompt)
        except exarch.ExarchError:
            assert self.conversation.transcript == before
            raise
        assert self.conversation.transcript == [*before, {"role": "user", "content": prompt}, reply.message]
        return self.whole(reply)

    def drop_in(self, prompt):
        model = "/".join(self.random.choice(list(MODELS.values())))
        for chunk in exarch.completion(model, _request(prompt).transcript, stream=True, num_retries=0):
            self.heard.append(chunk.choices[0].delta.content or "")
        assert "".join(self.heard) == self.text
        return "whole"

    def cancel_in_callback(self, prompt):
        cancel = exarch.Cancel()
        reply = self.provider.complete(_request(prompt), lambda delta: (self.hear(delta), cancel.cancel()), cancel)
        return self.whole_or_stalled(reply)

    def cancel_from_afar(self, prompt):
        cancel = exarch.Cancel()
        self.soak.to_cancel.put((time.monotonic() + self.random.uniform(0, 0.1), cancel.cancel))
        raise AssertionError(f"a reply that never ended was returned: {self.provider.ask(prompt, cancel=cancel)!r}")

    def cancel_future(self, prompt):
        future = self.provider.submit(_request(prompt))
        futures.wait([future], self.random.uniform(0, 0.05))
        return "future cancelled" if future.cancel() else self.whole(future.result())

    def leave_stream(self, prompt):
        with self.provider.stream(prompt) as stream:
            self.heard.append(next(stream))
        return "left early"


def _request(prompt):
    return exarch.Request([{"role": "user", "content": prompt}])


def _sample():
    process = psutil.Process()
    return process.memory_info().rss / 2**20, process.num_threads(), process.num_fds()


def run(soak, options):
    """The samples, the outcomes and the problems."""
    numbers, samples, problems = itertools.count(), [], []
    callers = [Caller(soak, f"{options.seed} {index}") for index in range(options.threads)]

    def work(caller):
        while (number := next(numbers)) < options.calls:
            if (number + 1) % max(options.calls // SAMPLES, 1) == 0:
                samples.append((number + 1, *_sample()))
            try:
                caller.call(number)
            except Exception:
                caller.began = None
                problems.append(f"Call {number}: {traceback.format_exc()}")

    threads = [threading.Thread(target=work, args=(caller,), daemon=True) for caller in callers]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.join(CHANGE_EVERY) or thread.is_alive():
            soak.disturb()
            if any(time.monotonic() - (caller.began or float("inf")) > LONGEST_CALL for caller in callers):
                faulthandler.dump_traceback()
                sys.exit(f"A call has taken more than {LONGEST_CALL:g} s.")
    return samples, sum((caller.outcomes for caller in callers), Counter()), problems


def growth(before, samples, after, threads):
    if (grown := samples[-1][1] - samples[min(WARMING, len(samples)) - 1][1]) > MOST_GROWTH_MB:
        yield f"Memory grew by {grown:.0f} MB after warming up."
    if after[1] > before[1]:
        yield f"{after[1] - before[1]} threads were left."
    if after[2] > before[2] + 2 * threads:  # the pool keeps as many connections as were ever open at once
        yield f"{after[2] - before[2]} file descriptors were left."


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--threads", type=int, default=64)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("exarch").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as home, child(serve, options.seed) as server:
        site = Site(server.recv(), home)
        site.enter()
        soak = Soak(site, server)
        before, began = _sample(), time.monotonic()
        samples, outcomes, problems = run(soak, options)
        seconds = time.monotonic() - began
        time.sleep(3)  # for idle threads to leave
        after = _sample()
        server.send("report")
        injected, complaints = server.recv()
    rows = [("before", *before), *samples, ("after", *after)]
    print(table(["Calls", "MB", "Threads", "Descriptors"], [[str(n), *(f"{x:.0f}" for x in xs)] for n, *xs in rows]))
    print(f"\n{options.calls:,} calls in {seconds:.0f} s, with {soak.generation - 1} changes of each key.")
    for title, counts in (("Outcomes", outcomes), ("At the server", injected)):
        print(f"{title}: {', '.join(f'{name} {count:,}' for name, count in counts.most_common())}.")
    problems += [*complaints, *growth(before, samples, after, options.threads)]
    print(*problems[:10], f"{len(problems)} problems.", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
