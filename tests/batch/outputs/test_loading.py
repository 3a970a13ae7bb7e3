import json
import shutil
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pytest
from pydantic import BaseModel

import exarch
from tests.support.batches import echo, lines_of, priced, prompt_of
from tests.support.vendor import MODEL

RELEASED = Path(__file__).parents[2] / "released" / "batch"


class Label(BaseModel):
    mood: str


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


def test_each_line_says_who_answered_and_a_change_of_model_is_told(provider, vendor, out, caplog):
    vendor.default = lambda request: echo(request, model="m-june" if prompt_of(request) == "c" else "m-may")
    before = datetime.now(UTC).timestamp()
    assert provider.map(["a", "b"], out=out).model_change is None
    provider.map(["a", "b", "c"], out=out)
    assert "m-may (2), m-june (1)" in caplog.text
    run = exarch.load(out)
    assert run.served_models == {"m-may": 2, "m-june": 1}
    assert (run[2].account, run[2].model, run[2].served_model) == (provider.choice.account, MODEL, "m-june")
    assert abs(run[2].started_at.timestamp() - before) < 600
    assert lines_of(out)[0].keys() >= {"account", "served_model", "request_id", "started_at", "seconds"}


def test_job_json_describes_this_run_and_earlier_ones(vendor, out):
    vendor.default = '{"mood": "glad"}'
    options = {"system": "Be brief.", "schema": Label, "options": {"seed": 1, "extra_query": {"key": "hush"}}}
    for max_tokens, rows in ((50, ["a"]), (60, ["a", "b"]), (60, ["a", "b"]), (60, ["a", "b"])):
        vendor.connect(max_tokens=max_tokens).map(rows, "Rate {text}", out=out, **options)
    text = (folder := Path(f"{out}.exarch")).joinpath("job.json").read_text()
    job = json.loads(text)
    assert (job["template"], job["system"], job["schema"]["title"]) == ("Rate {text}", "Be brief.", "Label")
    assert [(run["settings"]["max_tokens"], run["done"], run["options"]) for run in job["runs"]] == [
        *((50, 1, {"seed": 1}), (60, 2, {"seed": 1}))
    ]
    assert job["runs"][0]["versions"].items() >= {"exarch": exarch.__version__, "litellm": version("litellm")}.items()
    assert "hush" not in text
    assert exarch.load(out).job == job
    vendor.connect().map(["a"], "Judge {text}", out=out, restart=True)
    assert json.loads((folder / "earlier-1" / "job.json").read_text()) == job
    assert len(exarch.load(out).job["runs"]) == 1


def test_a_job_opens_with_its_files_alone(provider, vendor, out):
    vendor.default = lambda request: json.dumps({"mood": prompt_of(request)})
    run = provider.map([{"q": q} for q in "abcd"], "{q}", schema=Label, out=out, sample=2)
    loaded = exarch.load(out)
    assert [(result.input, result.text) for result in loaded] == [(result.input, result.text) for result in run]
    assert (loaded.done, loaded.pending, loaded.usage) == (2, 2, run.usage)
    assert [result.value for result in exarch.load(out, Label)] == [result.value for result in run]
    frame = loaded.to_pandas().dropna(subset="mood")
    assert frame.q.tolist() == frame.mood.tolist()
    assert len(frame) == 2


def test_an_output_that_a_kill_left_in_disorder_and_that_lost_its_folder(provider, vendor, out):
    vendor.default = priced(0.5)
    provider.map(["a", "b", "c"], out=out)
    first, _, third = out.read_bytes().splitlines(keepends=True)
    out.write_bytes(third + first + first[:30])
    shutil.rmtree(f"{out}.exarch")
    run = exarch.load(out)
    assert ([result.text for result in run], run.usage.cost, run.job) == (["re: a", None, "re: c"], 1, None)


@pytest.mark.parametrize("name", ["finished", "killed", "edited", "schema", "failures", "capped"])
def test_version_1_opens_and_exports(name, tmp_path):
    path = RELEASED / f"{name}.jsonl"
    saved = {line["row"]: line for line in map(json.loads, path.read_bytes().split(b"\n")[:-1])}
    run = exarch.load(path)
    assert {result.row: (result.text, result.value) for result in run if result.model} == {
        row: (line["text"], line["value"]) for row, line in saved.items()
    }
    run.export(tmp_path / "coded.csv")
    assert (tmp_path / "coded.csv").read_text("utf-8-sig").startswith("id,text,")


def test_what_is_not_an_output(out):
    with pytest.raises(exarch.ConfigError, match="No such file"):
        exarch.load(out)
    out.write_text('{"text": "a"}\n')
    with pytest.raises(exarch.ConfigError, match="not a batch's output"):
        exarch.load(out)


@pytest.mark.parametrize(
    "edit",
    [
        *({"usage": {"input": None}}, {"usage": {"tokens": 1}}, {"started_at": "May"}, {"stop_reason": " "}),
        *({"error": {}}, {"error": {"type": "RefusedError", "message": "No.", "resets_at": "May"}}),
        *({"sample": -1}, {"served_model": 5}, {"logprobs": [{"token": "a"}]}),
    ],
)
def test_a_mistyped_line_is_named(provider, out, edit):
    provider.map(["a", "b"], out=out)
    first, second = lines_of(out)
    out.write_text(f"{json.dumps(first)}\n{json.dumps(second | edit)}\n")
    with pytest.raises(exarch.ConfigError, match="line 2"):
        exarch.load(out)


@pytest.mark.parametrize("line", [b"-1", b"x", b"%d" % 2**70])
def test_a_damaged_line_number_in_the_saved_input_is_named(provider, out, line):
    provider.map(["a", "b"], out=out, sample=1)
    saved = out.with_name(f"{out.name}.exarch") / "input.jsonl"
    saved.write_bytes(saved.read_bytes().replace(b"[0,0,", b"[%b,0," % line))
    with pytest.raises(exarch.ConfigError, match=r"input\.jsonl is damaged"):
        exarch.load(out)


def test_a_blank_or_unfinished_sample_keeps_its_row(provider, out, tmp_path):
    provider.map([{"q": "a", "n": 1}, {"q": "", "n": 2}], "{q}", samples=2, out=out)
    out.write_bytes(out.read_bytes().partition(b"\n")[2])
    shutil.rmtree(f"{out}.exarch")
    run = exarch.load(out)
    assert [result.input["n"] for result in run] == [1, 1, 2, 2]
    assert run.to_pandas()[["n", "row_status"]].values.tolist() == [[1, "pending"], [2, "skipped"]]
