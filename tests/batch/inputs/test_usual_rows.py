"""A row that takes the shortcut is planned as it would be without it."""

from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from exarch.batch.inputs.planning import plan_rows
from exarch.batch.inputs.prompts import Prompter

TEXTS = st.text(st.sampled_from('ab "\\:,=%\r\n\0é\u2028😀\ud83d'), max_size=6)
CELLS = st.one_of(TEXTS, TEXTS, st.none(), st.integers(), st.floats(), st.lists(TEXTS, max_size=1))
NAMES = st.sampled_from(
    [["text"], ["id", "text"], ["Text", "id"], ['a"text', "text"], ["text", "é"], ["", "text", ",", ":", "a,"]]
)


@st.composite
def tables(draw):
    usual = draw(NAMES)
    names = st.one_of(st.just(usual), st.just(usual), NAMES)
    rows = names.flatmap(lambda each: st.fixed_dictionaries(dict.fromkeys(each, CELLS)))
    return draw(st.lists(rows | TEXTS, min_size=2, max_size=8))


def planned(rows, template, **options):
    plan = plan_rows(rows, template, **options)
    indexes = range(len(plan))
    each = [(plan.inputs[at], plan.order(at), plan.sizes[at], plan.blank[at]) for at in indexes]
    return each, list(plan.keys), list(plan.own_texts(indexes))


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    rows=tables(),
    template=st.sampled_from(["{text}", '5% "é" {text} \\ %s\n', "{text}{text}"]),
    options=st.sampled_from([{}, {"samples": 2}, {"skip_rows": 1}]),
)
def test_it_has_the_same_prompt_key_and_size(rows, template, options):
    quick = planned(rows, template, **options)
    with patch.object(Prompter, "usual_rows", lambda _: None):
        assert quick == planned(rows, template, **options)


def test_rows_after_the_first_take_it():
    for rows in (["a", "b", "c"], [{"id": 1, "text": text} for text in "abc"]):
        with patch.object(Prompter, "prompt", autospec=True, side_effect=Prompter.prompt) as long_way:
            plan = plan_rows(rows, "<{text}>")
        assert ([plan.order(at).text for at in range(3)], long_way.call_count) == (["<a>", "<b>", "<c>"], 1)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(data=st.data(), names=st.lists(st.text(',:{}"a', max_size=2), unique=True, max_size=4))
def test_no_name_or_cell_is_taken_for_the_edge_of_the_text(data, names):
    names.insert(data.draw(st.integers(0, len(names))), "text")
    cells = st.lists(st.sampled_from([*',:{}"\\', *(f',"{name}":' for name in names)]), min_size=1).map("".join)
    rows = [{name: data.draw(cells) for name in names} for _ in range(3)]
    plan = plan_rows(rows, "<{text}>")
    assert [plan.order(at).text for at in range(3)] == [f"<{row['text']}>" for row in rows]


def test_a_name_that_looks_like_the_end_of_a_cell():
    rows = [{"text": text, ",": "a,", ":": 1} for text in "abc"]
    assert plan_rows(rows, "<{text}>").order(2).text == "<c>"
