"""Keeps what only Converse has, so that translating back gives the original exactly.

An item with no counterpart is wrapped whole. Any other carries the edits that its translation back needs.
"""

from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]

EXTRAS = "converse"
"""The type of a wrapped item, and the key of an item's edits."""


class NoCounterpartError(ValueError):
    """The other API has no way to say this."""


def wrapped(item: Json) -> Json:
    return {"type": EXTRAS, "block": item}


def read_losslessly(original: Json, read: Callable[[Json], Json], write: Callable[[Json], Json]) -> Json:
    try:
        ours = read(original)
        return with_extras(ours, write(ours), original)
    except LookupError, TypeError, ValueError, AttributeError:
        # A malformed item is kept as it is too, for a check to point at.
        return wrapped(original)


def write_losslessly(ours: Json, write: Callable[[Json], Json]) -> Json:
    if ours.get("type") == EXTRAS:
        return dict(ours["block"])
    written = write(ours)
    for edit in ours.get(EXTRAS, ()):
        written = _edited(written, edit["path"], edit)
    return written


def with_extras(ours: Json, written: Json, original: Json) -> Json:
    edits = list(_edits(written, original, []))
    return {**ours, EXTRAS: edits} if edits else ours


def present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _edits(written: Json, original: Json, path: list[str]) -> Iterator[Json]:
    """An edit with no value removes its field."""
    yield from ({"path": [*path, name]} for name in written if name not in original)
    for name, value in original.items():
        if isinstance(value, dict) and isinstance(written.get(name), dict):
            yield from _edits(written[name], value, [*path, name])
        elif name not in written or written[name] != value:
            yield {"path": [*path, name], "value": value}


def _edited(item: Json, path: list[str], edit: Json) -> Json:
    name, *rest = path
    if rest:
        return {**item, name: _edited(item.get(name, {}), rest, edit)}
    if "value" in edit:
        return {**item, name: edit["value"]}
    return {other: value for other, value in item.items() if other != name}
