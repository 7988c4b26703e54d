"""Turns expected failures into a sentence and an exit code."""

from collections.abc import Iterator
from contextlib import contextmanager

from desktop_chat.cli.terminal import BadInput, plain


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly on this one.
    except Exception as error:
        # Only now, as a command that succeeds may need none of the modules that these come from.
        from desktop_chat.workspace.errors import EXPECTED_ERRORS

        if isinstance(error, (*EXPECTED_ERRORS, OSError)):
            raise BadInput(plain(str(error))) from error
        raise
