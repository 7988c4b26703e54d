"""Which tools a conversation knows, and which of them are on."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from desktop_chat.conversation.options import Options
from desktop_chat.tools.protocol import Tool


def known_tools(ours: dict[str, Tool], options: Options) -> dict[str, Tool]:
    """Beside a log's own tools, ours start switched off. One that is the same tool runs its calls."""
    definitions = options.definitions
    if definitions is None:
        return ours
    theirs = {}
    for definition in definitions:
        own = ours.get(definition["name"])
        is_same = own and (own.fingerprint or own.input_schema == definition["input_schema"])
        start = own if own and is_same else Tool("", "", {}, None, source="The log")
        theirs[definition["name"]] = dataclasses.replace(start, **definition, starts_enabled=True)
    others = {
        name: dataclasses.replace(tool, starts_enabled=False)
        for name, tool in ours.items()
        if name not in theirs
    }
    return theirs | others


def tools_on(known: dict[str, Tool], options: Options) -> dict[str, Tool]:
    return {
        name: tool
        for name, tool in known.items()
        if options.tools_on
        and name not in options.disabled_tools
        and (tool.starts_enabled or name in options.enabled_tools)
    }


def changes_for(names: Iterable[str], known: dict[str, Tool], options: Options) -> dict[str, Any]:
    """The options under which exactly these of the known tools are on."""
    on = set(names)
    return {
        "disabled_tools": tuple(sorted({*options.disabled_tools, *known} - on)),
        "enabled_tools": tuple(
            sorted({*options.enabled_tools, *(n for n in on if not known[n].starts_enabled)})
        ),
    }
