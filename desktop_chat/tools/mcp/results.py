"""From an MCP tool result to the content blocks of the Messages API."""

import base64
from typing import Any

from desktop_chat.conversation.blocks import Block, json_block, text_block
from desktop_chat.conversation.jsontext import json_or_text
from desktop_chat.tools.protocol import Blocks


def as_result(result: dict[str, Any]) -> Blocks:
    content = result.get("content") or []
    items = content if isinstance(content, list) else [content]
    blocks = [block for item in items for block in _blocks(item)]
    if (structured := result.get("structuredContent")) is not None:
        blocks = _with_structured(blocks, structured)
    return Blocks(blocks, is_error=result.get("isError") is True)


def _with_structured(blocks: list[Block], structured: object) -> list[Block]:
    """Servers repeat a structured result as text, for older clients. The model gets it once."""
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    values = [json_or_text(text) for text in texts]
    if structured in values:
        copy = text_block(texts[values.index(structured)])
        return [json_block(structured) if block == copy else block for block in blocks]
    # A value that is no object comes wrapped, as in {"result": 3}, and a list's items as a text each.
    if isinstance(structured, dict) and len(structured) == 1:
        [inner] = structured.values()
    else:
        inner = structured
    if blocks and (inner in [*texts, *values, texts, values] or _is_same_media(inner, blocks)):
        return blocks
    return [*blocks, json_block(structured)]


def _is_same_media(value: object, blocks: list[Block]) -> bool:
    """Some servers repeat their content list itself, which would send an image again as base64 text."""
    return isinstance(value, list) and [block for item in value for block in _blocks(item)] == blocks


def _blocks(item: object) -> list[Block]:
    match item:
        case {"type": "text", "text": str(text)} | str(text):
            return [text_block(text)]
        case {"type": "image", "data": str(data), "mimeType": str(media_type)}:
            return [_base64_block("image", media_type, data)]
        case {"type": "audio", "data": str(data), **rest}:
            return [_left_out("Audio", rest.get("mimeType"), data)]
        case {"type": "resource", "resource": dict(resource)}:
            return _resource(resource)
        case {"type": "resource_link", "uri": str(uri), **rest}:
            details = [f"{key}: {rest[key]}" for key in ("name", "description", "mimeType") if rest.get(key)]
            return [text_block("\n".join([f"Resource link: {uri}", *details]))]
        case {"type": str(kind)}:
            return [text_block(f"(Content of type {kind} could not be read, and was left out.)")]
    return [text_block("(Content with no type was left out.)")]


def _resource(resource: dict[str, Any]) -> list[Block]:
    title = f"Resource {resource.get('uri', 'with no address')}"
    media_type = str(resource.get("mimeType") or "")
    data = str(resource.get("blob", ""))
    if isinstance(text := resource.get("text"), str):
        return [text_block(f"{title}:\n{text}")]
    if media_type.startswith("image/") and "svg" not in media_type:
        return [text_block(f"{title}:"), _base64_block("image", media_type, data)]
    if media_type == "application/pdf":
        return [text_block(f"{title}:"), _base64_block("document", media_type, data)]
    if media_type.startswith("text/") or media_type.endswith(("json", "xml")):
        try:
            return [text_block(f"{title}:\n{base64.b64decode(data).decode(errors='replace')}")]
        except ValueError:
            return [text_block(f"({title} is not valid base64, and was left out.)")]
    return [_left_out(title, media_type, data)]


def _base64_block(kind: str, media_type: str, data: str) -> Block:
    return {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": data}}


def _left_out(what: str, media_type: object, data: str) -> Block:
    size = len(data.rstrip("=")) * 3 // 4
    return text_block(f"({what} was left out: {media_type or 'unknown type'}, {size:,} bytes.)")
