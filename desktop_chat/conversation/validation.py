"""Checks a call's arguments against its tool's schema. A foreign schema can neither fetch nor hang."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
lazy import regex

from desktop_chat.conversation.wording import one_line

MAX_VIOLATIONS = 10
PATTERN_SECONDS = 0.5


def _matches(pattern: str, text: str) -> bool:
    """Python's own `re` has no time limit, and holds the GIL while it backtracks."""
    return regex.search(pattern, text, timeout=PATTERN_SECONDS, concurrent=True) is not None


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    for name in value if isinstance(value, dict) else ():
        for pattern in (pattern for pattern in patterns if _matches(pattern, name)):
            yield from validator.descend(value[name], patterns[pattern], path=name)


def _additional_properties(validator: Any, rule: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    names = value if isinstance(value, dict) else ()
    matched = {
        name: True for name in names if any(_matches(p, name) for p in schema.get("patternProperties", ()))
    }
    known = {"properties": schema.get("properties", {}) | matched}
    yield from Draft202012Validator.VALIDATORS["additionalProperties"](validator, rule, value, known)


_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        # It runs patterns of its own, so it is left to the tool.
        "unevaluatedProperties": lambda *_: (),
    },
)


def violations(schema: dict[str, Any], arguments: Any) -> list[str]:
    # An empty registry, or jsonschema would fetch any $ref that is a URL.
    errors = _Validator(schema, registry=Registry()).iter_errors(arguments)
    return [_described(error, "arguments") for error in islice(errors, MAX_VIOLATIONS)]


def fault_in(schema: dict[str, Any]) -> str | None:
    """Why this is not valid JSON Schema 2020-12, which the API demands."""
    error = best_match(Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema))
    return _described(error, "schema") if error else None


def _described(error: ValidationError, root: str) -> str:
    """The message starts with the offending value, and ends with the reason."""
    message = error.message
    message = message if len(message) <= 300 else f"{one_line(message, 100)} {message[-150:]}"
    return f"{'.'.join(map(str, error.absolute_path)) or root}: {message}"
