"""Images and documents, both ways."""

import base64
import re

from desktop_chat.conversation.blocks import Block, text_block
from desktop_chat.conversation.converse.extras import Json, NoCounterpartError, present

_TEXT_FORMATS = ("txt", "md", "csv", "html")
_UNTITLED = "Document"


def encoded(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()


def decoded(data: str) -> str:
    return base64.b64decode(data).decode(errors="replace")


def has_inline_source(block: Block) -> bool:
    """Converse cannot fetch a URL or one of Anthropic's files."""
    source = block["source"]
    if source["type"] == "content":
        return isinstance(source["content"], str) or all(part["type"] == "text" for part in source["content"])
    return source["type"] in ("base64", "text")


def document_name(title: str | None) -> str:
    """Converse allows few characters in a name. The cut leaves room for a number."""
    return " ".join(re.sub(r"[^a-zA-Z0-9()\[\]-]", " ", title or "")[:190].split()) or _UNTITLED


def write_image(block: Block) -> Json:
    source = block["source"]
    return {"format": source["media_type"].removeprefix("image/"), "source": {"bytes": source["data"]}}


def read_image(image: Json) -> Block:
    return {"type": "image", "source": _base64_source(f"image/{image['format']}", image["source"]["bytes"])}


def write_document(block: Block) -> Json:
    source = block["source"]
    written: Json
    if source["type"] == "base64":
        written = {"bytes": source["data"]}
    elif source["type"] == "content":
        parts = source["content"]
        texts = [parts] if isinstance(parts, str) else [part["text"] for part in parts]
        written = {"content": [{"text": text} for text in texts]}
    elif (block.get("citations") or {}).get("enabled"):
        written = {"text": source["data"]}
    else:
        written = {"bytes": encoded(source["data"])}
    return {
        "format": "pdf" if source["type"] == "base64" else "txt",
        "name": document_name(block.get("title")),
        "source": written,
        **_shared_fields(block),
    }


def read_document(document: Json) -> Block:
    source = document["source"]
    if "content" in source:
        ours = {"type": "content", "content": [text_block(part["text"]) for part in source["content"]]}
    elif document.get("format") == "pdf":
        ours = _base64_source("application/pdf", source["bytes"])
    elif "text" in source or document.get("format") in _TEXT_FORMATS:
        text = source["text"] if "text" in source else decoded(source["bytes"])
        ours = {"type": "text", "media_type": "text/plain", "data": text}
    else:
        raise NoCounterpartError
    title = {} if document["name"] == _UNTITLED else {"title": document["name"]}
    return {"type": "document", "source": ours, **title, **_shared_fields(document)}


def _shared_fields(document: Json) -> Json:
    return present({name: document.get(name) for name in ("context", "citations")})


def _base64_source(media_type: str, data: str) -> Json:
    return {"type": "base64", "media_type": media_type, "data": data}
