import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exarch import Usage, humanize_tokens

COUNTS = st.integers(0, 10**7)
PRICED = st.builds(Usage, st.integers(1, 10**7), COUNTS, COUNTS, COUNTS, cost=st.integers(0, 999).map(lambda n: n / 8))
TURNS = (
    PRICED
    | st.builds(Usage, st.integers(1, 10**7), COUNTS, subscription=st.booleans())
    | st.builds(Usage, unreported=st.just(1), subscription=st.booleans())
    | st.sampled_from([Usage(), Usage(cost=0.0), Usage(5, 5, known_cost=0.5)])
)


@pytest.mark.parametrize(
    ("count", "text"),
    [(None, "?"), (0, "0"), (999, "999"), (1000, "1k"), (12_345, "12.3k"), (999_949, "999.9k"), (999_950, "1M"),
     (1_048_576, "1M"), (2_500_000, "2.5M")],
)  # fmt: skip
def test_humanize_tokens(count, text):
    assert humanize_tokens(count) == text


@pytest.mark.parametrize(
    ("usage", "line", "total"),
    [
        (Usage(12_300, 450, cost=0.0364), "12.3k in · 450 out · $0.0364", 0.0364),
        (
            Usage(9000, 1, 8000, 500, cost=1234.5),
            "9k in · 1 out · 8k cache read · 500 cache write · $1,234.5000",
            1234.5,
        ),
        (Usage(10, 5, cost=0.0364) + Usage(unreported=1), "≥10 in · ≥5 out · $0.0364 + ?", None),
        (Usage(10, 5, cost=0.0364) + Usage(10, 5), "20 in · 10 out · $0.0364 + ?", None),
        (Usage(10, 5, subscription=True), "10 in · 5 out · subscription", None),
        (Usage(10, 5), "10 in · 5 out · —", None),
        (Usage(unreported=1), "? in · ? out · —", None),
        (Usage(10, 5, cost=0.0), "10 in · 5 out · $0.0000", 0),
        (Usage(10, 5, cost=4.5e-6), "10 in · 5 out · $0.0000045", 4.5e-6),
        (Usage(1, 0, cost=1e-13), "1 in · 0 out · $0.0000000001", 1e-13),
    ],
)
def test_the_usage_line(usage, line, total):
    assert (str(usage), usage.to_json()["cost"]) == (line, total)
    assert line in usage._repr_html_()


def test_input_measures_the_context_only_when_it_was_all_reported():
    assert (Usage(10, 5).measured_input(), (Usage(10, 5) + Usage(unreported=1)).measured_input()) == (10, None)


@given(TURNS, TURNS, TURNS)
def test_the_order_of_a_sum_does_not_matter(a, b, c):
    assert (a + b) + c == a + (b + c) == c + b + a == sum([a, b, c])


@given(st.lists(TURNS.filter(bool), min_size=1))
def test_a_total_is_known_only_if_every_turn_is(turns):
    total = sum(turns, Usage())
    assert (total.cost is not None) == all(turn.cost is not None for turn in turns)
    assert total.known_cost == sum(turn.known_cost for turn in turns)
    assert total.subscription == all(turn.subscription for turn in turns)


@given(TURNS, TURNS)
def test_it_survives_json_and_pickle(a, b):
    usage = a + b
    assert Usage.from_json(json.loads(json.dumps(usage.to_json()))) == pickle.loads(pickle.dumps(usage)) == usage
