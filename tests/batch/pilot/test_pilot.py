import enum
import json
import math
from typing import Literal

import pytest
from pydantic import BaseModel

import exarch
from tests.support.batch_apis import batch_vendor
from tests.support.batches import lines_of, priced, prompt_of, prompts_sent
from tests.support.wires import Turn

ROWS = [f"row {number}" for number in range(40)]


class Mood(enum.Enum):
    glad = "glad"
    glum = "glum"
    cross = "cross"


class Label(BaseModel):
    mood: Mood
    urgent: bool


def test_a_sample_counts_towards_the_job_and_never_shrinks_its_output(provider, vendor, tmp_path):
    vendor.default, out = priced(0.5), tmp_path / "out.jsonl"
    pilot = provider.map([*ROWS, ""], sample=5, out=out, concurrency=4)
    assert (pilot.done, pilot.pending, pilot.stopped) == (5, 36, None)
    assert sorted(prompts_sent(vendor)) != ROWS[:5]
    estimate = pilot.projection
    assert (estimate.rows, estimate.measured, estimate.cost, estimate.input_tokens) == (40, 5, 20, 400)
    assert estimate.seconds > 0
    assert estimate.overnight_cost is None  # the service has no Batch API
    assert str(estimate).startswith("Estimate for all 40 rows")
    assert provider.map([*ROWS, ""], sample=8, out=out).spent.cost == 1.5
    full = provider.map([*ROWS, ""], out=out)
    assert (full.usage.cost, full.spent.cost, full.projection) == (20, 16, None)
    assert "$20.0000 in all; this run:" in str(full)
    before = out.read_bytes()
    assert provider.map([*ROWS, ""], sample=3, seed=9, out=out).done == 40
    assert (out.read_bytes(), sorted(prompts_sent(vendor))) == (before, sorted(ROWS))


def test_a_seed_picks_the_rows(provider):
    def picked(**seed):
        return [result.row for result in provider.map(ROWS, sample=4, **seed) if not result.error]

    assert picked(seed=1) == picked(seed=1) != picked(seed=2)


def test_an_unknown_price_is_not_projected(provider):
    estimate = provider.map(ROWS, sample=2).projection
    assert (estimate.cost, estimate.output_tokens) == (None, 200)
    assert "an unknown cost" in str(estimate)


@pytest.mark.parametrize(
    "answer", [Label(mood=Mood.glad, urgent=False), {"mood": "glad", "urgent": False}, '{"mood":"glad","urgent":false}']
)
def test_examples_are_turns_before_the_row(provider, vendor, answer):
    vendor.default = '{"mood": "glum", "urgent": true}'
    provider.map([{"q": "rain"}], "Rate {q}", schema=Label, examples=[({"q": "sun"}, answer)])
    said = [message["content"] for message in vendor.last.body["messages"][-3:]]
    assert said == ["Rate sun", '{"mood":"glad","urgent":false}', "Rate rain"]


@pytest.mark.parametrize(
    ("content", "schema", "said"),
    [
        ("id;Answer;Mood;Urgent\n1;sun;glad;FALSE\n", Label, '{"mood":"glad","urgent":false}'),
        ("answer,code\nsun,1\n", Literal["1", "2"], '{"value":"1"}'),
        ("answer,code\nsun,1\n", Literal[1, 2], '{"value":1}'),
        ("answer,label\nsun,Glad.\n", None, "Glad."),
    ],
)
def test_examples_from_a_file(provider, vendor, tmp_path, content, schema, said):
    (tmp_path / "examples.csv").write_text(content)
    vendor.default = said
    assert provider.map([{"answer": "rain"}], "{answer}", schema=schema, examples=tmp_path / "examples.csv").done
    assert [message["content"] for message in vendor.last.body["messages"][-3:]] == ["sun", said, "rain"]


@pytest.mark.parametrize(
    ("change", "named"),
    [({"examples": [("a", "b")]}, "examples"), ({"options": {"seed": 1}}, "options"), ({"logprobs": 0}, "logprobs")],
)
def test_what_changes_the_answers_makes_another_job(provider, tmp_path, change, named):
    provider.map(["a"], out=tmp_path / "out.jsonl")
    with pytest.raises(exarch.ConfigError, match=f"another [a-z]+ of {named}, which"):
        provider.map(["a"], out=tmp_path / "out.jsonl", **change)


def test_samples_are_separate_calls_and_can_be_added_later(provider, vendor, tmp_path):
    def by_seed(request):
        return json.dumps(
            {"value": ["glad", "glum", "glum"][request.body["seed"] - 7] if prompt_of(request) == "a" else "glad"}
        )

    def run(samples):
        return provider.map(["a", "b"], schema=Mood, options={"seed": 7}, samples=samples, out=tmp_path / "out.jsonl")

    vendor.default = by_seed
    assert run(1).to_pandas()["value"].tolist() == ["glad", "glad"]
    assert run(2).to_pandas()["value"].isna().tolist() == [True, False]  # a tie
    three = run(3)
    assert [(result.row, result.sample, result.value.value) for result in three[1:4]] == [
        *[(0, 1, "glum"), (0, 2, "glum"), (1, 0, "glad")]
    ]
    for frame in (three.to_pandas(), exarch.load(tmp_path / "out.jsonl").to_pandas()):
        columns = ["value", "value.agreement", "value.1", "value.3", "input_tokens"]
        assert frame[columns].values.tolist() == [["glum", 2 / 3, "glad", "glum", 30], ["glad", 1, "glad", "glad", 30]]
    assert (len(run(1)), len(run(3)), len(vendor.posts)) == (2, 6, 6)


def spoken(*places):
    """Each place is a token, or the probabilities of its likeliest tokens with the chosen one first."""
    places = [{place: 1} if isinstance(place, str) else place for place in places]
    logprobs = [{token: math.log(chance) for token, chance in place.items()} for place in places]
    return Turn([next(iter(place)) for place in places], logprobs=logprobs)


@pytest.mark.parametrize(
    ("mood", "chances"),
    [
        (['":"', {"glad": 0.7, "glum": 0.2, "cr": 0.05, "cross": 0.03, "x": 0.02}], (0.7, 0.2, 0.08)),
        (['":"', {"gl": 0.9, "cross": 0.1}, {"ad": 0.75, "um": 0.25}], (0.675, 0.225, 0.1)),
        (['":', {' "glad': 0.6, ' "glum': 0.4}], (0.6, 0.4, None)),
        (['":', {' "': 0.9, '"': 0.1}, {"cross": 0.5, "gl": 0.3, "glad": 0.2}], (None, None, 0.5)),
    ],
)
def test_each_label_gets_its_probability(provider, vendor, tmp_path, mood, chances):
    vendor.default = spoken('{"', "mood", *mood, '","urgent":', {" false": 0.8, " true": 0.2}, "}")
    run = provider.map(["a"], schema=Label, logprobs=5, out=tmp_path / "out.jsonl")
    wanted = {"mood": dict(zip(["glad", "glum", "cross"], chances, strict=True)), "urgent": {"true": 0.2, "false": 0.8}}
    assert run[0].probabilities == lines_of(tmp_path / "out.jsonl")[0]["probabilities"] == wanted
    assert run.to_polars()["mood.p_glum"].to_list() == [chances[1]]
    assert "".join(token.token for token in run[0].logprobs) == run[0].text


def test_a_number_that_begins_another_is_told_apart(provider, vendor):
    vendor.default = spoken('{"value":', {"1": 0.8, "2": 0.2}, {"}": 0.75, "0": 0.25})
    [result] = provider.map(["a"], schema=Literal[1, 2, 10], logprobs=2)
    assert result.probabilities == {"value": {"1": 0.6, "2": 0.2, "10": 0.2}}


def test_a_live_pilot_foretells_what_the_job_costs_overnight(bureau, tmp_path):
    with batch_vendor("anthropic") as vendor:
        vendor.default = Turn("ok", usage=(100, 10))
        provider = vendor.connect(bureau=bureau, price=exarch.Price(input=2, output=10))
        estimate = provider.map(ROWS, sample=4, out=tmp_path / "out.jsonl").projection
    assert (estimate.cost, estimate.overnight_cost) == pytest.approx((40 * 0.0003, 20 * 0.0003))
    assert "Overnight: about $0.0060" in str(estimate)
