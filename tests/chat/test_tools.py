import datetime
import json
from functools import cache, partial
from typing import Literal

import pandas
import pytest
from pydantic import BaseModel, Field

import exarch
from exarch.testing import Step, call, scripted
from tests.support.wires import Turn


def add(a: int, b: int = 1) -> int:
    """Add two numbers.

    Args:
        a: The first number.
    """
    return a + b


class Guest(BaseModel):
    title: str


def result_of(function, **arguments):
    provider = scripted(call(getattr(function, "func", function).__name__, **arguments), "Done.")
    provider.ask("Go", tools=[function])
    return provider.requests[-1].transcript[-1]["content"]


def offered(function):
    provider = scripted("Done.")
    provider.ask("Go", tools=[function])
    return provider.requests[0].tools[0]["function"]


def test_the_loop_runs_parallel_calls_and_sums_the_usage(vendor, any_provider):
    calls = [("add", {"a": 1200, "b": 34}), ("add", {"a": 5677})]
    vendor.answer(Turn(reasoning="Sum.", calls=calls, cost=0.25), Turn("Both done.", cost=0.5))
    reply = any_provider.ask("Add these", tools=[add])
    assert (reply.text, reply.usage.input, reply.usage.cost) == ("Both done.", 20, 0.75)
    assert "The first number." in vendor.posts[0].text
    assert vendor.last.text.index("1234") < vendor.last.text.index("5678")


def test_tools_and_a_schema_work_together(vendor, any_provider):
    vendor.answer(Turn(calls=[("add", {"a": 1})]), '{"value": 2}')
    assert any_provider.ask("Add", tools=[add], schema=int).value == 2


def test_the_schema_comes_from_hints_and_the_docstring():
    assert offered(add) == {
        "name": "add",
        "description": "Add two numbers.",
        "parameters": {
            "type": "object",
            "properties": {
                "a": {"type": "integer", "description": "The first number."},
                "b": {"type": "integer", "default": 1},
            },
            "required": ["a"],
            "additionalProperties": False,
        },
    }


def test_arguments_arrive_as_their_hinted_types():
    def book(guest: Guest, *, day: datetime.date, room: Literal["single", "double"] = "single"):
        return {"title": guest.title, "weekday": day.weekday(), "room": room, "day": day}

    expected = '{"title":"Dr","weekday":0,"room":"single","day":"2027-01-04"}'
    assert result_of(book, guest={"title": "Dr"}, day="2027-01-04") == expected
    assert "title" in offered(book)["parameters"]["$defs"]["Guest"]["properties"]


@pytest.mark.parametrize("arguments", [{}, {"a": "many"}, {"a": 1, "c": 2}])
def test_invalid_arguments_never_run(arguments):
    def add(a: int):
        raise SystemExit

    assert result_of(add, **arguments).startswith("Error: invalid arguments for add.")


def test_a_tools_exception_is_its_result():
    def divide(by: int):
        return 1 / by

    assert result_of(divide, by=0) == "Error: ZeroDivisionError: division by zero"


def test_an_unknown_tool_is_told_to_the_model():
    provider = scripted(call("subtract"), "Sorry.")
    assert provider.ask("Go", tools=[add]).text == "Sorry."
    assert "no tool named subtract. The tools are: add" in provider.requests[1].transcript[-1]["content"]


def test_async_functions_and_methods_are_tools():
    class Shop:
        async def price(self, item: str):
            return f"{item} costs 3"

    assert result_of(Shop().price, item="tea") == "tea costs 3"


def test_what_a_partial_has_bound_is_not_the_models_to_change():
    def orders(user: str, limit: int):
        return f"{limit} of {user}"

    mine = partial(orders, user="me")
    assert list(offered(mine)["parameters"]["properties"]) == ["limit"]
    assert result_of(mine, limit=2) == "2 of me"
    assert result_of(mine, limit=2, user="root").startswith("Error: invalid arguments")


def test_null_arguments_mean_none(vendor, provider):
    def now():
        return "noon"

    vendor.answer(Turn(calls=[("now", "null")]))
    provider.ask("Time?", tools=[now])
    assert vendor.last.body["messages"][-1]["content"] == "noon"


@pytest.mark.parametrize("stop", ["length", "end"])
def test_cut_off_arguments_never_run(vendor, bureau, protocol, stop):
    ran = []

    def delete(path: str):
        ran.append(path)

    vendor.answer(Turn("Deleting.", calls=[("delete", {"path": "/tmp/a"}), ("delete", '{"path": "/')], stop=stop))
    with pytest.raises(exarch.TruncatedError):
        vendor.connect(protocol, bureau=bureau, max_tokens=9).ask("Clean up", tools=[delete])
    assert not ran


def test_the_loop_is_bounded():
    provider = scripted(then=Step(tool_calls=[exarch.ToolCall("", "add", {"a": 1})], usage=exarch.Usage(3, 1)))
    with pytest.raises(exarch.InvalidReplyError, match="after 4 replies") as caught:
        provider.ask("Go", tools=[add], max_steps=4)
    assert (len(provider.requests), caught.value.usage.input) == (4, 12)


def test_cancelling_stops_the_calls_that_have_not_run():
    cancel, ran = exarch.Cancel(), []

    def stop():
        ran.append(cancel.cancel())

    with pytest.raises(exarch.CancelledError):
        scripted(Step(tool_calls=[exarch.ToolCall("", "stop", {})] * 2)).ask("Go", tools=[stop], cancel=cancel)
    assert len(ran) == 1


def test_a_stream_keeps_the_steps_text_apart(vendor, provider):
    vendor.answer(Turn("Adding.", calls=[("add", {"a": 1})]), "Two.")
    stream = provider.stream("Add", tools=[add])
    assert ("".join(stream), stream.reply.text) == ("Adding.\n\nTwo.", "Two.")


def _variadic(*numbers: int): ...
def _opaque(lock: exarch.Cancel): ...


@pytest.mark.parametrize(
    "tools", [add, [{"type": "function"}], [Guest], [_variadic], [_opaque], [lambda: 1], [add, add]]
)
def test_what_cannot_be_a_tool_is_refused_unsent(vendor, provider, tools):
    with pytest.raises(exarch.InputError):
        provider.chat(tools=tools).ask("Go")
    assert not vendor.posts


def test_a_partials_arguments_cannot_be_overridden_through_kwargs():
    def query(sql: str, user: str, **extra):
        return user

    assert result_of(partial(query, user="me"), sql="s", user="root").startswith("Error: invalid arguments")


def test_cached_functions_field_defaults_and_unresolved_return_hints():
    @cache
    def weather(unit: str = Field("C"), city: str = Field(description="A city.")) -> Frame:  # noqa: F821
        return f"{city} {unit}"

    assert offered(weather)["parameters"]["required"] == ["city"]
    assert result_of(weather, city="Oslo") == "Oslo C"


def test_a_forced_call_is_forced_only_once(vendor, provider):
    vendor.default = lambda request: Turn(calls=[("add", {"a": 1})]) if "tool_choice" in request.body else "Two."
    assert provider.ask("Add", tools=[add], options={"tool_choice": "required"}).text == "Two."
    assert len(vendor.posts) == 2


def returned(value):
    def fetch():
        return value

    return result_of(fetch)


def test_a_table_or_an_array_reaches_the_model_whole():
    table = pandas.DataFrame({"n": range(2000)}, index=["row"] * 2000)
    assert json.loads(returned(table)).splitlines() == [",n", *(f"row,{n}" for n in range(2000))]
    assert json.loads(returned({"all": table["n"].to_numpy(), "most": table["n"].max()})) == {
        "all": list(range(2000)),
        "most": 1999,
    }


def test_a_tool_that_asks_a_model_gives_back_only_the_text():
    assert returned(scripted(Step("Paris.", reasoning="Private.")).ask("Where?")) == "Paris."
