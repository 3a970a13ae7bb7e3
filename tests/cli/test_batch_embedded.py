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
