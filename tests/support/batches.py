"""Answers that can be checked against their rows, and a vendor that misbehaves by the seed."""

import json
import random
import threading
from collections import Counter

from exarch.batch.inputs.planning import plan_rows
from tests.support.vendor import Answer, failure, stall
from tests.support.wires import Turn


def prompt_of(request):
    return request.body["messages"][-1]["content"]


def prompts_sent(vendor):
    return [prompt_of(request) for request in vendor.posts]


def echo(request, **turn):
    return Turn(f"re: {prompt_of(request)}", **turn)


def priced(cost):
    return lambda request: echo(request, cost=cost)


def failing(answers, otherwise=echo):
    """`answers` has, by prompt, what to say in place of the echo."""
    return lambda request: answers.get(prompt_of(request)) or otherwise(request)


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def texts_of(path):
    return [line["text"] for line in lines_of(path)]


def prompts_from(rows, template=None, **options):
    plan = plan_rows(rows, template, **options)
    return [plan.order(row).text for row in range(len(plan))]


class Unreliable:
    """Fails a share of requests with 429s, 5xx, resets and stalls, and counts the whole answers to each prompt."""

    def __init__(self, seed, share=0.1):
        self._random, self._share, self._lock = random.Random(seed), share, threading.Lock()
        self.answered, self.faults = Counter(), 0

    def __call__(self, request):
        with self._lock:
            if self._random.random() >= self._share:
                self.answered[prompt_of(request)] += 1
                return echo(request, cost=0.001)
            self.faults += 1
            return self._random.choice(
                [
                    failure(429, headers={"retry-after-ms": "5"}),
                    failure(self._random.choice([500, 502, 503])),
                    Answer(then="reset"),
                    stall("re: half", then="reset"),
                    stall("re: half", then="hang"),
                ]
            )
