"""Finds the executable behind the user's choice of interpreter."""

import shutil
import sys
from pathlib import Path

from desktop_chat.tools.python.survey import ToolFileError

_IN_A_FOLDER = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
_CONSOLE_TWINS = {"pythonw.exe": "python.exe", "desktop-chat-window.exe": "desktop-chat.exe"}


def find_interpreter(choice: str) -> str:
    """Links are not followed: a virtual environment's python is a link to one without its packages."""
    # The frozen app can stand in for one.
    if not choice:
        return _with_console(Path(sys.executable))
    path = Path(choice).expanduser()
    candidates = [str(path), *(str(path / name) for name in _IN_A_FOLDER)]
    for candidate in candidates:
        if found := shutil.which(candidate):
            return _with_console(Path(found).absolute())
    raise ToolFileError(
        f"No Python was found at {choice}. Choose a python executable or a virtual environment's folder."
    )


def _with_console(program: Path) -> str:
    """On Windows, what a tool starts shares its hidden console. With none to share, each would show one."""
    return str(program.with_name(_CONSOLE_TWINS.get(program.name.lower(), program.name)))
