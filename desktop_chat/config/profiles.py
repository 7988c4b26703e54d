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
DEFAULT_BEDROCK_MODEL = f"global.anthropic.{DEFAULT_MODEL}"


Credentials = Literal["chain", "profile", "key", "instance"]


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    provider: Literal["anthropic", "bedrock", "replay"] = "anthropic"
    address: str = ""
    """Empty means the provider's own."""
    model: str = DEFAULT_MODEL
    region: str = ""
    credentials: Credentials = "chain"
    aws_profile: str = ""
    id: str = ""
    """Set once it differs from the name, as after a rename."""

    @property
    def reference(self) -> str:
        """What conversations and keys know it by."""
        return self.id or self.name

    @property
    def origin(self) -> str:
        """The only place that this profile's key may go: a scheme, host and port, or an AWS region."""
        if self.address or self.provider == "anthropic":
            return origin_of(self.address or ANTHROPIC_ADDRESS)
        return f"{self.provider} {self.region}".strip()

    @property
    def account(self) -> str:
        return f"{self.reference} at {self.origin}"

    @property
    def uses_key(self) -> bool:
        return self.provider == "anthropic" or (self.provider == "bedrock" and self.credentials == "key")

    @property
    def needs_key(self) -> bool:
        return self.uses_key and (self.provider == "bedrock" or self.origin == origin_of(ANTHROPIC_ADDRESS))


SAMPLE = Profile("Sample", "replay", model="scripted-sample")
AWS_ENVIRONMENT = Profile("AWS environment", "bedrock", model=DEFAULT_BEDROCK_MODEL)
"""Leaves everything to the AWS variables and files."""
RESERVED_NAMES = (ENVIRONMENT, SAMPLE.name, AWS_ENVIRONMENT.name)
ANTHROPIC = Profile("Anthropic", address=ANTHROPIC_ADDRESS)
BEDROCK = Profile("Amazon Bedrock", "bedrock", model=DEFAULT_BEDROCK_MODEL, region="us-east-1")
LOCAL_SERVERS = (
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
        raise ConfigError("The address cannot hold a user name or password. There is a field for that.")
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
