"""Gets a file's bytes, and tells an API error from a log."""

import json
import sys
from pathlib import Path

from desktop_chat.conversation.rules import Explanation, explain_error
from desktop_chat.formats.reading import MAX_BYTES, UnreadableLog

STANDARD_INPUT = Path("-")
LONGEST_ERROR = 200_000


def read_input(path: Path) -> tuple[bytes, str]:
    """The bytes, and the name to call them by."""
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read(MAX_BYTES + 1), "Pasted text"
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UnreadableLog(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1), path.name
    except OSError as error:
        raise UnreadableLog(f"Could not read {path}: {error.strerror}.") from error


def explanation_in(data: bytes) -> Explanation | None:
    """For text that is no log, but a 400 or a traceback."""
    return (
        explain_error(data.decode(json.detect_encoding(data), "replace"))
        if len(data) < LONGEST_ERROR
        else None
    )
