"""From JSON arguments to the types that the hints name."""

import collections.abc
import datetime
from typing import Any, Union

from .hints import Hint, argument, fields_of, is_a, is_collection, is_fixed_tuple, is_model
from .results import jsonable
from .schemas import choices_of, scalar_schema

_JSON_TYPES = {
    "null": type(None),
    "boolean": bool,
    "integer": (int, float),
    "number": (int, float),
    "string": str,
}


class _MismatchError(ValueError):
    """The value has another shape than the hint."""


def convert(hint: Hint, value: Any) -> Any:
    """A value of another shape is left alone: the file's own definition may allow it."""
    try:
        return _convert(hint, value)
    except _MismatchError:
        return value


def _convert(hint: Hint, value: Any) -> Any:
    if hint.kind is Union:
        return _union(hint, value)
    if (choices := choices_of(hint)) is not None:
        matching = [each for each in choices if jsonable(each) == value]
        _expect(bool(matching))
        return matching[0]
    if schema := scalar_schema(hint):
        _expect(isinstance(value, _JSON_TYPES[schema["type"]]))
        return _scalar(hint, value)
    if is_model(hint):
        _expect(value is not None)
        return hint.kind.model_validate(value)
    if (fields := fields_of(hint)) is not None:
        _expect(isinstance(value, dict) and all(name in value for name in fields if fields[name].is_required))
        return hint.kind(
            **{
                name: _convert(fields[name].hint, each) if name in fields else each
                for name, each in value.items()
            }
        )
    if is_a(hint, collections.abc.Mapping):
        _expect(isinstance(value, dict))
        keys, values = argument(hint, 0), argument(hint, 1)
        return {
            int(k) if keys.kind is int else convert(keys, k): _convert(values, v) for k, v in value.items()
        }
    if is_collection(hint):
        return _collection(hint, value)
    return value


def _union(hint: Hint, value: Any) -> Any:
    if any(option.kind is type(value) for option in hint.arguments if scalar_schema(option)):
        return value
    errors = []
    for option in hint.arguments:
        try:
            return _convert(option, value)
        except (ValueError, TypeError) as error:
            errors.append(error)
    raise next((error for error in errors if not isinstance(error, _MismatchError)), errors[0])


def _scalar(hint: Hint, value: Any) -> Any:
    if type(value) is hint.kind:
        return value
    _expect(not isinstance(value, bool))
    if is_a(hint, int):
        _expect(value == int(value))
        return hint.kind(value)
    if is_a(hint, (datetime.date, datetime.time)):
        return hint.kind.fromisoformat(value.replace("Z", "+00:00"))  # Z is understood only from 3.11.
    # Through its text, so that Decimal gets 0.1 and not the nearest float.
    return value.encode() if is_a(hint, bytes) else hint.kind(str(value))


def _collection(hint: Hint, value: Any) -> Any:
    _expect(isinstance(value, list))
    hints = hint.arguments if is_fixed_tuple(hint) else [argument(hint, 0)] * len(value)
    _expect(len(hints) == len(value))
    items = list(map(_convert, hints, value))
    if hint.kind in (tuple, frozenset, collections.deque):
        return hint.kind(items)
    return set(items) if is_a(hint, collections.abc.Set) else items


def _expect(fits: bool) -> None:
    if not fits:
        raise _MismatchError
