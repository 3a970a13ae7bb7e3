from collections import namedtuple
from dataclasses import dataclass
from datetime import date
from itertools import count

import pandas
import polars
import pytest

from exarch import InputError, Request
from tests.support.batches import prompts_from

COLUMNS = {"n": [1, 2], "share": [0.5, None], "day": [date(2024, 1, 2), None]}


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame])
def test_a_frames_numbers_keep_their_type_and_its_gaps_are_empty(frame):
    assert prompts_from(frame(COLUMNS), "{n}|{share}|{day}") == ["1|0.5|2024-01-02", "2||"]


@pytest.mark.parametrize("series", [pandas.Series, polars.Series])
def test_a_series(series):
    assert prompts_from(series(["a", None]), "<{text}>") == ["<a>", "<>"]


def test_rows_with_named_fields():
    @dataclass
    class Row:
        a: int

    assert prompts_from([Row(1), namedtuple("Pair", "a b")(2, 0), {"A": 3}], "{a}") == ["1", "2", "3"]


def test_without_a_template_the_prompt_is_the_evident_column():
    assert prompts_from([{"id": 1, "Prompt": "a"}]) == prompts_from([{"question": "a"}]) == ["a"]


def test_a_limit_reads_no_further():
    assert prompts_from(map(str, count()), limit=2) == ["0", "1"]


@pytest.mark.parametrize(
    ("rows", "template", "complaint"),
    [
        ("rows.csv", None, "many rows, not one str"),
        ({"text": ["a"]}, None, "not one dict"),
        (["a", 5], None, "Row 1 has the type int"),
        ([{"a": 1, "b": 2}], None, "Give a template"),
        ([{"a": 1}, {"b": 2}], "{a}", "Row 1: there is no column 'a'"),
        ([Request([])], "{text}", "takes no template"),
        (pandas.DataFrame([[1, 2]], columns=["a", "a"]), "{a}", "more than one column called 'a'"),
        (polars.DataFrame(COLUMNS).lazy(), "{n}", "collect"),
    ],
)
def test_what_is_not_rows(rows, template, complaint):
    with pytest.raises(InputError, match=complaint):
        prompts_from(rows, template)


def test_whole_numbers_and_times_in_numpy_types():
    assert prompts_from(pandas.Series([1, None], dtype="Int64")) == ["1", ""]
    times = pandas.Series(["2024-01-02 03:04:05"], dtype="datetime64[ns]")
    assert prompts_from(times) == prompts_from([{"at": times.to_numpy()[0]}]) == ["2024-01-02 03:04:05"]


@pytest.mark.parametrize("library", [pandas, polars])
def test_a_whole_number_among_floats_has_no_decimals(library):
    ages = [34.0, None, 1.5]
    assert prompts_from(library.DataFrame({"age": ages}), "{age}") == ["34", "", "1.5"]
    assert prompts_from(library.Series(ages)) == ["34", "", "1.5"]
