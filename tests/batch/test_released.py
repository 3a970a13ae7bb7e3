"""Jobs that the first release left behind. Each answer in them cost $0.25."""

import shutil
from pathlib import Path

import pytest

import exarch
from tests.support.batches import priced, prompts_sent, texts_of

WORDS = ["apple", "brötchen", "cherry", "date", "elder", "fig"]
ROWS = [{"id": f"{number:03}", "text": word} for number, word in enumerate(WORDS)]
SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "released/batch", tmp_path / "jobs")


@pytest.fixture
def resume(provider, vendor, folder):
    vendor.default = priced(0.25)
    return lambda name, rows=ROWS, **options: provider.map(
        rows, "Name: {text}", system="Be brief.", concurrency=1, out=folder / f"{name}.jsonl", **options
    )


@pytest.mark.parametrize(
    ("name", "done", "sent", "known_cost", "unreported"),
    [
        ("finished", 6, [], 1.5, 0),
        ("edited", 4, [], 1.5, 0),
        ("capped", 3, WORDS[3:], 1.5, 0),
        ("killed", 3, WORDS[3:], 1.5, 1),
        ("failures", 4, ["cherry", "elder"], 2.5, 0),
    ],
)
def test_it_opens_and_resumes_without_paying_again(resume, vendor, folder, name, done, sent, known_cost, unreported):
    assert exarch.load(folder / f"{name}.jsonl").done == done
    run = resume(name)
    assert prompts_sent(vendor) == [f"Name: {word}" for word in sent]
    assert texts_of(folder / f"{name}.jsonl") == [f"re: Name: {word}" for word in WORDS]
    assert (run.usage.known_cost, run.usage.unreported) == (known_cost, unreported)


def test_values_come_back(resume, vendor):
    assert ([result.value["name"] for result in resume("schema", schema=SCHEMA)], vendor.posts) == (WORDS, [])


def test_a_row_that_failed_for_being_blank_is_now_skipped(resume):
    run = resume("failures", [*ROWS, {"id": "006", "text": ""}])
    assert (run.done, run.skipped, run.failed) == (6, 1, 0)


def test_what_it_spent_counts_against_the_cap(resume, vendor):
    assert (resume("capped", max_cost=0.8).stopped, vendor.posts) == ("budget", [])
