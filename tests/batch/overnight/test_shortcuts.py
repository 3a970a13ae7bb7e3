"""Entries from a template, and results that skip the decoder, are the same as those made the long way."""

import copy
import inspect
import json
import math
import re
from collections import Counter
from itertools import product
from typing import Annotated

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import AfterValidator, BaseModel, field_serializer

from exarch.batch.inputs.planning import plan_rows
from tests.support.batch_apis import base
from tests.support.batches import lines_of
from tests.support.billing import PRICE
from tests.support.wires import PROTOCOLS, Turn

pytestmark = pytest.mark.parametrize("protocol", PROTOCOLS)
ODD_VALUES = [None, True, 0, 7, "", " ", "x", "<think>a</think>b", "length", [], ["x"], [{"text": "x"}], {}, {"x": 1}]
READ_PARTS = ("choices", "content", "output", "candidates", "usage", "usageMetadata")
OWN_TO_A_RUN = ("exarch", "started_at", "seconds", "request_id")


class Label(BaseModel):
    mood: str


def places_in(value, path=()):
    yield path, value
    for key, child in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from places_in(child, (*path, key))


def changed(body, path, change):
    holder = body = copy.deepcopy(body)
    for key in path:
        holder = holder[key]
    change(holder)
    return body


def variants_of(body, words):
    """Each field dropped or made odd, and each word of the decoder's source tried as a field of each object."""
    for path, value in places_in(body):
        if path and path[0] != "tool_usage":
            yield changed(body, path[:-1], lambda holder, key=path[-1]: holder.pop(key))
            for odd in ODD_VALUES:
                yield changed(body, path[:-1], lambda holder, key=path[-1], odd=odd: holder.__setitem__(key, odd))
        if isinstance(value, dict) and (not path or path[0] in READ_PARTS):
            for word in words - value.keys():
                for odd in ("length", 7, {"error": "x", "blockReason": "SAFETY"}):
                    yield changed(body, path, lambda holder, word=word, odd=odd: holder.__setitem__(word, odd))


def with_other_counts(body):
    """Thoughts inside the output's count and outside it, and totals that add up to neither."""
    for output, thoughts, total in product((0, 9), (0, 5, 20), (0, 30, 35, 39, 44, 59, 70)):
        counts = {"candidatesTokenCount": output, "thoughtsTokenCount": thoughts, "totalTokenCount": total}
        if "usageMetadata" in body:
            yield changed(body, ["usageMetadata"], lambda usage, counts=counts: usage.update(counts))


@pytest.mark.parametrize("reasoning", ["", "Hm."])
def test_a_result_is_the_same_with_and_without_the_shortcut(run, vendor, protocol, tmp_path, monkeypatch, reasoning):
    decoder = vendor.connect(price=PRICE).backend.decoder
    words = set(re.findall(r'"(\w+)"', inspect.getsource(inspect.getmodule(decoder))))
    usual = base.with_usual_fields(protocol, base.whole(protocol, Turn("Fine.", reasoning, usage=(30, 9))))
    bodies = [usual, usual, *variants_of(usual, words), *with_other_counts(usual)]
    vendor._run = lambda body, _: (200, bodies[int(base.texts_in(body)[-1])])
    monkeypatch.setattr("exarch.batch.overnight.collecting.MOST_TRIES", 1)
    monkeypatch.setattr("exarch.batch.overnight.driver.MOST_TRIES", 1)

    def results(name):
        done = run(map(str, range(len(bodies))), out=tmp_path / name)
        lines = [{key: line[key] for key in line if key not in OWN_TO_A_RUN} for line in lines_of(tmp_path / name)]
        return done, json.loads(re.sub(r"batch(es/|_)\d+", "", json.dumps(lines)))

    quick, quick_lines = results("quick.jsonl")
    monkeypatch.setattr("exarch.batch.overnight.plain_results.PlainResults.among", lambda _, lines: ([], lines))
    long, long_lines = results("long.jsonl")
    assert quick[1].text == "Fine."
    assert 0 < quick.failed < quick.done
    for body, one, other in zip(bodies, quick_lines, long_lines, strict=True):
        assert one == other, json.dumps(body)
    assert (quick.usage.input, quick.usage.unreported) == (long.usage.input, long.usage.unreported)
    assert quick.usage.known_cost == pytest.approx(long.usage.known_cost)


@pytest.mark.parametrize("reasoning", ["", "Hm."])
def test_usual_results_take_the_shortcut(run, vendor, monkeypatch, reasoning):
    vendor.model.say = lambda prompt: Turn(json.dumps({"mood": prompt}), reasoning)
    monkeypatch.delattr("exarch.engine.link.Link.whole_reply")
    assert [result.value.mood for result in run(["a", "b", "c"], schema=Label)] == ["a", "b", "c"]


TEXTS = st.text(st.characters() | st.sampled_from('"\\{}%\n \u2028\ud83d'), min_size=1, max_size=12).filter(str.strip)


@settings(max_examples=12, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    texts=st.lists(TEXTS, min_size=4, max_size=8),
    template=st.sampled_from([None, "{text}", ' "é" 5%s {text} \\ {text}\n', " {text}", "Long. " * 900 + "{text}"]),
    options=st.sampled_from([{}, {"examples": [("a", "b")], "system": "Hi"}, {"samples": 2, "options": {"top_p": 1}}]),
)
def test_each_entry_is_what_the_adapter_builds(run, vendor, bureau, tmp_path_factory, texts, template, options):
    provider, out = vendor.connect(bureau=bureau, price=PRICE), tmp_path_factory.mktemp("job") / "out.jsonl"
    vendor.looks_to_end = math.inf
    run(texts, template, provider=provider, out=out, wait=False, **options)
    plan = plan_rows(texts, template, **options)
    built = [provider.backend.build(plan.request(row), streamed=False).body for row in range(1, len(plan))]
    assert _spelled_alike(list(vendor.created[-1].requests.values())) == _spelled_alike(list(map(json.loads, built)))


@pytest.mark.parametrize(
    ("limits", "cap"),
    [({}, None), ({"most_rows": 128}, None), ({"most_rows": 150}, 1000), ({"most_bytes": 30_000}, None), ({}, 3)],
)
def test_rows_packed_together_make_the_same_batches(run, vendor, limit_batches, tmp_path, monkeypatch, limits, cap):
    rows = [f'{row} "é"' if row % 170 else (" " if row else "a\r\nb") for row in range(400)]
    limit_batches(**limits)

    def batches(name):
        del vendor.created[:]
        vendor.looks_to_end = math.inf
        run(rows, "Say {text}!", out=tmp_path / name, max_cost=cap, wait=False)
        return [[(key.rpartition("-")[2], body) for key, body in batch.requests.items()] for batch in vendor.created]

    together = batches("together.jsonl")
    monkeypatch.setattr("exarch.batch.overnight.entries.Entries.together", lambda *_: None)
    assert together == batches("each.jsonl")
    assert (sum(map(len, together)), len(together) > 1) == (397, bool(limits))


@pytest.mark.parametrize("cap", [0.2, 1, 2, 100])
def test_rows_packed_together_reserve_all_they_can_cost(run, vendor, bureau, out, cap):
    vendor.model.length = lambda prompt: 10
    provider = vendor.connect(bureau=bureau, price=PRICE, max_tokens=10)
    rows = [f"{row:03} " + "é" * (5 if row % 64 != 40 else 3000) for row in range(300)]
    vendor.looks_to_end = math.inf
    run(rows, provider=provider, max_cost=cap, wait=False)
    (batch,) = json.loads((out.with_name("out.jsonl.exarch") / "overnight.json").read_text())["batches"]
    a_token_a_byte = sum(len(row.encode()) * PRICE.input + 10 * PRICE.output for row in rows[1:]) / 2e6
    assert (batch["rows"], a_token_a_byte <= batch["reserved"]["cost"] <= cap) == (299, True)


def test_a_long_row_takes_no_room_from_the_rows_beside_it(run, vendor, bureau):
    vendor.model.length = lambda prompt: 900 if prompt.startswith("Last") else 5
    provider = vendor.connect(bureau=bureau, price=PRICE, max_tokens=1000)
    rows = [f"{row:04} " + ("w" * 3000 if row % 64 == 40 else "hi") for row in range(513)]
    done = run([*rows, *(f"Last {row} " + "w" * 8000 for row in range(128))], provider=provider, max_cost=5.25)
    assert (done.done, len(vendor.created), vendor.model.cuts) == (641, 1, 0)


def test_a_row_that_nearly_fills_the_window_shortens_no_other_rows_answer(run, vendor):
    vendor.models = [{"id": "test-model", "context_window": 8192}]
    vendor.model.length = lambda prompt: 20 if len(prompt) > 1000 else 300
    done = run([f"{row:03} " + ("word " * 4800 if row % 64 == 40 else "hi") for row in range(200)], max_cost=10_000)
    assert (done.done, len(vendor.created), vendor.model.cuts) == (200, 1, 0)


def test_a_cap_learns_from_a_sample_and_from_each_answer_past_its_bounds(run, vendor, bureau, monkeypatch):
    counts = {"7": (5000, 9), "24": (2, 300)}
    vendor.model.turn = lambda body, discount=0: Turn("Fine.", usage=counts.get(base.texts_in(body)[-1], (1, 9)))
    learnt = []
    monkeypatch.setattr("exarch.batch.overnight.billing._SAMPLE", 4)
    monkeypatch.setattr("exarch.batch.cap.budget.Budget.learn", lambda _, seen: learnt.append(seen.usage))
    provider = vendor.connect(bureau=bureau, price=PRICE, max_tokens=100)
    done = run(map(str, range(40)), provider=provider, max_cost=5)
    assert Counter((usage.input, usage.output) for usage in learnt) == {(1, 9): 5, (5000, 9): 1, (2, 300): 1}
    assert (done.usage.input, done.usage.output) == (38 + 5002, 39 * 9 + 300)


def _spelled_alike(value):
    """Gemini's batch files have keys in snake case."""
    if isinstance(value, dict):
        return {key.replace("_", "").lower(): _spelled_alike(item) for key, item in value.items()}
    return list(map(_spelled_alike, value)) if isinstance(value, list) else value


def test_a_schema_whose_own_code_raises_fails_only_that_row(run, vendor):
    class Fussy(BaseModel):
        mood: Annotated[str, AfterValidator(lambda mood: {"a": "a", "b": "b", "d": "d"}[mood])]

        @field_serializer("mood")
        def shown(self, mood):
            return {"a": "A", "b": "B"}[mood]

    vendor.model.say = lambda prompt: json.dumps({"mood": prompt})
    done = run(["a", "b", "c", "d"], schema=Fussy)
    assert [result.error is None for result in done] == [True, True, False, False]
    assert done.usage.cost == pytest.approx(vendor.model.dollars)
