"""Many threads against a rate limit: how much of it each client uses, and how often it is refused.

    python -m benchmarks.token_bucket

A loopback server, in its own process, enforces a bucket of requests and one of tokens, and states them in OpenAI's or
Anthropic's headers. In each scenario one of the two is the tight one. Both clients have their default settings. The
exit status is 1 if exarch used under 90% of what was allowed, or had 2% or more of its requests refused.
"""

import argparse
import json
import math
import multiprocessing
import os
import random
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
    return lambda messages: provider.complete(exarch.Request(messages)).text, exarch.RefusedError


def with_openai(url):
    import openai

    create = openai.OpenAI(base_url=url, api_key="none").chat.completions.create

    def call(messages):
        stream = create(model=MODEL, messages=messages, stream=True)
        return "".join(chunk.choices[0].delta.content or "" for chunk in stream)

    return call, openai.RateLimitError


CLIENTS = {"exarch": with_exarch, "openai": with_openai}


def measure(client, style, tight, options):
    """The share of the allowance that was used, the requests sent and refused, and the calls that failed."""
    context = multiprocessing.get_context("spawn")
    pipe, theirs = context.Pipe()
    server = context.Process(target=serve, args=(theirs, style, tight, options), daemon=True)
    server.start()
    call, refusal = CLIENTS[client](f"http://127.0.0.1:{pipe.recv()}/v1")
    failed, wrong, ends = [], [], time.monotonic() + options.seconds

    def work(sizes):
        while time.monotonic() < ends:
            try:
                if (text := call([{"role": "user", "content": "word" * sizes.randint(*PROMPT_TOKENS)}])) != "ok":
                    wrong.append(text)
            except refusal as error:
                failed.append(error)
            except Exception as error:
                wrong.append(error)

    threads = [threading.Thread(target=work, args=(random.Random(seed),)) for seed in range(options.threads)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    pipe.send("report")
    used, sent, refused = pipe.recv()
    server.join()
    if wrong:
        sys.exit(f"{client} gave {wrong[0]!r}")
    return used, sent, refused, len(failed)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--threads", type=int, default=32)
    add("--seconds", type=float, default=12, help="for each client in each scenario")
    add("--rate", type=float, default=40, help="the tight bucket's refill, in average requests a second")
    add("--burst", type=float, default=2, help="a bucket's size, in seconds of refill")
    add("--latency", type=float, default=0.1, help="the server's mean seconds before it answers")
    add("--reserved", type=int, default=0, help="tokens charged for each request beyond its usage")
    add("--clients", nargs="+", choices=CLIENTS, default=list(CLIENTS))
    add("--headers", nargs="+", choices=("openai", "anthropic", "none"), default=["openai", "anthropic"])
    add("--buckets", nargs="+", choices=("requests", "tokens"), default=["requests", "tokens"])
    options = parser.parse_args()

    print("| Headers | Tight bucket | Client | Allowance used | Requests sent | Refused | Calls that failed |")
    print("|---|---|---|---|---|---|---|")
    met = True
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(EXARCH_HOME=home, EXARCH_OFFLINE="1", no_proxy="127.0.0.1")
        for style in options.headers:
            for tight in options.buckets:
                for client in options.clients:
                    used, sent, refused, failed = measure(client, style, tight, options)
                    cells = (style, tight, client, f"{used:.1%}", sent, f"{refused} ({refused / sent:.1%})", failed)
                    print("|", " | ".join(map(str, cells)), "|", flush=True)
                    met &= client != "exarch" or (used >= 0.9 and refused / sent < 0.02 and not failed)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
