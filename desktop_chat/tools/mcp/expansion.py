"""A server's configuration with its references filled in, and the secrets that it then holds."""

import os

from desktop_chat.tools.mcp.config import ServerConfig, variables_read
from desktop_chat.tools.mcp.masking import is_secret_name, secrets_in
from desktop_chat.tools.mcp.variables import expand, names_in

_LONG_ENOUGH_FOR_A_TOKEN = 8


def expanded(config: ServerConfig) -> ServerConfig:
    return ServerConfig(
        config.name,
        expand(config.command),
        tuple(map(expand, config.args)),
        {name: expand(value) for name, value in config.env.items()},
        expand(config.cwd),
        expand(config.url),
        # A token that was pasted, or read from a file, often ends in a line break.
        {name: expand(value).strip() for name, value in config.headers.items()},
    )


def secrets_of(config: ServerConfig) -> list[str]:
    filled = expanded(config)
    read = {name: os.environ.get(name, "") for name in variables_read(config)}
    named = [*read.items(), *filled.env.items(), *filled.headers.items()]
    # Any header may hold a token, and so may a variable in the address's query.
    sent = [*filled.headers.values(), *(read[name] for name in names_in(config.url.partition("?")[2]))]
    values = [value for name, value in named if is_secret_name(name)]
    values += [value for value in sent if len(value) >= _LONG_ENOUGH_FOR_A_TOKEN]
    # Text is masked a line at a time, and a token may be quoted without its scheme.
    parts = [line.split()[-1] for value in values for line in value.splitlines() if line.strip()]
    return [*values, *parts, *secrets_in(" ".join([filled.url, *filled.args, *filled.env.values()]))]
