"""Looks at a Python file without running any of it."""

import ast
import sys
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path

from desktop_chat.tools.python.definitions import Step, definition_steps
from desktop_chat.tools.python.main_program import find_main_program
from desktop_chat.tools.python.names import Function


class ToolFileError(Exception):
    """The file cannot be loaded. The message is for the user."""


@dataclass(frozen=True)
class Survey:
    main_program: list[tuple[int, str]]
    """The first line's number and the whole text of each statement that makes it a script."""
    functions: list[str]
    """The public ones at its top level."""
    text: str = field(default="", repr=False)
    definitions: list[Step] = field(default_factory=list, repr=False)
    """What to run of a script to get its functions without its main program."""


def survey(path: Path) -> Survey:
    return survey_content(path, read_content(path))


def read_content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ToolFileError(f"{path} cannot be read: {error.strerror}.") from error


def survey_content(path: Path, content: bytes) -> Survey:
    try:
        # Unlike parsing, compiling also finds such errors as a `return` outside a function.
        compile(content, path.name, "exec", dont_inherit=True)
        text = decode_source(content)
        return _survey_text(text)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise ToolFileError(_unreadable(path, content, error)) from error


def _survey_text(text: str) -> Survey:
    module = ast.parse(text)
    main_program = find_main_program(module)
    lines = text.split("\n")
    functions = dict.fromkeys(each.name for each in module.body if isinstance(each, Function))
    return Survey(
        [(each.lineno, "\n".join(lines[each.lineno - 1 : each.end_lineno])) for each in main_program],
        [name for name in functions if not name.startswith("_")],
        text,
        definition_steps(module, main_program) if main_program else [],
    )


def _unreadable(path: Path, content: bytes, error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        line = content.count(b"\n", 0, error.start) + 1
    else:
        line = getattr(error, "lineno", None) or 1
    cause = str(getattr(error, "msg", error))
    is_encoding = any(word in cause for word in ("codec", "encoding", "null bytes"))
    advice = "save it as UTF-8" if is_encoding else "read as Python {}.{}".format(*sys.version_info)
    return f"{path.name}, line {line}: {cause} ({advice})"
