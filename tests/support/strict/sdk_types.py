"""Checks a body against its SDK's request type.

Importing the three SDKs takes seconds, so their types are boiled down to JSON once for each set of versions.
A shape is `[kind, detail]`, and a class is `["class", name]`.
"""

import collections.abc
import enum
import functools
import json
import os
import subprocess
import sys
import types
import typing
import zlib
from importlib.metadata import version
from pathlib import Path

_PLAIN = {str: "str", bytes: "str", bool: "bool", int: "int", float: "float", type(None): "null"}
_PYTHON = {"str": (str,), "bool": (bool,), "int": (int,), "float": (int, float), "null": (type(None),)}

# Recorded requests that the API took lack these.
_NOT_REALLY_REQUIRED = {
    "FunctionToolParam": ("strict", "parameters"),
    "ResponseReasoningItemParam": ("id",),
    "ResponseOutputMessageParam": ("id", "status", "type"),
    "ResponseOutputTextParam": ("annotations",),
    "ResponseInputImageParam": ("detail",),
}


class RefusalError(Exception):
    pass


def require(condition, message):
    if not condition:
        raise RefusalError(message)


@functools.cache
def load():
    versions = "-".join(map(version, ("openai", "anthropic", "google-genai")))
    source = Path(__file__)
    path = source.parents[3] / ".sdk_types_cache" / f"{versions}-{zlib.crc32(source.read_bytes()):08x}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(subprocess.run([sys.executable, "-P", __file__], check=True, capture_output=True).stdout)
        draft.replace(path)
    return json.loads(path.read_bytes())


def check_type(body, root, *, open_depth=0):
    """Objects fewer than `open_depth` levels down may have fields that the SDK does not know."""
    if problem := _problem(body, load()["roots"][root], open_depth):
        path, message = problem
        raise RefusalError(f"{'.'.join(map(str, path)) or 'body'}: {message}")


def _problem(value, shape, open_depth):
    kind, detail = shape
    if kind == "union":
        problems = []
        for branch in _likely(value, detail):
            if not (problem := _problem(value, branch, open_depth)):
                return None
            problems.append(problem)
        return max(problems, key=lambda problem: len(problem[0]))
    if kind == "class" and isinstance(value, dict):
        return _object_problem(value, load()["classes"][detail], open_depth)
    if (kind, type(value)) in (("list", list), ("map", dict)):
        for key, item in enumerate(value) if kind == "list" else value.items():
            if problem := _problem(item, detail, open_depth):
                return (key, *problem[0]), problem[1]
        return None
    if kind == "literal":
        return None if value in detail else ((), f"Input should be one of {detail}")
    if kind == "enum":
        return None if str(value).upper() in detail else ((), f"Invalid value; it takes {detail}")
    return None if kind == "any" or type(value) in _PYTHON.get(kind, ()) else ((), f"Input should be a valid {kind}")


def _object_problem(value, described, open_depth):
    for name in described["required"]:
        if name not in value:
            return (name,), "Field required"
    for name, item in value.items():
        if name in described["fields"]:
            if problem := _problem(item, described["fields"][name], open_depth - 1):
                return (name, *problem[0]), problem[1]
        elif open_depth <= 0:
            return (name,), "Extra inputs are not permitted"
    return None


def _likely(value, branches):
    """The branches whose `type` or `role` is the value's, so that the complaint is about the one that was meant."""
    if not isinstance(value, dict):
        return branches
    classes = load()["classes"]
    return [
        branch
        for branch in branches
        if branch[0] != "class"
        or all(value.get(tag, tags[0]) in tags for tag, tags in classes[branch[1]]["tags"].items())
    ] or branches


def _shape(hint, classes):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hasattr(hint, "__value__"):
        return _shape(hint.__value__, classes)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return _shape(arguments[0], classes)
    if origin in (typing.Union, types.UnionType):
        shapes = [_shape(each, classes) for each in arguments]
        return ["union", [branch for shape in shapes for branch in (shape[1] if shape[0] == "union" else [shape])]]
    if origin is typing.Literal:
        return ["literal", arguments]
    if origin is not None:
        return ["map" if issubclass(origin, collections.abc.Mapping) else "list", _shape(arguments[-1], classes)]
    if hint in _PLAIN:
        return [_PLAIN[hint], None]
    if isinstance(hint, enum.EnumType):
        return ["enum", [str(member.value).upper() for member in hint]]
    if not (hasattr(hint, "model_fields") or hasattr(hint, "__required_keys__")):
        return ["any", None]
    if (name := f"{hint.__module__}.{hint.__name__}") not in classes:
        classes[name] = None
        classes[name] = _class_shape(_hints(hint), classes)
    return ["class", name]


def _hints(kind):
    if hasattr(kind, "model_fields"):
        kind.model_rebuild()
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return typing.get_type_hints(kind, include_extras=True)


def _class_shape(hints, classes):
    fields = {name: _shape(hint, classes) for name, hint in hints.items()}
    return {
        "fields": fields,
        "required": [name for name, hint in hints.items() if typing.get_origin(hint) is typing.Required],
        "tags": {tag: fields[tag][1] for tag in ("type", "role") if fields.get(tag, [None])[0] == "literal"},
    }


def _boil_down():
    from anthropic.types.beta import message_create_params as messages
    from google.genai import types as genai
    from openai.types.chat import completion_create_params as chat
    from openai.types.responses import response_create_params as responses

    # Google's SDK builds the body by hand from these.
    gemini = {
        "contents": typing.Required[list[genai.Content]],
        "systemInstruction": genai.Content,
        "tools": list[genai.Tool],
        "toolConfig": genai.ToolConfig,
        "generationConfig": genai.GenerationConfig,
        "safetySettings": list[genai.SafetySetting],
        "labels": dict[str, str],
        **dict.fromkeys(("model", "cachedContent", "continuationToken", "serviceTier"), str),
    }
    hints = {
        "chat": _hints(chat.CompletionCreateParamsBase) | {"stream": bool},
        "responses": _hints(responses.ResponseCreateParamsBase) | {"stream": bool},
        "anthropic": _hints(messages.MessageCreateParamsBase) | {"stream": bool},
        "gemini": gemini,
    }
    # The API still takes these from older models, though the SDK has dropped them.
    hints["anthropic"] |= {"temperature": float, "top_p": float, "top_k": int}
    classes = {}
    classes.update({root: _class_shape(fields, classes) for root, fields in hints.items()})
    for name, described in classes.items():
        optional = _NOT_REALLY_REQUIRED.get(name.rpartition(".")[2], ())
        described["required"] = [field for field in described["required"] if field not in optional]
    return {"roots": {root: ["class", root] for root in hints}, "classes": classes}


if __name__ == "__main__":
    print(json.dumps(_boil_down()))
