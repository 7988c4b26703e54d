"""JSON in and out, safe for the lone surrogates that models and tools sometimes produce."""

import json
from typing import Any

import msgspec

MAX_NESTING = 100


def _encode(value: object, on_surrogate: str) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=msgspec.structs.asdict)
        return text.encode("utf-8", on_surrogate)


def to_wire(value: object) -> bytes:
    """JSON that an API accepts: a lone surrogate becomes a question mark."""
    return _encode(value, "replace")


def to_storage(value: object) -> bytes:
    """JSON that reads back equal: a lone surrogate becomes its escape."""
    return _encode(value, "backslashreplace")


def pretty(value: object) -> str:
    return msgspec.json.format(to_wire(value), indent=2).decode()


def well_formed(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def parse(text: str) -> Any:
    """Strict JSON, shallow enough for any code to walk. Raises ValueError with the reason."""
    too_deep = ValueError(f"JSON is nested more than {MAX_NESTING} levels deep")
    try:
        value = msgspec.json.decode(text)
    except RecursionError as error:
        raise too_deep from error
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return value
    raise too_deep
