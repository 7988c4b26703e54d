"""Plays scripted model turns through the real loop, with no key and no network."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Any

from desktop_chat.conversation.blocks import Block, text_of
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.options import Model
from desktop_chat.conversation.stream import StreamEvent
from desktop_chat.providers.protocol import Wire
from desktop_chat.providers.unstreamed import events_of

SCRIPTED_MODEL = Model("scripted-sample", "Scripted sample")


class ReplayProvider:
    """A script may quote a real tool result as {{call id}}, or a field of it as {{call id.field}}."""

    def __init__(self, path: Path) -> None:
        script = json.loads(path.read_bytes())
        self.prompt: str = script["prompt"]
        self._replies: list[list[Block]] = script["replies"]

    async def stream(self, body: dict[str, Any], wire: Wire) -> AsyncGenerator[StreamEvent]:
        wire.sent("replay:sample", {}, to_wire(body))
        wire.answered(200, {})
        played = sum(message["role"] == "assistant" for message in body["messages"])
        results = {
            block["tool_use_id"]: text_of(block["content"])
            for message in body["messages"]
            for block in message["content"]
            if block["type"] == "tool_result"
        }
        content = [_filled(block, results) for block in self._replies[min(played, len(self._replies) - 1)]]
        has_calls = any(block["type"] == "tool_use" for block in content)
        message = {
            "model": SCRIPTED_MODEL.id,
            "content": content,
            "stop_reason": "tool_use" if has_calls else "end_turn",
        }
        for event in events_of(message, piece_length=12):
            wire.received(b"event: %b\ndata: %b\n\n" % (event["type"].encode(), to_wire(event)))
            yield event
            await asyncio.sleep(0.015)

    async def models(self) -> list[Model]:
        return [SCRIPTED_MODEL]

    async def check(self, model_id: str) -> list[Model]:
        return await self.models()

    async def close(self) -> None:
        """There is no connection to close."""


def _filled(block: Block, results: dict[str, str]) -> Block:
    def quote(match: re.Match[str]) -> str:
        result = results.get(match[1], "?")
        return str(json.loads(result)[match[2]]) if match[2] and result.startswith("{") else result

    if block["type"] != "text":
        return block
    return {**block, "text": re.sub(r"\{\{(\w+)\.?(\w*)\}\}", quote, block["text"])}
