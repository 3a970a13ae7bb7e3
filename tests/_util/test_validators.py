"""The quick validators agree with pydantic's own."""

import pytest
from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaValidator

from exarch._util.validators import validator_for
from exarch.catalog.listed import Models

PRICE = {"rates": {"input": 1}, "overrides": [{"rates": {}, "utc_days": ["monday"]}]}


def outcome(validator, data):
    try:
        return validator.validate_python(data)
    except ValidationError as error:
        return [problem["loc"] for problem in error.errors()]


@pytest.mark.parametrize(
    "model",
    [
        {"id": "a", "context_window": 8, "protocol": "gemini", "price": PRICE, "aliases": ["b"], "new": 1},
        {"id": "a", "context_window": "8", "parameters": None},
        {"id": 1, "max_output": 1.5, "protocol": "other", "price": {"rates": []}},
        {},
        [],
    ],
)
def test_a_listing(model):
    data = {"listed": [model], "fetched_at": 1}
    assert isinstance(validator_for(Models), SchemaValidator)
    assert outcome(validator_for(Models), data) == outcome(TypeAdapter(Models), data)


def test_any_other_shape_is_left_to_pydantic():
    assert validator_for(set[int]).validate_json(b"[1, 1]") == {1}
