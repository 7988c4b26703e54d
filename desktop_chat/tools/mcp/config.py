"""Servers as the configuration files of Claude Desktop, Cursor, Claude Code and VS Code give them."""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import platformdirs

from desktop_chat.tools.mcp.masking import masked, secrets_in
from desktop_chat.tools.mcp.variables import names_in

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/|```\w*|[\xa0\u200b]", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*(?:[]}}]|\Z))")
_Scalar = str | int | float | bool


class McpConfigError(Exception):
    """A configuration that cannot be read, in words for the user."""


class ServerConfig(msgspec.Struct, frozen=True):
    """Has a command or a URL. Its ${...} references are filled in at each start."""

    name: str
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}


class _Entry(msgspec.Struct):
    command: str = ""
    args: list[_Scalar] = []
    env: dict[str, _Scalar | None] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, _Scalar | None] = {}
    disabled: bool = False


def parse_config(data: bytes) -> list[ServerConfig]:
    """The servers that are not disabled. Each has a name of its own."""
    entries = list(_entries(_document(data)))
    if not entries:
        raise McpConfigError('No MCP server is defined here. Expected "mcpServers" or "servers" to hold one.')
    servers: dict[str, ServerConfig] = {}
    for name, entry, project in entries:
        server = _server(name, entry, project)
        if server and name in servers:
            server = msgspec.structs.replace(server, name=f"{name} ({project or len(servers) + 1})")
        if server:
            servers[server.name] = server
    return list(servers.values())


def variables_read(config: ServerConfig) -> list[str]:
    texts = [config.command, *config.args, *config.env.values(), config.cwd, config.url]
    return list(dict.fromkeys(name for text in [*texts, *config.headers.values()] for name in names_in(text)))


def describe(config: ServerConfig) -> str:
    if config.url:
        return masked(config.url, secrets_in(config.url))
    # The word before may be the flag that marks this one as a secret.
    pairs = pairwise([config.command, *config.args])
    shown = [config.command, *(masked(word, secrets_in(f"{before} {word}")) for before, word in pairs)]
    return subprocess.list2cmdline(shown) if sys.platform == "win32" else shlex.join(shown)


def usual_config_files() -> list[tuple[str, Path]]:
    settings = platformdirs.user_config_path(roaming=True)
    usual = [
        ("Claude Desktop", settings / "Claude" / "claude_desktop_config.json"),
        ("Cursor", Path.home() / ".cursor" / "mcp.json"),
        ("Claude Code", Path.home() / ".claude.json"),
        ("VS Code", settings / "Code" / "User" / "mcp.json"),
    ]
    return [(program, path) for program, path in usual if path.is_file()]


def _document(data: bytes) -> dict[str, Any]:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise McpConfigError(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from error
    # Blanked, not removed, so that an error's position is the one in the user's text.
    text = re.sub(r"\r\n?", "\n", text)
    for extra in (_COMMENT, _TRAILING_COMMA):
        text = extra.sub(lambda match: match[1] or re.sub(".", " ", match[0]), text)
    is_fragment = text.lstrip().startswith('"')
    try:
        document = json.loads(f"{{\n{text}}}" if is_fragment else text.rstrip() or "{}")
    except json.JSONDecodeError as error:
        hint = r" Write each \ in a path as \\." if "escape" in error.msg else ""
        place = f"line {error.lineno - is_fragment}, column {error.colno}"
        raise McpConfigError(f"Invalid JSON at {place}: {error.msg.removesuffix(' at')}.{hint}") from error
    except (RecursionError, ValueError) as error:
        raise McpConfigError(f"Invalid JSON: {error}.") from error
    return _object(document, "The configuration")


def _object(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise McpConfigError(f"{what} must be a JSON object, in {{ }}.")
    return value


def _is_entry(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), str) for key in ("command", "url"))


def _entries(document: dict[str, Any]) -> Iterator[tuple[str, object, str]]:
    """Each server's name, its entry, and the folder of the project that it belongs to."""
    if _is_entry(document):
        yield str(document.get("name") or "server"), document, ""
        return
    # VS Code's settings.json nests its servers under "mcp".
    if isinstance(nested := document.get("mcp"), dict) and not _is_entry(nested):
        document = nested
    if not document.keys() & {"mcpServers", "servers", "projects"}:
        yield from ((name, entry, "") for name, entry in document.items() if _is_entry(entry))
    for project, scope in [("", document), *_object(document.get("projects") or {}, '"projects"').items()]:
        scope = _object(scope, f"The project {project}")
        disabled = scope.get("disabledMcpServers")
        for key in ("mcpServers", "servers"):
            for name, entry in _object(scope.get(key) or {}, f'"{key}"').items():
                if not (isinstance(disabled, list) and name in disabled):
                    yield name, entry, project


def _server(name: str, value: object, project: str) -> ServerConfig | None:
    given = {key: item for key, item in _object(value, f'The server "{name}"').items() if item is not None}
    try:
        entry = msgspec.convert(given, _Entry)
    except msgspec.ValidationError as error:
        raise McpConfigError(f'The server "{name}" has a wrong value. {error}.') from error
    if entry.disabled:
        return None
    command, url = entry.command.strip(), entry.url.strip()
    if bool(command) == bool(url):
        raise McpConfigError(f'The server "{name}" needs either a "command" or a "url".')
    if url:
        return ServerConfig(name, url=url, headers=_texts(entry.headers))
    return ServerConfig(name, command, tuple(map(_text, entry.args)), _texts(entry.env), entry.cwd or project)


def _text(value: _Scalar) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _texts(values: dict[str, _Scalar | None]) -> dict[str, str]:
    return {name: _text(value) for name, value in values.items() if value is not None}
