"""From a file's bytes to the reader for its kind."""

import codecs
import io
import json
import re
from typing import Any
lazy import gzip
lazy import zlib

from desktop_chat.collector import collector_paused
from desktop_chat.conversation.logs import Log
from desktop_chat.formats.event_streams import events_in
from desktop_chat.formats.reading import bodies, claude_code, invocations, streams
from desktop_chat.formats.reading.errors import Fault, UnreadableLog
from desktop_chat.formats.reading.values import values_in

MAX_BYTES = 256 * 1024 * 1024
_TOO_LARGE = f"larger than the limit of {MAX_BYTES >> 20} MB"


def read_logs(data: bytes, name: str) -> list[Log]:
    """The file's conversations: at least one. The name is only for UnreadableLog's message."""
    notes: list[str] = []
    try:
        # Parsed values have no cycles, and searching them for some nearly doubles the time.
        with collector_paused():
            logs = _logs_in(_unpacked(data, notes), notes)
    except Fault as fault:
        raise UnreadableLog(f"Cannot read {name}: {fault}.") from fault
    for log in logs:
        log.notes += notes
    return logs


def _unpacked(data: bytes, notes: list[str]) -> bytes:
    if len(data) > MAX_BYTES:
        raise Fault(f"it is {_TOO_LARGE}")
    if not data.startswith(b"\x1f\x8b"):
        return data
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while piece := file.read1(1 << 20):
                unpacked.write(piece)
                if unpacked.tell() > MAX_BYTES:
                    raise Fault(f"unpacked, it is {_TOO_LARGE}")
    except EOFError:
        notes.append("The gzip file is cut off. What came before the cut was read.")
    except (OSError, zlib.error) as error:
        raise Fault(f"its gzip data is damaged: {error} (unpacked byte {unpacked.tell()})") from error
    return unpacked.getvalue()


def _logs_in(data: bytes, notes: list[str]) -> list[Log]:
    if data.startswith(b"\0") and b":event-type" in data[:200]:
        return [bodies.response_log(streams.response_in_frames(data, notes))]
    text = _decoded(data)
    if re.match(r"\s*+(event|data|):", text):
        events = events_in(text.lstrip().encode(), "text/event-stream") or []
        return [bodies.response_log(streams.response_in([event["data"] for event in events], notes))]
    return _logs_of(values_in(text, notes), notes)


def _decoded(data: bytes) -> str:
    try:
        # Incremental, because a log can be cut off in the middle of a character.
        return codecs.getincrementaldecoder(json.detect_encoding(data))().decode(data)
    except UnicodeDecodeError as error:
        raise Fault(f"it is not {error.encoding.upper()} text (byte {error.start})") from error


def _logs_of(values: list[Any], notes: list[str]) -> list[Log]:
    # A log's lines are sometimes gathered into one array.
    items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if any(map(invocations.is_record, items)):
        return invocations.read(items, notes)
    if any(map(claude_code.is_message_line, items)):
        return claude_code.read(items, notes)
    if any(map(streams.is_start, items)):
        return [bodies.response_log(streams.response_in(items, notes))]
    if any(bodies.is_message(item) and not bodies.is_response(item) for item in items):
        return bodies.read([items])
    return bodies.read(items if any(map(bodies.is_body, items)) else values)
