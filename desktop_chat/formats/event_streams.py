"""Splits a recorded response into its events, for reading."""

import re
from typing import Any

lazy from botocore.eventstream import EventStreamBuffer, ParserError

from desktop_chat.conversation.jsontext import json_or_text


def events_in(raw: bytes, content_type: str) -> list[dict[str, Any]] | None:
    """None if the response is no stream. A frame that was cut off comes last, as what is left of it."""
    if "amazon.eventstream" in content_type:
        return _frames(raw)
    if not re.match(rb"\s*(event|data|):", raw):
        return None
    events = []
    for record in re.split(r"\r?\n\r?\n", raw.decode(errors="replace")):
        fields = [line.partition(":") for line in re.split(r"\r?\n", record) if line]
        name = next((value.strip() for field, _, value in fields if field == "event"), "")
        data = "\n".join(value.removeprefix(" ") for field, _, value in fields if field == "data")
        events += [{"event": name, "data": json_or_text(data)}] * bool(name or data)
    return events


def _frames(raw: bytes) -> list[dict[str, Any]]:
    events: list[dict[str, Any]] = []
    start = 0
    while start < len(raw):
        # One frame at a time: the buffer copies all that remains after each.
        end = start + max(16, int.from_bytes(raw[start : start + 4]))
        buffer = EventStreamBuffer()
        buffer.add_data(raw[start:end])
        try:
            frame = buffer.next()
        except StopIteration, ParserError:
            return [*events, {"event": "(incomplete frame)", "data": repr(raw[start:])}]
        name = frame.headers.get(":event-type") or frame.headers.get(":exception-type")
        events.append({"event": name, "data": json_or_text(frame.payload.decode(errors="replace"))})
        start = end
    return events
