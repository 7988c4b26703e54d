"""Rules for any value: it is JSON, and an object has only known fields of the right types."""

import math
from collections.abc import Mapping
from typing import Any

from desktop_chat.conversation.jsontext import MAX_NESTING, to_wire, well_formed
from desktop_chat.conversation.rules import faults
from desktop_chat.conversation.rules.report import Report
from desktop_chat.conversation.rules.spelling import Json

# Arguments that are nested as deeply as we allow stand a few levels down in their request.
_DEEPEST = MAX_NESTING + 20
_TYPE_NAMES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else to_wire(value).decode()


def sendable(value: Any, report: Report, path: tuple[object, ...] = ()) -> Any:
    """A copy that is shallow enough for the other rules to walk."""
    if isinstance(value, str):
        cleaned = well_formed(value)
        if cleaned == value:
            return value
        reason = "it holds half of a surrogate pair"
    elif isinstance(value, dict | list) and len(path) > _DEEPEST:
        cleaned, reason = "(nested too deeply)", "it is nested too deeply"
    elif isinstance(value, dict):
        names = (sendable(str(name), report, path) for name in value)
        return {n: sendable(item, report, (*path, n)) for n, item in zip(names, value.values(), strict=True)}
    elif isinstance(value, list):
        return [sendable(item, report, (*path, index)) for index, item in enumerate(value)]
    elif isinstance(value, float) and not math.isfinite(value):
        cleaned, reason = str(value), f"it is {value}"
    else:
        return value
    report.add(".".join(map(str, path)), faults.NOT_JSON, reason)
    return cleaned


def has_type(value: object, expected: type, path: str, report: Report) -> bool:
    if expected is object or type(value) is expected or (expected is float and type(value) is int):
        return True
    report.add(path, faults.WRONG_TYPE, _TYPE_NAMES[expected])
    return False


def known_fields(fields: Json, known: Mapping[str, type], path: str, report: Report) -> Json:
    if report.is_ours:
        return fields
    kept = {}
    for name, value in fields.items():
        if name not in known or (value is None and known[name] is not object):
            report.add(f"{path}.{name}", faults.UNKNOWN_FIELD)
        elif has_type(value, known[name], f"{path}.{name}", report):
            kept[name] = value
    return kept
