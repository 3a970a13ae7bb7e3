import json

import pytest

from tests.support.batches import lines_of
from tests.support.command import run

MOOD = {"enum": ["positive", "negative"]}
SCHEMA = {"type": "object", "properties": {"mood": MOOD}, "required": ["mood"], "additionalProperties": False}


@pytest.mark.embedded
def test_a_csv_runs_with_a_schema_on_a_real_model(tmp_path):
    (rows := tmp_path / "reviews.csv").write_text('id,review\n1,"Lovely, thank you!"\n2,It broke at once.\n3,Great.\n')
    flags = ["-t", "Is this review positive or negative? {review}", "--schema", json.dumps(SCHEMA), "--max-cost", 1]
    done = run("batch", rows, *flags, "-p", "embedded", "-o", tmp_path / "out.jsonl", "--json")
    assert done.returncode == 0, done.stderr
    assert [line["value"]["mood"] in MOOD["enum"] for line in lines_of(tmp_path / "out.jsonl")] == [True] * 3
    assert json.loads(done.stdout)["usage"]["output"] > 0


@pytest.mark.embedded
def test_labels_get_probabilities_from_a_real_model(tmp_path):
    flags = ["-t", "Is this review positive or negative? {text}", "--schema", json.dumps(SCHEMA), "--logprobs", 20]
    done = run("batch", *flags, "-p", "embedded", "--temperature", 0, stdin="Lovely, thank you!\nIt broke at once.\n")
    assert done.returncode == 0, done.stderr
    for line in map(json.loads, done.stdout.splitlines()):
        chances = line["probabilities"]["mood"]
        assert max(chances, key=lambda label: chances[label] or 0) == line["value"]["mood"]
        assert 0 < sum(filter(None, chances.values())) <= 1.001
