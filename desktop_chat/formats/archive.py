"""Our own archive: one JSON file, with a record on each line."""

import json
from typing import Any

import msgspec

from desktop_chat.conversation.archive import Archive
from desktop_chat.conversation.jsontext import to_storage
from desktop_chat.formats.archive_checks import check
from desktop_chat.formats.files import ARCHIVE_NAME

VERSION = 1


def export(archive: Archive) -> str:
    fields = {"format": ARCHIVE_NAME, "version": VERSION, **msgspec.structs.asdict(archive)}
    return "{\n" + ",\n".join(f'"{name}": {_written(value)}' for name, value in fields.items()) + "\n}\n"


def _written(value: object) -> str:
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(to_storage(item).decode() for item in value) + "\n]"
    return to_storage(value).decode()


def read(data: bytes) -> Archive:
    """Raises ValueError with the cause, for anything that the application could not show."""
    try:
        # A hook in Python lets other threads run while a large file is parsed.
        fields = json.loads(data, object_hook=lambda value: value, parse_constant=_refuse_constant)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    if not isinstance(fields, dict) or fields.get("format") != ARCHIVE_NAME:
        raise ValueError("it is not a Desktop Chat archive")
    if fields.get("version") != VERSION:
        raise ValueError(f"its version is not {VERSION}; a newer Desktop Chat may be able to open it")
    archive = msgspec.convert(fields, Archive, str_keys=True)
    check(archive)
    return archive


def _refuse_constant(name: str) -> Any:
    raise ValueError(f"{name} is not JSON")
