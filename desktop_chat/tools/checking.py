"""Checks arguments against a schema, off the event loop."""

import asyncio
from typing import Any

from desktop_chat.conversation.wording import one_line
lazy from desktop_chat.conversation.validation import violations

FAULTY_SCHEMA = "the schema is faulty"


async def schema_problems(schema: dict[str, Any], arguments: Any) -> list[str]:
    """Each names its field. A schema that cannot be used is a problem too."""
    try:
        return await asyncio.to_thread(_violations, schema, arguments)
    except Exception as error:  # noqa: BLE001 - a foreign schema can make the validator raise anything
        return [f"{FAULTY_SCHEMA} ({one_line(str(error), 300)})"]


def _violations(schema: dict[str, Any], arguments: Any) -> list[str]:
    """Names the lazy import in the thread, as jsonschema takes a tenth of a second to load."""
    return violations(schema, arguments)
