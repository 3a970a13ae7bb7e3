"""Plain functions as tools."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import lru_cache, partial
from typing import Any

from pydantic_core import ValidationError, to_jsonable_python

from exarch import jsonio
from exarch.errors import InputError
from exarch.messages import Message, Tool
from exarch.reply import ToolCall
from exarch.schema import subschemas
from exarch.threads import in_background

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

    def run(self, call: ToolCall) -> Message:
        """The call's result. What goes wrong is a result too, for the model to correct."""
        if tool := self._by_name.get(call.name):
            result = tool.run(call.arguments or {})
        else:
            result = f"Error: there is no tool named {call.name}. The tools are: {', '.join(self._by_name) or 'none'}."
        return {"role": "tool", "tool_call_id": call.id, "content": result}


class _Tool:
    def __init__(self, function: Function) -> None:
        from docstring_parser import parse
        from pydantic import PydanticUserError, TypeAdapter

        named = function.func if isinstance(function, partial) else function
        self.name, self._function = named.__name__, function
        # What a partial has bound is the caller's, so the model neither sees nor overrides it.
        bound = function.keywords if isinstance(function, partial) else {}
        try:
            signature = inspect.signature(function, eval_str=True)
            kept = [parameter for name, parameter in signature.parameters.items() if name not in bound]
            signature = signature.replace(parameters=kept, return_annotation=signature.empty)
            self._adapter: TypeAdapter[inspect.BoundArguments] = TypeAdapter(_binder(signature))
            parameters = self._adapter.json_schema()
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"The hints of the tool {self.name} do not describe JSON: {reason}") from None
        if parameters.get("type") != "object":
            raise InputError(f"The tool {self.name} must take its arguments by name, with no *args or / parameters.")
        doc = parse(inspect.getdoc(named) or "")
        for described in doc.params:
            if described.description and described.arg_name in parameters["properties"]:
                parameters["properties"][described.arg_name].setdefault("description", described.description)
        for node in subschemas(parameters):
            node.pop("title", None)  # they only repeat the names, at a price in tokens
        self.offered: Tool = {"type": "function", "function": {"name": self.name, "parameters": parameters}}
        if description := (doc.description or "").strip():
            self.offered["function"]["description"] = description

    def run(self, arguments: dict[str, Any]) -> str:
        try:
            checked = self._adapter.validate_json(jsonio.encode(arguments))
        except ValidationError as error:
            return f"Error: invalid arguments for {self.name}. {jsonio.complaints(error)}"
        try:
            result = self._function(**_by_name(checked))
            if inspect.isawaitable(result):
                result = _awaited(result)
            if isinstance(result, str):
                return result
            return jsonio.encode(to_jsonable_python(result, fallback=str)).decode()
        except Exception as error:
            log.info("The tool %s raised %s.", self.name, type(error).__name__)
            return f"Error: {type(error).__name__}: {error}"


def _binder(signature: inspect.Signature) -> Any:
    """A function with this signature that only returns its arguments, so that checking them runs nothing."""

    def bind(*args: Any, **kwargs: Any) -> inspect.BoundArguments:
        return signature.bind(*args, **kwargs)

    vars(bind)["__signature__"] = signature
    hinted = (parameter for parameter in signature.parameters.values() if parameter.annotation is not parameter.empty)
    bind.__annotations__ = {parameter.name: parameter.annotation for parameter in hinted}
    return bind


def _by_name(bound: inspect.BoundArguments) -> dict[str, Any]:
    return dict(zip(bound.signature.parameters, bound.args, strict=False)) | bound.kwargs


def _awaited(result: Awaitable[Any]) -> Any:
    import asyncio

    async def wait() -> Any:
        return await result

    return in_background(lambda: asyncio.run(wait())).result()  # the caller's thread may be inside a loop already


def _tool(function: Function) -> _Tool:
    if not (inspect.isfunction(function) or inspect.ismethod(function) or isinstance(function, partial)):
        raise InputError(
            f"tools takes functions, not a {type(function).__name__}. "
            "To run the calls yourself, put OpenAI-shaped tools in a Request and use `complete`."
        )
    return _described(function)


_described = lru_cache(maxsize=256)(_Tool)
