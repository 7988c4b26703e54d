"""Web search and web fetch, which run on Anthropic's servers."""

from typing import Any

SEARCH, FETCH = "web_search", "web_fetch"
ATTACHMENTS = "your attachments"
NAMES = {SEARCH: "Web search", FETCH: "Web fetch"}
# The first versions: every model takes them, and they call no code on the server.
DEFINITIONS: dict[str, dict[str, Any]] = {
    SEARCH: {"type": "web_search_20250305", "name": SEARCH, "max_uses": 10},
    FETCH: {
        "type": "web_fetch_20250910",
        "name": FETCH,
        "max_uses": 10,
        "max_content_tokens": 50_000,
        "citations": {"enabled": True},
    },
}


def runs_on_server(definition: dict[str, Any]) -> bool:
    return "input_schema" not in definition


def exposed_to_fetch(body: dict[str, Any], built_in: set[str]) -> set[str]:
    """What a fetched page could steer this request into sending out: ATTACHMENTS, and tools by name."""
    tools = body.get("tools", [])
    if not any(runs_on_server(tool) and tool["name"] == FETCH for tool in tools):
        return set()
    said = [block for message in body["messages"] for block in message["content"]]
    names = {tool["name"] for tool in tools if not runs_on_server(tool)}
    names |= {block["name"] for block in said if block.get("type") == "tool_use"}
    return names - built_in | {ATTACHMENTS for block in said if block.get("type") in ("image", "document")}
