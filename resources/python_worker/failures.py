"""Puts an exception's traceback in the log, and says in a line what went wrong."""

import os
import sys
import traceback
from pathlib import Path

_OUR_FOLDER = str(Path(__file__).parent)


def log(text: str) -> None:
    # Not through sys.stderr, which the user's code may have replaced or closed.
    os.write(2, text.encode("utf-8", "backslashreplace"))


def report(error: BaseException) -> str:
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith(_OUR_FOLDER)]
    log("".join(trace.format()))
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, ModuleNotFoundError) and error.name:
        if getattr(sys, "frozen", False):
            return f"{message}. The built-in Python takes no packages, so choose your project's interpreter."
        remedy = f"Install the package that provides {error.name} for {sys.executable}"
        return f"{message}. {remedy}, or choose your project's interpreter."
    if isinstance(error, EOFError) and "reading a line" in message:
        return f"{message}. There is no terminal here for input() to read from."
    return message


def report_at_load(error: BaseException, path: str) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    place = f", line {line}" if line else ""
    return f"{Path(path).name}{place}: {report(error)}"
