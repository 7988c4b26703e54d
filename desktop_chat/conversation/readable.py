"""The text of a message that a search looks through."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from desktop_chat.conversation import blocks
from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.jsontext import pretty
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.passages import Kind, Passage
from desktop_chat.conversation.runs import Run

_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/nrt]')
_SIMPLE_ESCAPES = {'\\"': '"', "\\n": "\n"}
_READABLE_FIELDS = ("text", "title", "url", "content", "source", "data", "stdout", "stderr", "error_code")


def passages_of(message: Message, runs: Mapping[int, Run]) -> Iterator[Passage]:
    """`runs` are those behind the message's results, by position. They hold what was cut before sending."""
    numbered = enumerate(message.content)
    # Citations split one sentence of a reply over several blocks.
    for is_prose, group in groupby(
        numbered, lambda item: bool(message.reply) and item[1].get("type") == "text"
    ):
        items = list(group)
        if is_prose:
            yield Passage(message.id, items[0][0], "reply", blocks.text_of(block for _, block in items))
            continue
        for position, block in items:
            kind, text = _read(message, position, block, runs.get(position))
            if text:
                yield Passage(message.id, position, kind, text)


def _read(message: Message, position: int, block: Block, run: Run | None) -> tuple[Kind, str]:
    match str(block.get("type")):
        case "text":
            return "prompt", str(block.get("text", "")) if message.typed is None else message.typed
        case "thinking":
            return "thinking", str(block.get("thinking", ""))
        case "image" | "document":
            name = message.labels[position].name if position < len(message.labels) else ""
            return "attachment", f"{name}\n{words_in(block.get('source'))}".rstrip()
        case kind if kind.endswith("tool_use"):
            written = message.reply.fragments.get(position) if message.reply else None
            return "call", f"{block.get('name')}\n{_unescaped(written or pretty(block.get('input')))}"
        case _ if run:
            edited = _unescaped(pretty(run.arguments)) if run.has_edited_arguments else ""
            return "result", f"{words_in(run.content)}\n{edited}".rstrip()
        case _:
            return "result", words_in(block)


def words_in(value: Any) -> str:
    """What a person would read in a block: no ids, signatures or base64."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(words_in, value)))
    if isinstance(value, dict) and value.get("type") not in ("base64", "redacted_thinking"):
        return words_in([value[name] for name in _READABLE_FIELDS if name in value])
    return _unescaped(value) if isinstance(value, str) else ""


def _unescaped(text: str) -> str:
    """In JSON, an escape would hide the word that it begins or is part of."""
    return _ESCAPES.sub(_character, text) if text.startswith(("{", "[")) and "\\" in text else text


def _character(escape: re.Match[str]) -> str:
    return _SIMPLE_ESCAPES.get(escape[0]) or str(json.loads(f'"{escape[0]}"'))
