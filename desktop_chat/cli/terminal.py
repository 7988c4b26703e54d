"""Writes text from models and tools to a terminal, where it must stay text."""

import re
import sys
from typing import TextIO

import click

lazy from desktop_chat.conversation.jsontext import pretty

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class BadInput(click.ClickException):
    exit_code = 2


def plain(text: str) -> str:
    """Control characters become visible escapes, so they cannot move the cursor or set the clipboard."""
    return _CONTROLS.sub(lambda match: "" if match[0] == "\r" else ascii(match[0])[1:-1], text)


def safe_json(text: str) -> str:
    """JSON leaves the upper control characters bare; their escapes mean the same."""
    return re.sub(r"[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text)


def print_json(value: object) -> None:
    print(safe_json(pretty(value)))


def write(stream: TextIO, text: str) -> None:
    stream.write(plain(text))
    stream.flush()


def say(text: str) -> None:
    """A line for the user that is not the answer."""
    write(sys.stderr, text + "\n")
