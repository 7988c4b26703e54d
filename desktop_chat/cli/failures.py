"""Turns expected failures into a sentence and an exit code."""

from collections.abc import Iterator
from contextlib import contextmanager

from desktop_chat.cli.terminal import BadInput, plain
lazy from desktop_chat.workspace.errors import EXPECTED_ERRORS


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly on this one.
    except (*EXPECTED_ERRORS, OSError) as error:
        raise BadInput(plain(str(error))) from error
