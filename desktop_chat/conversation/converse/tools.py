"""Tool definitions and the tool choice, both ways."""

from desktop_chat.conversation.converse.caching import read_marked, write_marked
from desktop_chat.conversation.converse.extras import (
    EXTRAS,
    Json,
    present,
    read_losslessly,
    write_losslessly,
)

PLACEHOLDER_TOOL = {
    "name": "no_tools",
    "description": "No tools are available. Never call this.",
    "input_schema": {"type": "object"},
}
"""Converse refuses a history with tool blocks unless some tool is defined."""


def write_tool_config(body: Json, messages: list[Json]) -> Json | None:
    has_tool_blocks = any(
        "toolUse" in block or "toolResult" in block for message in messages for block in message["content"]
    )
    # Anthropic's server tools have types of their own, and do not exist here.
    tools = [tool for tool in body.get("tools", ()) if tool.get("type", "custom") in ("custom", EXTRAS)]
    choice = body.get("tool_choice") or {}
    kind = choice.get("type")
    # Converse has no "none", so the tools are withheld where that is allowed.
    if not has_tool_blocks and (not tools or kind == "none"):
        return None
    config: Json = {
        "tools": write_marked(tools or [PLACEHOLDER_TOOL], lambda tool: write_losslessly(tool, _write))
    }
    if tools and kind in ("auto", "any", "tool"):
        config["toolChoice"] = {kind: present({"name": choice.get("name")})}
    return config


def read_tool_config(config: Json) -> Json:
    tools = read_marked(config.get("tools", ()), lambda tool: read_losslessly(tool, _read, _write))
    choices = ({"type": kind, **fields} for kind, fields in config.get("toolChoice", {}).items())
    return {"tools": tools or None, "tool_choice": next(choices, None)}


def _write(tool: Json) -> Json:
    return {"toolSpec": {**_shared_fields(tool), "inputSchema": {"json": tool["input_schema"]}}}


def _read(tool: Json) -> Json:
    spec = tool["toolSpec"]
    return {**_shared_fields(spec), "input_schema": spec["inputSchema"]["json"]}


def _shared_fields(tool: Json) -> Json:
    description = tool.get("description") or None
    return present({"name": tool["name"], "description": description, "strict": tool.get("strict")})
