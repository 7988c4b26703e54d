"""Gets a file's bytes, and tells an archive, a zip or an API error from a log."""

import json
import re
import sys
from contextlib import nullcontext
from pathlib import Path

from desktop_chat.conversation.rules import Explanation, explain_error
from desktop_chat.formats.reading import MAX_BYTES, UnreadableLog

STANDARD_INPUT = Path("-")
LONGEST_ERROR = 200_000
MAX_ARCHIVE_BYTES = 1024 << 20
ARCHIVE_NAME = "desktop-chat-archive"

_ARCHIVE_MARK = re.compile(rf'(?<!\\)"format"\s*:\s*"{ARCHIVE_NAME}"')
_PEEK = 4096


def read_input(path: Path) -> tuple[bytes, str]:
    """The bytes, and the name to call them by."""
    name = "Pasted text" if path == STANDARD_INPUT else path.name
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
            start = file.read(_PEEK)
            limit = MAX_ARCHIVE_BYTES if is_archive(start) else MAX_BYTES
            is_too_large = path != STANDARD_INPUT and path.stat().st_size > limit
            data = start if is_too_large else start + file.read(limit)
        if is_too_large or len(data) > limit:
            raise UnreadableLog(f"{name} is larger than the limit of {limit >> 20:,} MB.")
        return data, name
    except OSError as error:
        raise _unreadable(path, error) from error


def is_archive(data: bytes) -> bool:
    """Looks only at the start. Dropping zero bytes lets the mark show in UTF-16 too."""
    return bool(_ARCHIVE_MARK.search(data[:_PEEK].replace(b"\0", b"").decode("latin-1")))


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_zip_file(path: Path) -> bool:
    """Never for a pipe, which can be read only once."""
    try:
        if path == STANDARD_INPUT or not path.is_file():
            return False
        with path.open("rb") as file:
            return is_zip(file.read(_PEEK))
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: OSError) -> UnreadableLog:
    return UnreadableLog(f"Could not read {path}: {error.strerror}.")


def explanation_in(data: bytes) -> Explanation | None:
    """For text that is no log, but a 400 or a traceback."""
    return (
        explain_error(data.decode(json.detect_encoding(data), "replace"))
        if len(data) < LONGEST_ERROR
        else None
    )
