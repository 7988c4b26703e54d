"""The values in a text: JSON documents, one after another, or what Python printed."""

import json
import re
from typing import Any

from desktop_chat.conversation.jsontext import is_too_deep
from desktop_chat.formats.reading.errors import TOO_DEEP, Fault, TextFault
lazy from desktop_chat.formats.reading.printed import printed_values

_NOT_SPACE = re.compile(r"\S")


def values_in(text: str, notes: list[str]) -> list[Any]:
    if not _NOT_SPACE.search(text):
        raise Fault("it is empty")
    try:
        return _json_values(text, notes)
    except _NotJson as as_json:
        try:
            return printed_values(text, notes)
        except TextFault as as_python:
            # The reading that got further is the one that was meant.
            raise max(as_python, as_json, key=lambda fault: fault.offset) from None


class _NotJson(TextFault):
    """Not even the first value is JSON, so the text may be Python."""


def _json_values(text: str, notes: list[str]) -> list[Any]:
    # Unlike msgspec, the standard decoder keeps lone surrogates, which real transcripts hold.
    decode = json.JSONDecoder().raw_decode
    values: list[Any] = []
    end = 0
    while found := _NOT_SPACE.search(text, end):
        start = found.start()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            if values and _is_last_line(text, start):
                notes.append("The last line is cut off or is not JSON, and was skipped.")
                break
            cause = f"it is not valid JSON: {error.msg.removesuffix(' at').lower()}"
            raise (TextFault if values else _NotJson)(cause, text, error.pos) from error
        except RecursionError as error:
            raise TextFault(TOO_DEEP, text, start) from error
        except ValueError as error:
            raise TextFault("a number has too many digits", text, start) from error
        if is_too_deep(value):
            raise TextFault(TOO_DEEP, text, start)
        values.append(value)
    return values


def _is_last_line(text: str, start: int) -> bool:
    end = text.find("\n", start)
    return end < 0 or not _NOT_SPACE.search(text, end)
