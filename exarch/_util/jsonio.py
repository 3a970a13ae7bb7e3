"""JSON in and out."""

__lazy_modules__ = ["msgspec"]

import json
from typing import Any

import msgspec
from pydantic_core import PydanticSerializationError, ValidationError, from_json, to_json

from exarch._util.validators import validator_for


def encode(value: Any) -> bytes:
    """Compact UTF-8 JSON. A lone surrogate becomes U+FFFD, since vendors refuse it even escaped."""
    try:
        return to_json(value)
    except PydanticSerializationError, UnicodeEncodeError:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def encode_quickly(value: Any) -> bytes:
    """`encode` in half the time, for plain data. Only a float may be spelled otherwise."""
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError, TypeError:  # a lone surrogate, or a subclass such as NumPy's float
        return encode(msgspec.to_builtins(value, enc_hook=_as_its_base))


def _as_its_base(value: object) -> object:
    for base in (str, float, int):
        if isinstance(value, base):
            return base(value)
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


def decode_or_text(data: bytes | str) -> Any:
    """The parsed JSON, or else the text itself."""
    try:
        return from_json(data, allow_inf_nan=False)
    except ValueError, TypeError:
        return data if isinstance(data, str) else data.decode(errors="replace")


def dig(value: Any, *path: str) -> Any:
    """The value under these keys, or None wherever the shape differs."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def parse[T](shape: type[T], data: Any) -> T:
    """Validate bytes of JSON, or a decoded value, as `shape`. The ValueError never quotes the data."""
    validator = validator_for(shape)  # type: ignore[arg-type]
    try:
        value: T = validator.validate_json(data) if isinstance(data, bytes) else validator.validate_python(data)
        return value
    except ValidationError as error:
        complaint = complaints(error)
    raise ValueError(complaint)


def complaints(error: ValidationError) -> str:
    return "; ".join(
        ": ".join(filter(None, (".".join(map(str, problem["loc"])), problem["msg"]))) for problem in error.errors()[:10]
    )
