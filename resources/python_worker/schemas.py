"""From type hints to JSON Schema."""

import collections.abc
import datetime
import decimal
import enum
import pathlib
import uuid
from typing import Any, Literal, Optional, Union

from .hints import NO_DEFAULT, Field, Hint, argument, fields_of, is_a, is_collection, is_fixed_tuple, is_model
from .results import jsonable

# A subclass comes before its base.
_SCALARS = {
    type(None): {"type": "null"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    decimal.Decimal: {"type": "number"},
    str: {"type": "string"},
    bytes: {"type": "string"},
    pathlib.PurePath: {"type": "string"},
    uuid.UUID: {"type": "string", "format": "uuid"},
    datetime.datetime: {"type": "string", "format": "date-time"},
    datetime.date: {"type": "string", "format": "date"},
    datetime.time: {"type": "string", "format": "time"},
}
# The attributes of pydantic's Field and of annotated_types.
_KEYWORDS = {
    "description": "description",
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "pattern": "pattern",
    "min_length": "minLength",
    "max_length": "maxLength",
}


def scalar_schema(hint: Hint) -> Optional[dict]:
    return next((dict(schema) for base, schema in _SCALARS.items() if is_a(hint, base)), None)


def choices_of(hint: Hint) -> Optional[list]:
    if hint.kind is Literal:
        return list(hint.arguments)
    return list(hint.kind) if is_a(hint, enum.Enum) else None


class Schemas:
    """Builds one tool's schema."""

    def __init__(self) -> None:
        self._shared: dict = {}
        self._open: list = []

    def root(self, fields: dict[str, Field], descriptions: dict[str, str]) -> dict:
        schema = self._object(fields)
        for name, each in schema["properties"].items():
            if descriptions.get(name):
                each.setdefault("description", descriptions[name])
        return {**schema, "$defs": self._shared} if self._shared else schema

    def _object(self, fields: dict[str, Field]) -> dict:
        properties = {name: self._of(each.hint) | _default(each.default) for name, each in fields.items()}
        required = [name for name, each in fields.items() if each.is_required]
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})

    def _of(self, hint: Hint) -> dict:
        schema = self._bare(hint)
        for note in hint.notes:
            schema.update(_noted(note, is_array=schema.get("type") == "array"))
        return schema

    def _bare(self, hint: Hint) -> dict:
        if hint.kind is Union:
            options = [self._of(each) for each in hint.arguments]
            return {"anyOf": options} if all(options) else {}
        if (choices := choices_of(hint)) is not None:
            return _enumeration(jsonable(choices))
        if scalar := scalar_schema(hint):
            return scalar
        if is_model(hint):
            schema = hint.kind.model_json_schema()
            self._shared.update(schema.pop("$defs", {}))  # Its references start at the root.
            return schema
        if (fields := fields_of(hint)) is not None:
            return self._record(hint.kind, fields)
        if is_a(hint, collections.abc.Mapping):
            values = self._of(argument(hint, 1))
            return {"type": "object"} | ({"additionalProperties": values} if values else {})
        if is_fixed_tuple(hint):
            items = [self._of(each) for each in hint.arguments]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}
        if is_collection(hint):
            items = self._of(argument(hint, 0))
            return {"type": "array"} | ({"items": items} if items else {})
        return {}

    def _record(self, kind: type, fields: dict[str, Field]) -> dict:
        if kind in self._open:  # It contains itself.
            return {"type": "object"}
        self._open.append(kind)
        schema = self._object(fields)
        self._open.pop()
        return schema


def _enumeration(values: list) -> dict:
    kinds = {type(value) for value in values}
    return {**(_SCALARS.get(kinds.pop(), {}) if len(kinds) == 1 else {}), "enum": values}


def _default(value: Any) -> dict:
    """A sentinel, such as `object()`, would mean nothing to the model."""
    is_data = isinstance(value, (*_SCALARS, enum.Enum, list, tuple, dict))
    return {"default": jsonable(value)} if value is not NO_DEFAULT and is_data else {}


def _noted(note: Any, *, is_array: bool) -> dict:
    if isinstance(note, str):
        return {"description": note}
    return {
        keyword.replace("Length", "Items") if is_array else keyword: value
        for part in (note, *getattr(note, "metadata", ()))
        for attribute, keyword in _KEYWORDS.items()
        if isinstance(value := getattr(part, attribute, None), (str, int, float))
    }
