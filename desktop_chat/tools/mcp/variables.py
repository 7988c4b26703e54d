"""The ${...} references that configuration files hold."""

import os
import re
from pathlib import Path

REFERENCE = re.compile(r"\$\{(?:(?P<kind>\w+):(?!-))?(?P<name>[^{}:]+)(?::-(?P<default>[^{}]*))?\}")
_EDITOR_NAMES = ("userHome", "pathSeparator", "/", "workspaceFolder", "workspaceFolderBasename")


class VariableError(Exception):
    """A reference that has no value, in words for the user."""


def names_in(text: str) -> list[str]:
    return [match["name"] for match in REFERENCE.finditer(text) if _reads_environment(match)]


def expand(text: str) -> str:
    return REFERENCE.sub(_value, text)


def _reads_environment(match: re.Match[str]) -> bool:
    return match["kind"] == "env" or (match["kind"] is None and match["name"] not in _EDITOR_NAMES)


def _value(match: re.Match[str]) -> str:
    name = match["name"]
    if _reads_environment(match):
        value = os.environ.get(name)
        if not value and match["default"] is not None:
            return match["default"]
        if value is None:
            raise VariableError(
                f"The environment variable {name} is not set. "
                f"Set it and restart the app, or replace {match[0]} with its value."
            )
        return value
    known = {"${userHome}": str(Path.home()), "${pathSeparator}": os.sep, "${/}": os.sep}
    if match[0] not in known:
        raise VariableError(f"Only an editor can fill in {match[0]}. Replace it with its value.")
    return known[match[0]]
