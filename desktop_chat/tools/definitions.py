"""A tool that is only a pasted definition. Its calls wait for the user to supply the result."""

from collections.abc import Iterator
from typing import Any

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.adapting import adapt, free_name
from desktop_chat.tools.protocol import SourceState, Tool


def parse_definitions(text: str) -> list[Tool]:
    """One or a list, in Anthropic's or Converse's spelling. Raises ValueError with the reason."""
    value = jsontext.parse(text)
    if isinstance(value, dict):
        value = value.get("toolConfig", value)
        value = value.get("tools", [value]) if isinstance(value, dict) else value
    if not isinstance(value, list) or not value:
        raise ValueError("expected a tool definition, or a list of them")
    return list(map(_tool, value))


def usable_definitions(entries: Any) -> Iterator[dict[str, Any]]:
    """Those of a log's tools that can be offered to a model, in the form that the API accepts."""
    names: list[str] = []
    for entry in entries if isinstance(entries, list) else ():
        try:
            tool = _tool(entry)
        except ValueError:
            # A server tool, a cache point, or a fault that the log's check has reported.
            continue
        schema, _, refusal = adapt(tool.input_schema)
        if not refusal and tool.name not in names:
            names.append(free_name(tool.name, "log", names))
            yield {"name": names[-1], "description": tool.description, "input_schema": schema}


def _tool(entry: Any) -> Tool:
    match entry:
        case {"toolSpec": {"name": str(name), "inputSchema": {"json": dict(schema)}} as described}:
            pass
        case {"name": str(name), "input_schema": dict(schema)} as described:
            pass
        case {"name": str(name), "inputSchema": dict(schema)} as described:
            pass
        case _:
            raise ValueError('a definition needs a "name" and an "input_schema"')
    return Tool(name, str(described.get("description") or ""), schema, None, source="Definition")


class Definitions:
    """A source with nothing to start."""

    def __init__(self, text: str) -> None:
        self.tools = parse_definitions(text)
        self.name = ", ".join(tool.name for tool in self.tools)
        self.state: SourceState = "ready"
        self.problem = self.log = ""

    async def start(self) -> None:
        """It is always ready."""

    async def stop(self) -> None:
        """It has no process."""
