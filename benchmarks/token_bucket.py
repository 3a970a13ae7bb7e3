"""Many threads and processes against a rate limit: how much of it each client uses, and how often it is refused.

    python -m benchmarks.token_bucket

A loopback server, in its own process, enforces a bucket of requests and one of tokens, and states them in OpenAI's or
Anthropic's headers. In each scenario one of the two is the tight one. Both clients have their default settings. Last,
one process is told to retry after an hour, and new ones follow it. The exit status is 1 if exarch used under 90% of
what was allowed, had 2% or more of its requests refused, or sent a request into the hold.
"""

import argparse
import itertools
import json
import math
import multiprocessing
import os
import random
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SPAWN = multiprocessing.get_context("spawn")
MODEL = "bench"
OUTPUT_TOKENS = 50
PROMPT_TOKENS = (200, 1700)
MEAN_TOKENS = sum(PROMPT_TOKENS) / 2 + OUTPUT_TOKENS
ROOMY = 20
"""How many times larger the bucket that is not under test is."""


@dataclass
class Bucket:
    rate: float
    size: float
    level: float
    spent: float = 0


class Limited(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, style, tight, options):
        super().__init__(("127.0.0.1", 0), Handler)
        self.style, self.tight, self.options = style, tight, options
        self.buckets = {}
        for name, each in (("requests", 1), ("tokens", MEAN_TOKENS + options.reserved)):
            rate = options.rate * each * (1 if name == tight else ROOMY)
            self.buckets[name] = Bucket(rate, rate * options.burst, rate * options.burst)
        self.lock = threading.Lock()
        self.began = self.filled = None
        self.sent = self.refused = 0

    def charge(self, tokens):
        """Whether the request is let in, and the headers for its answer."""
        costs = {"requests": 1, "tokens": tokens}
        with self.lock:
            now = time.time()
            self.began = self.began or now
            for bucket in self.buckets.values():
                bucket.level = min(bucket.level + bucket.rate * (now - (self.filled or now)), bucket.size)
            self.filled = now
            wait = max((costs[name] - bucket.level) / bucket.rate for name, bucket in self.buckets.items())
            counts = now - self.began <= self.options.seconds
            self.sent += counts
            self.refused += counts and wait > 0
            headers = {"retry-after": math.ceil(wait)} if wait > 0 else {}
            if wait > 0 and self.style != "anthropic":
                headers["retry-after-ms"] = math.ceil(wait * 1000)
            for name, bucket in self.buckets.items():
                if wait <= 0:
                    bucket.level -= costs[name]
                    bucket.spent += costs[name] * counts
                headers |= self.stated(name, bucket, now)
        return wait <= 0, headers

    def stated(self, name, bucket, now):
        until_full = (bucket.size - bucket.level) / bucket.rate
        facts = {"limit": int(bucket.size), "remaining": int(bucket.level)}
        if self.style == "openai":
            facts["reset"] = f"{until_full:.3f}s" if until_full >= 1 else f"{math.ceil(until_full * 1000)}ms"
            return {f"x-ratelimit-{fact}-{name}": value for fact, value in facts.items()}
        if self.style == "anthropic":
            facts["reset"] = f"{datetime.fromtimestamp(math.ceil(now + until_full), UTC):%Y-%m-%dT%H:%M:%SZ}"
            return {f"anthropic-ratelimit-{name}-{fact}": value for fact, value in facts.items()}
        return {}

    def result(self):
        bucket = self.buckets[self.tight]
        return bucket.spent / (bucket.size + bucket.rate * self.options.seconds), self.sent, self.refused

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.answer(200, {"content-type": "application/json"}, json.dumps({"data": [{"id": MODEL}]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = len(request["messages"][0]["content"]) // 4
        admitted, headers = self.server.charge(prompt + OUTPUT_TOKENS + self.server.options.reserved)
        if not admitted:
            error = {"error": {"message": "Rate limit reached.", "code": "rate_limit_exceeded"}}
            return self.answer(429, headers | {"content-type": "application/json"}, json.dumps(error))
        time.sleep(self.server.options.latency * random.uniform(0.5, 1.5))
        head = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": MODEL}
        usage = {"prompt_tokens": prompt, "completion_tokens": OUTPUT_TOKENS, "total_tokens": prompt + OUTPUT_TOKENS}
        events = (
            head | {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "ok"}, "finish_reason": None}]},
            head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage},
        )
        body = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
        return self.answer(200, headers | {"content-type": "text/event-stream"}, body)

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in (headers | {"content-length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())


def serve(pipe, style, tight, options):
    server = Limited(style, tight, options)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    pipe.send(server.server_address[1])
    pipe.recv()
    pipe.send(server.result())


def with_exarch(url):
    import exarch

    provider = exarch.Bureau.open().connect(MODEL, url=url)
    provider.backend.build(exarch.Request([{"role": "user", "content": "Load what a first call needs"}]))
    return lambda messages: provider.complete(exarch.Request(messages)).text, exarch.RefusedError


def with_openai(url):
    import openai

    create = openai.OpenAI(base_url=url, api_key="none").chat.completions.create

    def call(messages):
        stream = create(model=MODEL, messages=messages, stream=True)
        return "".join(chunk.choices[0].delta.content or "" for chunk in stream)

    return call, openai.RateLimitError


CLIENTS = {"exarch": with_exarch, "openai": with_openai}


def work_in_threads(client, url, seeds, seconds, start, results):
    """Reports how many calls were refused in the end, and anything else that went wrong."""
    call, refusal = CLIENTS[client](url)
    failed, wrong = [], []
    start.wait()
    ends = time.monotonic() + seconds

    def work(sizes):
        while time.monotonic() < ends:
            try:
                if (text := call([{"role": "user", "content": "word" * sizes.randint(*PROMPT_TOKENS)}])) != "ok":
                    wrong.append(text)
            except refusal as error:
                failed.append(error)
            except Exception as error:
                wrong.append(repr(error))

    threads = [threading.Thread(target=work, args=(random.Random(seed),)) for seed in seeds]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    results.put((len(failed), wrong))


@contextmanager
def serving(style, tight, options):
    """The server's address, and a function that stops it and gives its counts."""
    pipe, theirs = SPAWN.Pipe()
    server = SPAWN.Process(target=serve, args=(theirs, style, tight, options), daemon=True)
    server.start()
    yield f"http://127.0.0.1:{pipe.recv()}/v1", lambda: (pipe.send("report"), pipe.recv())[1]
    server.join()


def in_processes(client, url, processes, threads, seconds):
    """How many calls failed."""
    start, results = SPAWN.Barrier(processes), SPAWN.Queue()
    shares = (range(first, threads, processes) for first in range(processes))
    workers = [
        SPAWN.Process(target=work_in_threads, args=(client, url, seeds, seconds, start, results)) for seeds in shares
    ]
    for worker in workers:
        worker.start()
    reports = [results.get() for _ in workers]
    for worker in workers:
        worker.join()
    if wrong := [each for _, wrong in reports for each in wrong]:
        sys.exit(f"{client} gave {wrong[0]}")
    return sum(failed for failed, _ in reports)


def measure(client, style, tight, processes, options):
    """The share of the allowance that was used, the requests sent and refused, and the calls that failed."""
    with serving(style, tight, options) as (url, report):
        failed = in_processes(client, url, processes, options.threads, options.seconds)
        return *report(), failed


def sent_into_a_hold(options, rounds=3):
    """The requests that new processes send after one `Retry-After: 3600`."""
    an_hour_a_request = argparse.Namespace(**vars(options) | {"rate": 1 / 3600, "burst": 1e-9, "seconds": math.inf})
    with serving("none", "requests", an_hour_a_request) as (url, report):
        in_processes("exarch", url, 1, 1, 0.1)
        for _ in range(rounds):
            in_processes("exarch", url, 8, 32, 0.1)
        return report()[1] - 1


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--threads", type=int, default=32, help="in all")
    add("--processes", type=int, nargs="+", default=[1, 8], help="that the threads are spread over")
    add("--seconds", type=float, default=12, help="for each client in each scenario")
    add("--rate", type=float, default=40, help="the tight bucket's refill, in average requests a second")
    add("--burst", type=float, default=2, help="a bucket's size, in seconds of refill")
    add("--latency", type=float, default=0.1, help="the server's mean seconds before it answers")
    add("--reserved", type=int, default=0, help="tokens charged for each request beyond its usage")
    add("--clients", nargs="+", choices=CLIENTS, default=list(CLIENTS))
    add("--headers", nargs="+", choices=("openai", "anthropic", "none"), default=["openai", "anthropic"])
    add("--buckets", nargs="+", choices=("requests", "tokens"), default=["requests", "tokens"])
    options = parser.parse_args()

    print(
        "| Headers | Tight bucket | Processes | Client | Allowance used | Requests sent | Refused | Calls that failed |"
    )
    print("|---|---|---|---|---|---|---|---|")
    met = True
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(EXARCH_HOME=home, EXARCH_OFFLINE="1", no_proxy="127.0.0.1")
        for scenario in itertools.product(options.headers, options.buckets, options.processes, options.clients):
            style, tight, processes, client = scenario
            used, sent, refused, failed = measure(client, style, tight, processes, options)
            cells = (*scenario, f"{used:.1%}", sent, f"{refused} ({refused / sent:.1%})", failed)
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            met &= client != "exarch" or (used >= 0.9 and refused / sent < 0.02 and not failed)
        print(f"\nRequests from 24 new processes after one Retry-After: 3600: {(late := sent_into_a_hold(options))}")
        met &= late == 0
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
