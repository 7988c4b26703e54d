"""The environment that a user's own code is started with."""

import os

_CREDENTIALS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_IDENTITY_TOKEN",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_SECURITY_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN",
)


def child_environment(granted: tuple[str, ...] = ()) -> dict[str, str]:
    """The user's own, less the providers' credentials that were not granted by name."""
    return {name: value for name, value in os.environ.items() if name not in _CREDENTIALS or name in granted}


def stop_inheriting_credentials() -> None:
    """For the programs that Qt starts, such as the browser, whose environment cannot be chosen.

    `os.environ` is a copy, so the providers still find them there.
    """
    for name in _CREDENTIALS:
        os.unsetenv(name)
