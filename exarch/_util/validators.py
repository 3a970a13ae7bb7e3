"""pydantic's validators for plain dataclasses, built from its core alone. The rest is a quarter of a script's life."""

import dataclasses
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic_core import CoreSchema, SchemaValidator, core_schema

_SCALARS: dict[Any, Any] = {
    str: core_schema.str_schema,
    int: core_schema.int_schema,
    float: core_schema.float_schema,
    bool: core_schema.bool_schema,
    Any: core_schema.any_schema,
}


@cache
def validator_for(shape: Any) -> Any:
    """It has `validate_python` and `validate_json`."""
    try:
        return SchemaValidator(_schema(shape))
    except NotImplementedError:
        from pydantic import TypeAdapter

        return TypeAdapter(shape)


def _schema(shape: Any) -> CoreSchema:
    origin, inner = get_origin(shape), get_args(shape)
    if shape in _SCALARS:
        scalar: CoreSchema = _SCALARS[shape]()
        return scalar
    if origin is Literal:
        return core_schema.literal_schema(list(inner))
    if origin in (Union, UnionType) and inner[1:] == (NoneType,):
        return core_schema.nullable_schema(_schema(inner[0]))
    if origin is list:
        return core_schema.list_schema(_schema(inner[0]))
    if origin is dict:
        return core_schema.dict_schema(*map(_schema, inner))
    if origin is tuple and inner[1:] == (...,):
        return core_schema.tuple_schema([_schema(inner[0])], variadic_item_index=0)
    if dataclasses.is_dataclass(shape):
        hints = get_type_hints(shape)
        fields = {
            field.name: core_schema.typed_dict_field(
                _schema(hints[field.name]), required=field.default is field.default_factory is dataclasses.MISSING
            )
            for field in dataclasses.fields(shape)
        }
        as_dict = core_schema.typed_dict_schema(fields, config=getattr(shape, "__pydantic_config__", None))
        return core_schema.no_info_after_validator_function(partial(_made, shape), as_dict)
    raise NotImplementedError


def _made(kind: Any, fields: dict[str, Any]) -> Any:
    return kind(**fields)
