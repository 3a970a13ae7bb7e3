import pytest
from hypothesis import given
from hypothesis import strategies as st

from exarch import InputError
from tests.support.batches import prompts_from

ROW = {"Text": "hi", " Unit  Price ": "1,50", "Q1: why?": "because", "2024": "x"}


@pytest.mark.parametrize(
    ("template", "prompt"),
    [
        ("Say {text} and {TEXT}", "Say hi and hi"),
        ("{ unit price }", "1,50"),
        ("{q1: why?} {2024}", "because x"),
        ('Like {"a": {"b": 1}}: {text}', 'Like {"a": {"b": 1}}: hi'),
        ('{"said": {text}}', '{"said": hi}'),
        ('{"said": "{text}", "tags": {}}', '{"said": "hi", "tags": {}}'),
        ('{{"a": {{"b": 1}}}} {text}', '{"a": {"b": 1}} hi'),
        ("{{text}} is {text}", "{text} is hi"),
        ("{{{text}}}", "{hi}"),
        ("{label: string}, {'a': 1}, x{2,3}, } {: {text}", "{label: string}, {'a': 1}, x{2,3}, } {: hi"),
        ("{\n  label\n} {text}", "{\n  label\n} hi"),
    ],
)
def test_filling(template, prompt):
    assert prompts_from([ROW], template) == [prompt]


@pytest.mark.parametrize(
    ("template", "complaint"),
    [
        ("{txet}", "no column 'txet'.*Did you mean 'Text'"),
        ("{text.__class__}", "no column"),
        ("{text!r}", "evaluates nothing"),
        ("{text:>10}", "evaluates nothing"),
        ("{text[0]}", "evaluates nothing"),
        ("No field", "has no field"),
        ("{{text}}", "single braces"),
        (len, "not a builtin"),
    ],
)
def test_a_template_that_cannot_be_filled(template, complaint):
    with pytest.raises(InputError, match=complaint):
        prompts_from([ROW], template)


def test_columns_that_differ_only_in_case_need_the_exact_name():
    assert prompts_from([{"a": "1", "A": "2"}], "{a}{A}") == ["12"]
    with pytest.raises(InputError, match="2 columns are called 'ab'"):
        prompts_from([{"Ab": "1", "aB": "2"}], "{ab}")


@given(st.text(st.sampled_from('{}ab"$\\%s \n')), st.text())
def test_data_is_never_read_as_a_template(a, b):
    assert prompts_from([{"a": a, "b": b}], "<{a}|{b}>") == [f"<{a}|{b}>"]


def test_a_misspelt_name_with_punctuation_is_not_sent_as_text():
    with pytest.raises(InputError, match="Did you mean 'Q1: Why did you leave"):
        prompts_from([{"id": "1", "Q1: Why did you leave?": "a"}], "{id} {Q1: Why did you leave}")
