"""Makes a user's tool acceptable to both APIs, where one bad definition would fail every request."""

import hashlib
import re
from collections.abc import Container
from typing import Any, NamedTuple

lazy from desktop_chat.conversation.validation import fault_in

MAX_NAME = 64
_COMBINERS = ("allOf", "anyOf", "oneOf")
_SCHEMA_MAPS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_SUBSCHEMAS = (
    *_COMBINERS,
    "items",
    "prefixItems",
    "additionalProperties",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
)
_PROPERTY_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")


class Adapted(NamedTuple):
    schema: dict[str, Any]
    notes: list[str]
    refusal: str = ""
    """Why the tool is withheld from the model."""


def free_name(wanted: str, source: str, taken: Container[str]) -> str:
    """The tool's own name if it can be; else with its source; else with a hash that stays the same."""
    digest = hashlib.sha256(f"{source}/{wanted}".encode(errors="replace")).hexdigest()[:6]
    own, prefixed = (
        re.sub(r"[^a-zA-Z0-9_-]", "_", name) for name in (wanted, f"{source.removesuffix('.py')}__{wanted}")
    )
    fitting = (
        name for name in (own, prefixed) if name.strip("_") and len(name) <= MAX_NAME and name not in taken
    )
    return next(fitting, f"{own[: MAX_NAME - 7]}_{digest}")


def adapt(original: dict[str, Any]) -> Adapted:
    """May take a few milliseconds."""
    try:
        schema, notes = _cleaned(original), []
        if combined := [name for name in (*_COMBINERS, "$ref") if name in schema]:
            schema = _flattened(schema)
            notes.append(f"The API refuses {combined[0]} at the root of a schema, so its parts were merged.")
        schema = {"type": "object", **schema}
        fault = "its root is not an object" if schema["type"] != "object" else fault_in(schema)
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        fault = f"it could not be read ({error!r})"
    if not fault and (odd := [n for n in schema.get("properties", {}) if not _PROPERTY_NAME.fullmatch(n)]):
        fault = f"the parameter name “{odd[0]}” may have only 1 to 64 letters, digits, _, . or -"
    if fault:
        return Adapted(original, [], f"The API would refuse this schema, so the tool is withheld: {fault}.")
    return Adapted(schema, notes)


def advice(description: str, schema: dict[str, Any]) -> list[str]:
    properties = schema.get("properties")
    parts = properties.items() if isinstance(properties, dict) else ()
    bare = [name for name, part in parts if not (isinstance(part, dict) and part.get("description"))]
    return [
        *["It has no description, so the model has only its name to go by."] * (not description.strip()),
        *[f"No description for: {', '.join(bare)}."] * bool(bare),
    ]


def _cleaned(schema: Any) -> Any:
    """Without vendors' keywords, and with the older drafts' spellings brought up to date."""
    if isinstance(schema, list):
        return list(map(_cleaned, schema))
    if not isinstance(schema, dict):
        return schema
    cleaned = {}
    for name, value in schema.items():
        is_old_flag = name in ("exclusiveMinimum", "exclusiveMaximum", "required") and isinstance(value, bool)
        if name in ("$schema", "nullable", "discriminator") or name.startswith("x-") or is_old_flag:
            continue
        if name in _SCHEMA_MAPS and isinstance(value, dict):
            value = {key: _cleaned(part) for key, part in value.items()}
        elif name in _SUBSCHEMAS:
            value = _cleaned(value)
        cleaned["prefixItems" if name == "items" and isinstance(value, list) else name] = value
    if schema.get("nullable") is True and isinstance(cleaned.get("type"), str):
        cleaned["type"] = [cleaned["type"], "null"]
    return cleaned


def _flattened(root: dict[str, Any], schema: dict[str, Any] | None = None) -> dict[str, Any]:
    """Every part's properties; required are those that each alternative requires."""
    schema = root if schema is None else schema
    flat = {name: value for name, value in schema.items() if name not in (*_COMBINERS, "$ref")}
    groups = [[part] for part in schema.get("allOf", [])] + [
        schema[n] for n in ("anyOf", "oneOf") if n in schema
    ]
    if reference := schema.get("$ref"):
        _, section, name = reference.split("/") if reference.count("/") == 2 else ("", reference, "")
        groups.append([root[section][name]])
    properties, required = dict(flat.get("properties", {})), list(flat.get("required", []))
    for group in groups:
        parts = [_flattened(root, part) for part in group]
        options: dict[str, list[Any]] = {}
        for name, rule in (item for part in parts for item in part["properties"].items()):
            options[name] = [*(other for other in options.get(name, []) if other != rule), rule]
        properties = {
            n: rules[0] if len(rules) == 1 else {"anyOf": rules} for n, rules in options.items()
        } | properties
        required += [name for name in parts[0]["required"] if all(name in part["required"] for part in parts)]
    return {**flat, "properties": properties, "required": list(dict.fromkeys(required))}
