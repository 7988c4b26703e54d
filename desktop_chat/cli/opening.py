"""Opens the workspace for one command."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from desktop_chat.cli.failures import explained
from desktop_chat.config.paths import home_folder
from desktop_chat.workspace.logs import start_logging
from desktop_chat.workspace.workspace import Workspace


@contextmanager
def opened_workspace() -> Iterator[tuple[asyncio.Runner, Workspace]]:
    with explained():
        folder = home_folder()
        start_logging(folder)
        with asyncio.Runner() as runner:
            workspace = Workspace(folder)
            try:
                yield runner, workspace
            finally:
                runner.run(workspace.close())
