"""Plain functions as tools."""

import inspect
import logging
from annotationlib import Format
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any, get_type_hints

from pydantic_core import ValidationError, to_jsonable_python

from exarch._util import jsonio
from exarch.engine.wrappers import tracing
from exarch.errors import InputError
from exarch.types.cancel import Cancel
from exarch.types.reply import Reply, ToolCall
from exarch.types.request import Message, Tool
from exarch.types.schema import subschemas

log = logging.getLogger("exarch")
Function = Callable[..., Any]


class Toolbox:
    def __init__(self, functions: Iterable[Function] | None) -> None:
        functions = () if functions is None else functions
        if not isinstance(functions, Iterable) or isinstance(functions, str):
            raise InputError("tools takes a list of functions, such as tools=[add].")
        self.functions = tuple(functions)
        tools = [_tool(function) for function in self.functions]
        self.offered = [tool.offered for tool in tools]
        self._by_name = {tool.name: tool for tool in tools}

    def __reduce__(self) -> tuple[Any, ...]:
        return Toolbox, (self.functions,)

    def run(self, call: ToolCall, cancel: Cancel | None = None) -> Message:
        """The call's result. What goes wrong is a result too, for the model to correct."""
        if tool := self._by_name.get(call.name):
            result = tool.run(call, cancel)
        else:
            result = f"Error: there is no tool named {call.name}. The tools are: {', '.join(self._by_name) or 'none'}."
        return {"role": "tool", "tool_call_id": call.id, "content": result}


def not_run(call: ToolCall) -> Message:
    return {"role": "tool", "tool_call_id": call.id, "content": "Error: the turn was stopped before this call ran."}


class _Tool:
    def __init__(self, function: Function) -> None:
        from docstring_parser import parse
        from pydantic import PydanticUserError, TypeAdapter

        named = function.func if isinstance(function, partial) else function
        self.name, self._function = named.__name__, function
        namespace = getattr(inspect.unwrap(named), "__globals__", {})
        # What a partial has bound is the caller's, so the model neither sees nor overrides it.
        self._bound = set(function.keywords if isinstance(function, partial) else ())
        try:
            signature = inspect.signature(function, annotation_format=Format.FORWARDREF)  # a return hint is not needed
            kept = [each for each in signature.parameters.values() if each.name not in self._bound]
            if any(each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) for each in kept):
                raise InputError(
                    f"The tool {self.name} must take its arguments by name, with no *args or / parameters."
                )
            self._adapter: TypeAdapter[dict[str, Any]] = TypeAdapter(_checker(kept, namespace))
            parameters = self._adapter.json_schema()
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"The hints of the tool {self.name} do not describe JSON: {reason}") from None
        doc = parse(inspect.getdoc(named) or "")
        for described in doc.params:
            if described.description and described.arg_name in parameters["properties"]:
                parameters["properties"][described.arg_name].setdefault("description", described.description)
        for node in subschemas(parameters):
            node.pop("title", None)  # they only repeat the names, at a price in tokens
        self.offered: Tool = {"type": "function", "function": {"name": self.name, "parameters": parameters}}
        if description := (doc.description or "").strip():
            self.offered["function"]["description"] = description

    def run(self, call: ToolCall, cancel: Cancel | None) -> str:
        arguments = call.arguments or {}
        if bound := sorted(self._bound.intersection(arguments)):
            return f"Error: invalid arguments for {self.name}. It takes no {', '.join(bound)}."
        try:
            checked = self._adapter.validate_json(jsonio.encode(arguments))
        except ValidationError as error:
            return f"Error: invalid arguments for {self.name}. {jsonio.complaints(error)}"
        try:
            with tracing.watched_tool(call):
                result = self._function(**checked)
                if inspect.isawaitable(result):
                    from exarch.chat.awaiting import wait_for

                    result = wait_for(result, cancel)
            if isinstance(result, str | Reply):
                return str(result)
            return jsonio.encode(to_jsonable_python(result, fallback=_in_full)).decode()
        except Exception as error:
            log.info("The tool %s raised %s.", self.name, type(error).__name__)
            return f"Error: {type(error).__name__}: {error}"


def _in_full(value: Any) -> Any:
    """`str` leaves out the middle of a pandas or polars table or a numpy array."""
    for method in ("to_csv", "to_dicts", "tolist", "to_list"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    return str(value)


def _checker(parameters: list[inspect.Parameter], namespace: dict[str, Any]) -> Any:
    """A function with these parameters that only returns its arguments, so that checking them runs nothing."""

    def check(**arguments: Any) -> dict[str, Any]:
        return arguments

    check.__annotations__ = {each.name: each.annotation for each in parameters if each.annotation is not each.empty}
    check.__annotations__ = get_type_hints(check, namespace, include_extras=True)
    by_name = [each.replace(kind=max(each.kind, each.KEYWORD_ONLY)) for each in parameters]
    vars(check)["__signature__"] = inspect.Signature(by_name)
    return check


def _tool(function: Function) -> _Tool:
    named = inspect.unwrap(function.func if isinstance(function, partial) else function)
    if not (inspect.isfunction(named) or inspect.ismethod(named)):
        raise InputError(
            f"tools takes functions, not a {type(named).__name__}. "
            "To run the calls yourself, put OpenAI-shaped tools in a Request and use `complete`."
        )
    return _described(function)


_described = lru_cache(maxsize=256)(_Tool)
NO_TOOLS = Toolbox(())
