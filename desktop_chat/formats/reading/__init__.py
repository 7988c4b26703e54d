"""Reads the logs that people bring. Nothing in them is run, and a broken history stays broken."""

from desktop_chat.formats.reading.errors import UnreadableLog
from desktop_chat.formats.reading.files import MAX_BYTES, read_logs

__all__ = ["MAX_BYTES", "UnreadableLog", "read_logs"]
