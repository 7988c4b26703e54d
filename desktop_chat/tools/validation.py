"""Checks a call's arguments against its tool's schema."""

from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, validators
from referencing import Registry

from desktop_chat.conversation.wording import one_line

MAX_VIOLATIONS = 10


def violations(schema: dict[str, Any], arguments: Any) -> list[str]:
    kind = validators.validator_for(schema, default=Draft202012Validator)
    # An empty registry, or jsonschema would fetch any $ref that is a URL.
    errors = kind(schema, registry=Registry()).iter_errors(arguments)
    return [
        f"{'.'.join(map(str, error.absolute_path)) or 'arguments'}: {_shortened(error.message)}"
        for error in islice(errors, MAX_VIOLATIONS)
    ]


def _shortened(message: str) -> str:
    """The message starts with the offending value, and ends with the reason."""
    return message if len(message) <= 300 else f"{one_line(message, 100)} {message[-150:]}"
