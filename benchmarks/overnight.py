"""Overnight jobs against the tests' stand-ins: CPU beside plain scripts on the vendors' SDKs, and survival at size.

    python -m benchmarks.overnight [cpu] [survival] [--rows N] [--rounds N] [--vendor NAME] [--work NAME]

Every answer is checked. The exit status is 1 if a target is missed.
"""

import argparse
import io
import json
import os
import random
import re
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from benchmarks.batch_server import review, verdict
from benchmarks.rig.server import child

TEMPLATE, SYSTEM = "Is this review positive? {review}", "Answer in one sentence."
MODEL, KEY = "test-model", "sk-invented"
PROTOCOLS = {"openai": "openai-responses", "anthropic": "anthropic", "gemini": "gemini"}
WORDS = ["rent", "prices", "waiting", "hospital", "bus", "late", "café", "too", "high,", "the", "and", '"never"']
TOPICS = ("prices", "health", "public transport")


class Label(BaseModel):
    topic: Literal[TOPICS]
    urgent: bool


def _words(row, least, most):
    dice = random.Random(row)
    return f"#{row:07} " + " ".join(dice.choices(WORDS, k=dice.randint(least, most)))


class Work(NamedTuple):
    prompt: Callable[[int], str]
    answer: Callable[[int], str]
    schema: type[BaseModel] | None = None
    max_cost: float | None = None

    def rows(self, count):
        return ({"id": row, "review": self.prompt(row)} for row in range(count))


WORK = {
    "verdicts": Work(review, verdict),
    "labels": Work(
        cache(lambda row: _words(row, 3, 40)),
        lambda row: json.dumps({"topic": TOPICS[row % 3], "urgent": row % 5 == 0}),
        Label,
    ),
    "summaries": Work(cache(lambda row: _words(row, 50, 400)), lambda row: _words(-row - 1, 10, 120)[9:]),
}
WORK["capped"] = WORK["labels"]._replace(max_cost=100)


def _stand_in(name, work):
    from tests.support.batch_apis import batch_vendor

    vendor = batch_vendor(PROTOCOLS[name])
    vendor.model.say = lambda prompt: work.answer(int(prompt.partition("#")[2][:7]))
    vendor.model.length = lambda prompt: len(vendor.model.say(prompt)) // 4
    return vendor


def _provider(name, url, home):
    os.environ.update(EXARCH_HOME=home, EXARCH_OFFLINE="1", PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring")
    import exarch
    from tests.support.clock import FastClock

    bureau = exarch.Bureau.open(clock=FastClock())
    return bureau.connect(MODEL, url=url, protocol=PROTOCOLS[name], key=KEY, price=exarch.Price(2, 10), max_tokens=256)


def with_exarch(name, url, home, work):
    provider = _provider(name, url, home)

    def run(count):
        out = Path(tempfile.mkdtemp(dir=home), "out.jsonl")
        options = {"system": SYSTEM, "schema": work.schema, "out": out, "overnight": True, "progress": False}
        return (result.text for result in provider.map(work.rows(count), TEMPLATE, max_cost=work.max_cost, **options))

    return run


def _openai(url, schema):
    from openai import OpenAI
    from openai.types.responses import Response

    client = OpenAI(base_url=url, api_key=KEY)
    settings = {"model": MODEL, "instructions": SYSTEM, "max_output_tokens": 256}
    if schema:
        settings["text"] = {"format": {"type": "json_schema", "name": "Label", "schema": schema, "strict": True}}

    def answers(prompts):
        def line(row, prompt):
            body = {**settings, "input": [{"role": "user", "content": prompt}]}
            return json.dumps({"custom_id": str(row), "method": "POST", "url": "/v1/responses", "body": body})

        file = client.files.create(file="\n".join(line(*each) for each in prompts).encode(), purpose="batch")
        batch = client.batches.create(input_file_id=file.id, endpoint="/v1/responses", completion_window="24h")
        while batch.status != "completed":
            batch = client.batches.retrieve(batch.id)
        for result in map(json.loads, client.files.content(batch.output_file_id).text.splitlines()):
            # As the SDK itself builds a reply's types.
            yield result["custom_id"], Response.construct(**result["response"]["body"]).output_text

    return answers


def _anthropic(url, schema):
    from anthropic import Anthropic

    batches = Anthropic(base_url=url.removesuffix("/v1"), api_key=KEY).messages.batches

    def answers(prompts):
        settings = {"model": MODEL, "system": SYSTEM, "max_tokens": 256}
        if schema:
            settings["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        batch = batches.create(
            requests=[
                {"custom_id": str(row), "params": {**settings, "messages": [{"role": "user", "content": prompt}]}}
                for row, prompt in prompts
            ]
        )
        while batch.processing_status != "ended":
            batch = batches.retrieve(batch.id)
        return ((each.custom_id, each.result.message.content[0].text) for each in batches.results(batch.id))

    return answers


def _gemini(url, schema):
    from google.genai import Client
    from google.genai.types import GenerateContentResponse

    origin = url.removesuffix("/v1")
    client = Client(api_key=KEY, http_options={"base_url": origin, "api_version": "v1"})

    def answers(prompts):
        settings = {
            "system_instruction": {"parts": [{"text": SYSTEM}]},
            "generation_config": {"max_output_tokens": 256},
        }
        if schema:
            settings["generation_config"] |= {"response_mime_type": "application/json", "response_json_schema": schema}
        lines = (
            json.dumps(
                {"key": str(row), "request": {**settings, "contents": [{"role": "user", "parts": [{"text": text}]}]}}
            )
            for row, text in prompts
        )
        file = client.files.upload(
            file=io.BytesIO("\n".join(lines).encode()), config={"mime_type": "application/jsonl"}
        )
        batch = client.batches.create(model=MODEL, src=file.name, config={"display_name": "reviews"})
        while not (batch.dest and batch.dest.file_name):
            batch = client.batches.get(name=batch.name)
        for result in map(json.loads, client.files.download(file=batch.dest.file_name).splitlines()):
            yield result["key"], GenerateContentResponse.model_validate(result["response"]).text

    return answers


def with_the_sdk(name, url, home, work):
    schema = work.schema and work.schema.model_json_schema() | {"additionalProperties": False}
    answers = {"openai": _openai, "anthropic": _anthropic, "gemini": _gemini}[name](url, schema)

    def result(text):
        return work.schema.model_validate_json(text).model_dump() if schema else {"text": text}

    def run(count):
        texts = dict(answers((row["id"], TEMPLATE.format(**row)) for row in work.rows(count)))
        with Path(home, "out.jsonl").open("w") as file:
            file.writelines(json.dumps(row | result(texts[str(row["id"])])) + "\n" for row in work.rows(count))
        return (texts[str(row)] for row in range(count))

    return run


def _client(pipe, make, name, url, kind):
    with tempfile.TemporaryDirectory() as home, suppress(EOFError):
        run = make(name, url, home, work := WORK[kind])
        while True:
            count = pipe.recv()
            list(work.rows(count))  # so that making up the prompts is not timed
            began = time.process_time()
            texts = run(count)
            took = time.process_time() - began
            assert list(texts) == list(map(work.answer, range(count)))
            pipe.send(took / count * 1e6)


def _timed(pipe, count):
    pipe.send(count)
    return pipe.recv()


def _remember_answers(vendor):
    """Making them up again would put many seconds between two clients' turns, in which the machine's speed drifts."""
    from tests.support.billing import texts_in

    run, known = vendor._run, {}

    def answer(body, at):
        if (prompt := texts_in(body)[-1]) not in known or at < vendor.checked_rows:
            known[prompt] = run(body, at)
        return known[prompt]

    vendor._run = answer


def _cpu(name, rows, kind, turns):
    """The means of rounds that are taken in turn, once each client's imports are done.

    On a machine that flips between two speeds, two medians can each fall on another.
    """
    with (
        _stand_in(name, WORK[kind]) as vendor,
        child(_client, with_exarch, name, vendor.url, kind) as first,
        child(_client, with_the_sdk, name, vendor.url, kind) as second,
    ):
        _remember_answers(vendor)
        _, *rounds = [[_timed(pipe, count) for pipe in (first, second)] for count in [5] + [rows] * turns]
    ours, theirs = map(statistics.mean, zip(*rounds, strict=True))
    print(f"{name}, {kind}: {ours:.0f} µs of CPU a row, and {theirs:.0f} on the SDK: {theirs / ours:.2f}x", flush=True)
    return theirs >= 2 * ours


def cpu(name, given):
    return all([_cpu(name, given.rows or 10_000, kind, given.rounds) for kind in given.work or WORK])  # noqa: C419


def _peak(pid):
    """In MB, on Linux. A child's ru_maxrss would start from that of the stand-in's process."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def _job(pipe, name, url, home, rows):
    provider = _provider(name, url, home)
    pipe.send(os.getpid())
    options = {"system": SYSTEM, "out": Path(home, "out.jsonl"), "overnight": True, "progress": False}
    run = provider.map(WORK["verdicts"].rows(rows), TEMPLATE, **options)
    pipe.send((all(result.text == verdict(result.row) for result in run), run.usage.cost, _peak(os.getpid())))


def _survive(name, rows):
    """The client is killed once at each route, after the vendor has acted. A download is killed half way."""
    from tests.support.vendor import Answer

    pid, kills = None, []

    def kill(serve):
        answer = serve()
        kills.append(_peak(pid))
        if isinstance(answer, Answer) and isinstance(answer.body, list):
            return Answer(half_of(answer.body), then="reset")
        os.kill(pid, signal.SIGKILL)
        return Answer(then="reset")

    def half_of(chunks):
        yield from chunks[: len(chunks) // 2]
        os.kill(pid, signal.SIGKILL)

    with _stand_in(name, WORK["verdicts"]) as vendor, tempfile.TemporaryDirectory() as home:
        vendor.mishaps = {route: [kill] for _, _, route in vendor.routes}
        vendor.endings.append("expired")
        vendor.queue, vendor.looks_to_end = rows * 60, 6  # less than half of the job
        while True:
            with child(_job, name, vendor.url, home, rows) as pipe, suppress(EOFError):
                pid, killed = pipe.recv(), len(kills)
                right, cost, peak = pipe.recv()
                break
            assert len(kills) > killed, "the client died by itself"
        peak = max(peak, *kills)
        once = set(vendor.model.answered.values()) == {1} and abs(cost - vendor.model.dollars) < 1e-6
        print(
            f"{name}, {rows:,} rows: {len(kills)} kills, {vendor.full_queues} full queues, {len(vendor.created)} "
            f"batches, one expired. Right: {right}. Paid once and billed so: {once}. "
            f"Left at the vendor: {len(vendor.leftovers)}. Peak memory: {peak:.0f} MB",
            flush=True,
        )
        return right and once and not vendor.leftovers, peak


def survival(name, given):
    rows = given.rows or 200_000
    (small_right, small), (right, peak) = _survive(name, rows // 10), _survive(name, rows)
    return small_right and right and peak - small <= 100


def main():
    scenarios = {"cpu": cpu, "survival": survival}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", help="cpu or survival; both by default")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--rounds", type=int, default=12, help="for cpu")
    parser.add_argument("--vendor", choices=PROTOCOLS, action="append")
    parser.add_argument("--work", choices=WORK, action="append", help="for cpu")
    given = parser.parse_args()
    if unknown := set(given.only) - scenarios.keys():
        parser.error(f"there is no scenario {unknown.pop()!r}")
    met = [scenarios[one](name, given) for one in given.only or scenarios for name in given.vendor or PROTOCOLS]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
