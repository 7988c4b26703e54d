"""Anthropic marks the last item of a cached prefix. Converse puts a cachePoint after it."""

import re
from collections.abc import Callable, Iterable

from desktop_chat.conversation.blocks import is_thinking
from desktop_chat.conversation.converse.extras import EXTRAS, Json, present, wrapped

MAX_POINTS = 4
# Other models answer a cache point with an error, and an opaque ARN may stand for one of them.
_CACHING_MODELS = re.compile(r"claude-(3-7-sonnet|3-5-haiku|[a-z]+-\d)")


def write_marked(items: Iterable[Json], write: Callable[[Json], Json]) -> list[Json]:
    written = []
    for item in items:
        written.append(write(item))
        if item.get("cache_control"):
            written.append(_point(item["cache_control"]))
    return written


def read_marked(items: Iterable[Json], read: Callable[[Json], Json]) -> list[Json]:
    ours: list[Json] = []
    for item in items:
        if "cachePoint" not in item:
            ours.append(read(item))
            continue
        control = present({"type": "ephemeral", "ttl": item["cachePoint"].get("ttl")})
        if ours and _takes_mark(ours[-1]) and _point(control) == item:
            ours[-1]["cache_control"] = control
        else:
            ours.append(wrapped(item))
    return ours


def add_automatic_points(request: Json, control: Json) -> None:
    """Stands in for the top-level cache_control: after the last message, and after the system prompt."""
    if not _CACHING_MODELS.search(request.get("modelId", "")):
        return
    contents = [message["content"] for message in request["messages"]]
    system, tools = request.get("system", []), request.get("toolConfig", {}).get("tools", [])
    used = sum("cachePoint" in item for items in (*contents, system, tools) for item in items)
    for items in (*contents[-1:], system):
        if items and used < MAX_POINTS and not items[-1].keys() & {"cachePoint", "reasoningContent"}:
            items.append(_point(control))
            used += 1


def _point(control: Json) -> Json:
    return {"cachePoint": present({"type": "default", "ttl": control.get("ttl")})}


def _takes_mark(item: Json) -> bool:
    return not ("cache_control" in item or is_thinking(item) or item.get("type") == EXTRAS)
