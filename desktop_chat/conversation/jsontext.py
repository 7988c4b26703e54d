"""JSON in and out, safe for the lone surrogates that models and tools sometimes produce."""

import gc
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
    if is_too_deep(value):
        raise too_deep
    return value


def json_or_text(text: str) -> Any:
    try:
        value = json.loads(text)
    except ValueError, RecursionError:
        return text
    # Arguments at their limit still sit inside a body.
    return text if is_too_deep(value, 2 * MAX_NESTING) else value


def is_too_deep(value: object, limit: int = MAX_NESTING) -> bool:
    """Parsers accept tens of thousands of levels, and indenting those takes quadratic time."""
    level = [value]
    for _ in range(limit + 1):
        # The items of every list and dict in the level, many times faster than a loop finds them.
        level = gc.get_referents(*level)
        if not level:
            return False
    return True
