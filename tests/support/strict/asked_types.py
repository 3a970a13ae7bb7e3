"""Types that people ask for, each with a value in JSON, and a strategy that nests them."""

import datetime
import decimal
import enum
import ipaddress
import math
import uuid
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from hypothesis import strategies as st
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, HttpUrl, JsonValue, RootModel, create_model
from typing_extensions import TypedDict


class Priority(enum.Enum):
    """SAYS how soon."""

    low = "low"
    high = "high"


class Cat(BaseModel):
    """SAYS it purrs."""

    kind: Literal["cat"]
    lives: int = Field(ge=1, le=9, description="SAYS those left")


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"


class Tree(BaseModel):
    children: list[Tree] = Field(description="SAYS the branches")
    twin: Tree | None = None


class Pair(NamedTuple):
    name: str
    count: Annotated[int, Field(description="SAYS how many")]


class Row(TypedDict):
    cell: str


@dataclass
class Point:
    x: float = math.inf


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    title: str


class Password(BaseModel):
    model_config = ConfigDict(regex_engine="python-re")
    word: str = Field(pattern=r"^(?=.*\d)\w+$")


class Foreign:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return self.value == other.value


class Converted(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    thing: Annotated[Foreign, BeforeValidator(Foreign), Field(description="SAYS made by a validator")]


type Nested = "int | list[Nested]"
Wide = create_model("Wide", **{f"f{n}": (str | None, None) for n in range(17)})
EXAMPLES = {
    "text": (str, "a"),
    "bounded": (Annotated[int, Field(gt=0, lt=10, multiple_of=2)], 4),
    "short text": (Annotated[str, Field(min_length=1, max_length=3, pattern=r"^\p{L}+$")], "ab"),
    "url": (HttpUrl, "https://shop.example/"),
    "path": (Path, "a/b"),
    "bytes": (bytes, "ab"),
    "decimal": (decimal.Decimal, "1.5"),
    "fraction": (Fraction, "1/2"),
    "date": (datetime.date, "2027-02-01"),
    "duration": (datetime.timedelta, "PT1H"),
    "uuid": (uuid.UUID, str(uuid.UUID(int=1))),
    "network": (ipaddress.IPv4Network, "10.0.0.0/8"),
    "none": (type(None), None),
    "any": (Any, {"a": [1]}),
    "json": (JsonValue, [1, {"a": None}]),
    "bare list": (list, [1, "a"]),
    "bare dict": (dict, {"a": 1}),
    "set": (set[int], [1]),
    "long list": (Annotated[list[int], Field(min_length=2, max_length=3)], [1, 2]),
    "tuple": (tuple[int, str], [1, "a"]),
    "empty tuple": (tuple[()], []),
    "named tuple": (Pair, ["a", 1]),
    "enum": (Priority, "low"),
    "enum keys": (dict[Priority, int], {"low": 1}),
    "pattern keys": (dict[Annotated[str, Field(pattern="^a")], Cat], {"ab": {"kind": "cat", "lives": 2}}),
    "mixed literal": (Literal["a", 1, None], 1),
    "true": (Literal[True], True),
    "quoted literal": (Literal['5" nail', "two\nlines"], '5" nail'),
    "many labels": (Literal[tuple(f"label{n}" for n in range(1001))], "label7"),
    "tagged union": (Annotated[Cat | Dog, Field(discriminator="kind")], {"kind": "dog"}),
    "recursive": (Tree, {"children": [{"children": [], "twin": None}], "twin": None}),
    "recursive alias": (Nested, [1, [2]]),
    "typed dict": (Row, {"cell": "a"}),
    "infinite default": (Point, {"x": 1.0}),
    "extra keys": (Open, {"title": "a", "more": 1}),
    "lookahead": (Password, {"word": "a1"}),
    "own class": (Converted, {"thing": [1]}),
    "root model": (RootModel[list[Cat]], [{"kind": "cat", "lives": 9}]),
    "many optional fields": (Wide, dict.fromkeys(Wide.model_fields)),
}
"""Each description begins with SAYS, so that a test can find them all."""


def _model(fields):
    described = {f"f{n}": (kind, Field(description=f"SAYS field {n}")) for n, (kind, _) in enumerate(fields)}
    return create_model("Made", **described), {f"f{n}": value for n, (_, value) in enumerate(fields)}


TYPES = st.recursive(
    st.sampled_from(list(EXAMPLES.values())),
    lambda inner: st.one_of(
        inner.map(lambda each: (list[each[0]], [each[1]])),
        inner.map(lambda each: (each[0] | None, each[1]) if each[0] is not type(None) else each),
        inner.map(lambda each: (dict[str, each[0]], {"key": each[1]})),
        st.tuples(inner, inner).map(lambda both: (tuple[both[0][0], both[1][0]], [both[0][1], both[1][1]])),
        st.lists(inner, min_size=1, max_size=3).map(_model),
    ),
    max_leaves=5,
)
