"""Finds a server's program as the user's terminal would. All of this blocks."""

import functools
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from desktop_chat.tools.environment import child_environment
from desktop_chat.tools.mcp.config import ServerConfig
from desktop_chat.tools.mcp.errors import ServerError

logger = logging.getLogger(__name__)

SHELL_SECONDS = 5
_MARK = "DESKTOP_CHAT_PATH"
_one_look_up = threading.Lock()


class Program(NamedTuple):
    words: list[str]
    env: dict[str, str]
    cwd: str | None


def locate(config: ServerConfig) -> Program:
    """Takes a configuration whose references are filled in."""
    given = {name.upper() if sys.platform == "win32" else name: value for name, value in config.env.items()}
    env = child_environment() | {"PATH": _search_path()} | given
    folder = Path(config.cwd).expanduser().absolute()
    if not folder.is_dir():
        raise ServerError(f"The server's working folder {folder} does not exist.")
    is_path = Path(config.command).name != config.command
    wanted = str(folder / Path(config.command).expanduser()) if is_path else config.command
    found = shutil.which(wanted, path=env["PATH"])
    if not found:
        hint = " Give its arguments separately." if " " in config.command else ""
        if is_path:
            raise ServerError(f"There is no program that can be run at {wanted}.{hint}")
        places = env["PATH"].replace(os.pathsep, ", ")
        raise ServerError(f"The command {wanted} was not found.{hint} Looked in: {places}")
    return Program([found, *config.args], env, str(folder) if config.cwd else None)


def _search_path() -> str:
    """What only the app's PATH has comes first, such as the virtual environment that it was started in."""
    with _one_look_up:
        login = login_shell_path()
    own = [folder for folder in os.get_exec_path() if folder not in login]
    return os.pathsep.join(dict.fromkeys(filter(None, [*own, *login])))


@functools.cache
def login_shell_path() -> list[str]:
    """An app started from an icon lacks what the shell's start-up files add to PATH."""
    shell = os.environ.get("SHELL")
    if not shell or sys.platform == "win32":
        return []
    # A file, because a daemon that the start-up files launch would hold a pipe open.
    with tempfile.TemporaryFile("w+", errors="surrogateescape") as output:
        try:
            subprocess.run(
                [shell, "-i", "-l", "-c", f"echo {_MARK}; printenv PATH"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                env=child_environment(),
                start_new_session=True,
                timeout=SHELL_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            logger.warning("The login shell did not give its PATH: %s", error)
        output.seek(0)
        match = re.search(rf"{_MARK}\n(.+)", output.read())
    return match[1].split(os.pathsep) if match else []
