"""The tool sources that a user has added, as they are saved, and how each is opened."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import Struct

from desktop_chat.config.paths import ConfigError, resource
from desktop_chat.tools.definitions import Definitions
from desktop_chat.tools.mcp.config import ServerConfig, describe, variables_read
from desktop_chat.tools.protocol import Source
from desktop_chat.workspace import preload
from desktop_chat.workspace.accounts import Accounts


class FileEntry(Struct, frozen=True, tag="file"):
    path: str
    interpreter: str = ""
    definitions_only: bool = True
    granted: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"file {self.path}"

    @property
    def name(self) -> str:
        return Path(self.path).name


class ServerEntry(Struct, frozen=True, tag="mcp"):
    config: ServerConfig
    is_hidden: bool = False
    """Whether the whole configuration is with the keys, and `config` has only its name."""

    @property
    def key(self) -> str:
        return f"MCP server {self.config.name}"

    @property
    def name(self) -> str:
        return self.config.name


class DefinitionEntry(Struct, frozen=True, tag="definition"):
    name: str
    text: str

    @property
    def key(self) -> str:
        return f"definition {self.name}"


Entry = FileEntry | ServerEntry | DefinitionEntry


def what_it_starts(config: ServerConfig) -> list[str]:
    """For the user to read before a server's first start."""
    lines = {
        "Connects to" if config.url else "Runs": describe(config),
        "In the folder": config.cwd,
        "Sets": ", ".join(config.env),
        "Sends the headers": ", ".join(config.headers),
        "Reads your variables": ", ".join(variables_read(config)),
    }
    return [f"{name}: {value}" for name, value in lines.items() if value]


async def with_secrets_hidden(entry: Entry, accounts: Accounts) -> Entry:
    """A token can be anywhere in a server's configuration, so all of it goes where API keys go."""
    if not isinstance(entry, ServerEntry):
        return entry
    await asyncio.to_thread(accounts.secrets.set, entry.key, json.dumps(msgspec.to_builtins(entry.config)))
    return ServerEntry(ServerConfig(entry.name), is_hidden=True)


async def full_config(entry: ServerEntry, accounts: Accounts) -> ServerConfig:
    if not entry.is_hidden:
        return entry.config
    if secret := await asyncio.to_thread(accounts.secrets.get, entry.key):
        return msgspec.json.decode(secret, type=ServerConfig)
    raise ConfigError(f"The configuration of {entry.name} is no longer with your keys. Add the server again.")


async def open_source(entry: Entry, accounts: Accounts, changed: Callable[[], None]) -> Source:
    source: Source
    match entry:
        case FileEntry():
            module = await preload.load("desktop_chat.tools.python.source")
            source = module.PythonFile(
                Path(entry.path),
                interpreter=entry.interpreter,
                definitions_only=entry.definitions_only,
                granted=entry.granted,
                worker=resource("python_worker"),
                changed=changed,
            )
        case ServerEntry():
            module = await preload.load("desktop_chat.tools.mcp.server")
            source = module.McpServer(entry.config, accounts.route, changed)
        case DefinitionEntry():
            source = Definitions(entry.text)
    return source
