"""Opens the workspace for one command, and turns expected failures into exit codes."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from desktop_chat.cli.terminal import BadInput, plain
from desktop_chat.config.paths import home_folder
from desktop_chat.workspace.errors import EXPECTED_ERRORS
from desktop_chat.workspace.logs import start_logging
from desktop_chat.workspace.workspace import Workspace


@contextmanager
def opened_workspace() -> Iterator[tuple[asyncio.Runner, Workspace]]:
    try:
        folder = home_folder()
        start_logging(folder)
        with asyncio.Runner() as runner:
            workspace = Workspace(folder)
            try:
                yield runner, workspace
            finally:
                runner.run(workspace.close())
    except BrokenPipeError:
        raise  # click ends quietly on this one.
    except (*EXPECTED_ERRORS, OSError) as error:
        raise BadInput(plain(str(error))) from error
