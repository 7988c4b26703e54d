"""Content blocks, both ways."""

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.blocks import JSON_MARK, Block, json_block, result_block, text_block
from desktop_chat.conversation.converse import attachments
from desktop_chat.conversation.converse.citations import citation_from_converse, citation_to_converse
from desktop_chat.conversation.converse.extras import (
    EXTRAS,
    Json,
    NoCounterpartError,
    present,
    read_losslessly,
    write_losslessly,
)

_SHARED_TYPES = ("text", "thinking", "redacted_thinking", "tool_use", "tool_result", "search_result", EXTRAS)


def block_to_converse(block: Block) -> Json:
    """A block that Converse has no form for becomes a note that says so."""
    return write_losslessly(block if fits_converse(block) else note_for(block.get("type")), _write)


def block_from_converse(block: Json) -> Block:
    return read_losslessly(block, _read, _write)


def fits_converse(block: Block) -> bool:
    if block.get("type") in ("image", "document"):
        return attachments.has_inline_source(block)
    return block.get("type") in _SHARED_TYPES


def is_run_by_bedrock(call_or_result: Json) -> bool:
    return call_or_result.get("type", "tool_use") not in ("tool_use", "tool_result")


def note_for(kind: object) -> Block:
    return text_block(f"(Content of type {kind} cannot be sent to this provider.)")


def as_list(content: str | list[Block] | None) -> list[Block]:
    return [text_block(content)] if isinstance(content, str) else content or []


def _write(block: Block) -> Json:
    match block["type"]:
        case "text":
            return _write_text(block)
        case "thinking":
            text = present({"text": block["thinking"], "signature": block.get("signature") or None})
            return {"reasoningContent": {"reasoningText": text}}
        case "redacted_thinking":
            return {"reasoningContent": {"redactedContent": attachments.encoded(block["data"])}}
        case "tool_use":
            call = {"toolUseId": block.get("id"), "name": block.get("name"), "input": block.get("input", {})}
            return {"toolUse": call}
        case "tool_result":
            content = [block_to_converse(part) for part in as_list(block.get("content"))]
            status = "error" if block.get("is_error") else "success"
            return {"toolResult": {"toolUseId": block["tool_use_id"], "content": content, "status": status}}
        case "image":
            return {"image": attachments.write_image(block)}
        case "document":
            return {"document": attachments.write_document(block)}
        case _:
            content = [{"text": part["text"]} for part in block["content"]]
            return {"searchResult": {**_search_fields(block), "content": content}}


def _write_text(block: Block) -> Json:
    text = block.get("text", "")
    if block.get("citations"):
        citations = [citation_to_converse(citation) for citation in block["citations"]]
        return {"citationsContent": {"content": [{"text": text}], "citations": citations}}
    value = _json_object(text) if block.get(JSON_MARK) else None
    return {"text": text} if value is None else {"json": value}


def _json_object(text: str) -> Json | None:
    """Converse takes only an object as JSON. Anything else, such as one that holds NaN, goes as text."""
    try:
        value = jsontext.parse(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _read(block: Json) -> Block:
    [(kind, value)] = block.items()
    match kind:
        case "text" if isinstance(value, str):
            return text_block(value)
        case "json":
            return json_block(value)
        case "citationsContent":
            text = "".join(part["text"] for part in value["content"])
            return {**text_block(text), "citations": list(map(citation_from_converse, value["citations"]))}
        case "reasoningContent" if "redactedContent" in value:
            return {"type": "redacted_thinking", "data": attachments.decoded(value["redactedContent"])}
        case "reasoningContent":
            text = value["reasoningText"]
            return {"type": "thinking", "thinking": text["text"], "signature": text.get("signature", "")}
        case "toolUse" if not is_run_by_bedrock(value):
            call = {"id": value["toolUseId"], "name": value["name"], "input": value["input"]}
            return {"type": "tool_use", **call}
        case "toolResult" if not is_run_by_bedrock(value):
            content = [block_from_converse(part) for part in value["content"]]
            return result_block(value["toolUseId"], content, is_error=value.get("status") == "error")
        case "image":
            return attachments.read_image(value)
        case "document":
            return attachments.read_document(value)
        case "searchResult":
            content = [text_block(part["text"]) for part in value["content"]]
            return {"type": "search_result", **_search_fields(value), "content": content}
    raise NoCounterpartError


def _search_fields(result: Json) -> Json:
    return present({name: result.get(name) for name in ("source", "title", "citations")})
