"""Many calls on many threads of several processes, amid faults, cancels, key changes and token refreshes.

    python -m benchmarks.soak [--calls N] [--processes N] [--threads N] [--seed N]

Every reply has a text and counts of its own, so one that is wrong, doubled or another call's is noticed. The exit
status is 1 for any such reply, a stale or misdirected key, a call that hangs, or a growth in memory, threads or file
descriptors.
"""

import argparse
import asyncio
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
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import psutil

import exarch
from benchmarks.rig.faulty import KEYED, PLAN, key_for, prompt_for, serve, turn_for
from benchmarks.rig.report import table
from benchmarks.rig.server import Site, child
from exarch.bureau import stand_ins
from tests.support.issuer import sign_in

RETRY = exarch.RetryPolicy(transient_ceiling=0.02, rate_ceiling=5)
ONCE = exarch.RetryPolicy(transient_attempts=1, rate_attempts=1, rate_ceiling=5)
LONGEST_CALL = 60.0
CHANGE_EVERY = 2.0
SAMPLES, WARMING = 10, 3
MOST_GROWTH_MB = 8
VAULTED = "gemini"
"""Its key is changed in the vault, and the others' in the environment."""


class Soak:
    """One process's providers. The first process also has the `server`, and is the one that changes credentials."""

    def __init__(self, site, issuer, server=None):
        self.server, self.generation, self.cache = server, 0, Path(site.home, "replies")
        site.enter()
        for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "VERTEX"))]:
            del os.environ[name]
        del os.environ[f"{VAULTED.upper()}_API_KEY"]
        os.environ.update(AWS_REGION="us-east-1", AWS_SECRET_ACCESS_KEY="invented", AWS_EC2_METADATA_DISABLED="true")
        addresses = {account: f"{site.origin}/{account}/v1" for account, _ in KEYED}
        self.bureau = exarch.Bureau.open(services=site.services | addresses | {"issuer": issuer})
        stand_ins.append(self.bureau)
        self.change_keys()
        if server:
            sign_in(self.bureau)
        self.choices = [*KEYED, PLAN]
        self.providers = [self.connect(*choice) for choice in self.choices]
        self.to_cancel = queue.SimpleQueue()
        threading.Thread(target=self._cancel, daemon=True).start()

    def connect(self, account, model, **options):
        return self.bureau.connect(model, account=account, **{"retry": RETRY, **options})

    def change_keys(self):
        for (account, _), variable in KEYED.items():
            if account != VAULTED:
                os.environ[variable] = key_for(account, self.generation + 1)
            elif self.server:
                exarch.Wallet().set_key(account, key_for(account, self.generation + 1))
        self.generation += 1

    def disturb(self):
        """New keys, and in turn a token that has expired and one that the service refuses."""
        if not self.server:
            return
        self.change_keys()
        if self.generation % 2:
            with self.bureau.holdings.store.logins.file.changing() as ledger:
                for login in ledger.logins.values():
                    ledger.logins[login.id] = replace(login, tokens=replace(login.tokens, expires_at=0))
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
        ways += (self.fall_back, self.cached, self.awaited)
        hanging = (self.cancel_from_afar, self.cancel_task)
        cancels = (*hanging, self.cancel_in_callback, self.cancel_future, self.leave_stream)
        way = self.random.choice(cancels if self.random.random() < 0.06 else ways)
        self.began = time.monotonic()
        try:
            outcome = way(prompt_for(number, self.soak.generation, hang=way in hanging))
        except (exarch.ProviderError, exarch.CancelledError) as error:
            expected = not isinstance(error, exarch.ApiError) or error.status == 401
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
        model = "/".join(self.random.choice(list(KEYED)))
        for chunk in exarch.completion(model, _request(prompt).transcript, stream=True, num_retries=0):
            self.heard.append(chunk.choices[0].delta.content or "")
        assert "".join(self.heard) == self.text
        return "whole"

    def fall_back(self, prompt):
        first = self.soak.connect(*self.random.choice(self.soak.choices), retry=ONCE, fallback=[self.provider])
        return self.whole(first.ask(prompt))

    def cached(self, prompt):
        provider = self.soak.connect(*self.random.choice(self.soak.choices), cache=self.soak.cache)
        first, again = provider.ask(prompt), provider.ask(prompt)
        assert not first.cached and again.text == self.text and not (again.cached and again.usage), again
        self.whole(first)
        return "whole, then cached" if again.cached else "whole, then asked again"

    def awaited(self, prompt):
        return self.whole(asyncio.run(self.provider.ask_async(prompt)))

    def cancel_task(self, prompt):
        with suppress(TimeoutError):
            reply = asyncio.run(asyncio.wait_for(self.provider.ask_async(prompt), self.random.uniform(0, 0.1)))
            raise AssertionError(f"a reply that never ended was returned: {reply!r}")
        return "task cancelled"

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


def run(soak, options, place):
    """This process's samples, outcomes and problems."""
    before, samples, problems = _sample(), [], []
    share, made = options.calls // options.processes, itertools.count(1)
    count = options.threads // options.processes
    callers = [Caller(soak, f"{options.seed} {place} {index}") for index in range(count)]

    def work(caller):
        while (done := next(made)) <= share:
            if done % max(share // SAMPLES, 1) == 0:
                samples.append((done, *_sample()))
            number = place * share + done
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
    time.sleep(3)  # for idle threads to leave
    problems += growth(before, samples, after := _sample(), count)
    rows = [("before", *before), *samples, ("after", *after)]
    return rows, sum((caller.outcomes for caller in callers), Counter()), problems


def _run_beside(pipe, site, issuer, options, place):
    logging.getLogger("exarch").setLevel(logging.ERROR)
    pipe.send(run(Soak(site, issuer), options, place))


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
    parser.add_argument("--processes", type=int, default=4)
    parser.add_argument("--threads", type=int, default=64, help="in all")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("exarch").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as home, child(serve, options.seed) as server, ExitStack() as stack:
        site, issuer = Site(server.recv(), home), server.recv()
        soak, began = Soak(site, issuer, server), time.monotonic()
        places = range(1, options.processes)
        others = [stack.enter_context(child(_run_beside, site, issuer, options, place)) for place in places]
        rows, outcomes, problems = run(soak, options, 0)
        for _, more_outcomes, more_problems in (other.recv() for other in others):
            outcomes += more_outcomes
            problems += more_problems
        seconds = time.monotonic() - began
        server.send("report")
        injected, complaints = server.recv()
    print(
        table(
            ["Calls in the first process", "MB", "Threads", "Descriptors"],
            [[str(n), *(f"{x:.0f}" for x in xs)] for n, *xs in rows],
        )
    )
    print(f"\n{options.calls:,} calls in {seconds:.0f} s, with {soak.generation - 1} changes of each key.")
    for title, counts in (("Outcomes", outcomes), ("At the server", injected)):
        print(f"{title}: {', '.join(f'{name} {count:,}' for name, count in counts.most_common())}.")
    problems += complaints
    print(*problems[:10], f"{len(problems)} problems.", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
