"""A profile says which server to talk to."""

import os
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from desktop_chat.config.paths import ConfigError
from desktop_chat.conversation.options import DEFAULT_MODEL

ANTHROPIC_ADDRESS = "https://api.anthropic.com"
KEYS_PAGE = "https://platform.claude.com/settings/keys"
BILLING_PAGE = "https://platform.claude.com/settings/billing"
ENVIRONMENT = "Environment"


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    provider: Literal["anthropic", "replay"] = "anthropic"
    address: str = ANTHROPIC_ADDRESS
    model: str = DEFAULT_MODEL

    @property
    def origin(self) -> str:
        """Scheme, host and port: the only place that this profile's key may go."""
        return origin_of(self.address) if self.provider != "replay" else "replay"

    @property
    def account(self) -> str:
        return f"{self.name} at {self.origin}"

    @property
    def needs_key(self) -> bool:
        return self.origin == origin_of(ANTHROPIC_ADDRESS)


SAMPLE = Profile("Sample", "replay", "", "scripted-sample")
RESERVED_NAMES = (ENVIRONMENT, SAMPLE.name)
PRESETS = (
    Profile("Anthropic"),
    Profile("Ollama", address="http://127.0.0.1:11434", model=""),
    Profile("llama.cpp", address="http://127.0.0.1:8080", model=""),
    Profile("LM Studio", address="http://127.0.0.1:1234", model=""),
)


def origin_of(address: str) -> str:
    try:
        parts = urlsplit(address)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError as error:
        raise ConfigError(f"The address is not valid: {error}.") from error
    if parts.username is not None:
        raise ConfigError("The address cannot hold a user name or password. Use the key field.")
    if parts.scheme not in ("http", "https") or not parts.hostname or address.split() != [address]:
        raise ConfigError(f"“{address}” is not an address like {ANTHROPIC_ADDRESS}.")
    return f"{parts.scheme}://{parts.hostname}:{port}"


def environment_profile() -> Profile | None:
    address = os.environ.get("ANTHROPIC_BASE_URL", "").strip()
    if not address and not environment_key():
        return None
    try:
        origin_of(address or ANTHROPIC_ADDRESS)
    except ConfigError as error:
        raise ConfigError(f"ANTHROPIC_BASE_URL: {error}") from error
    return Profile(ENVIRONMENT, address=address or ANTHROPIC_ADDRESS)


def environment_key() -> str:
    return os.environ.get("ANTHROPIC_API_KEY", "").strip()
