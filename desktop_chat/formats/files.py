"""Gets a file's bytes, and tells an archive or an API error from a log."""

import json
import re
import sys
from pathlib import Path

from desktop_chat.conversation.rules import Explanation, explain_error
from desktop_chat.formats.reading import MAX_BYTES, UnreadableLog

STANDARD_INPUT = Path("-")
LONGEST_ERROR = 200_000
ARCHIVE_NAME = "desktop-chat-archive"

_ARCHIVE_MARK = re.compile(rf'(?<!\\)"format"\s*:\s*"{ARCHIVE_NAME}"')
_PEEK = 4096


def read_input(path: Path) -> tuple[bytes, str]:
    """The bytes, and the name to call them by."""
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read(MAX_BYTES + 1), "Pasted text"
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UnreadableLog(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1), path.name
    except OSError as error:
        raise UnreadableLog(f"Could not read {path}: {error.strerror}.") from error


def is_archive(data: bytes) -> bool:
    """Looks only at the start. Dropping zero bytes lets the mark show in UTF-16 too."""
    return bool(_ARCHIVE_MARK.search(data[:_PEEK].replace(b"\0", b"").decode("latin-1")))


def explanation_in(data: bytes) -> Explanation | None:
    """For text that is no log, but a 400 or a traceback."""
    return (
        explain_error(data.decode(json.detect_encoding(data), "replace"))
        if len(data) < LONGEST_ERROR
        else None
    )
