"""Decodes JSON that holds very long strings, in calls that each hold the GIL only briefly."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

PIECE_BYTES = 1_000_000
DEEPEST = 5
"""Each level scans its bytes again, and a result's text is no deeper than this."""

# Never inside an escape or a character of several bytes.
_SAFE_CUT = re.compile(rb"[ ,.]")


def decode_in_pieces(data: memoryview, depth: int = 0) -> Any:
    """Of JSON with no white space around its values."""

    def inner(value: msgspec.Raw) -> Any:
        return decode_in_pieces(memoryview(value), depth + 1)

    match bytes(data[:1]) if len(data) > PIECE_BYTES and depth <= DEEPEST else b"":
        case b"{":
            members = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
            return {name: inner(value) for name, value in members.items()}
        case b"[":
            return list(map(inner, msgspec.json.decode(data, type=list[msgspec.Raw])))
        case b'"':
            return "".join([msgspec.json.decode(b'"%b"' % bytes(piece)) for piece in _pieces(data[1:-1])])
    return msgspec.json.decode(data)


def _pieces(text: memoryview) -> Iterator[memoryview]:
    while cut := _SAFE_CUT.search(text, PIECE_BYTES):
        yield text[: cut.start()]
        text = text[cut.start() :]
    yield text
