"""Builds a reply from stream events, in time linear in their size."""

import time
from typing import Any

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.blocks import Block, is_thinking
from desktop_chat.conversation.messages import COMPLETE_REASONS, Usage
from desktop_chat.conversation.notices import RequestError

StreamEvent = dict[str, Any]

_USAGE_FIELDS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "web_search_requests",
)


class LiveReply:
    def __init__(self) -> None:
        self.model = ""
        self.stop_reason: str | None = None
        self.stop_details: dict[str, Any] | None = None
        self.is_finished = False
        self.thinking_seconds: dict[int, float] = {}
        self._blocks: list[Block] = []
        self._positions: dict[int, int] = {}
        self._opened: dict[int, float] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}
        self._arguments: dict[int, list[str]] = {}
        self._usage: dict[str, int] = {}

    @property
    def content(self) -> list[Block]:
        """The blocks so far."""
        for (position, field), pieces in self._pieces.items():
            block = self._blocks[position]
            block[field] = str(block.get(field) or "") + "".join(pieces)
        self._pieces.clear()
        return self._blocks

    @property
    def fragments(self) -> dict[int, str]:
        """By block position: arguments that are still arriving, or that never became a JSON object."""
        for pieces in self._arguments.values():
            pieces[:] = ["".join(pieces)]
        return {position: pieces[0] for position, pieces in self._arguments.items()}

    @property
    def usage(self) -> Usage:
        return Usage(*(self._usage.get(field, 0) for field in _USAGE_FIELDS))

    def is_open(self, position: int) -> bool:
        return position in self._opened

    def add(self, event: StreamEvent) -> None:
        try:
            self._add(event)
        except (LookupError, TypeError, AttributeError) as error:
            shown = jsontext.to_wire(event)[:200].decode(errors="replace")
            raise RequestError("The server sent an event that does not fit its stream.", shown) from error

    def finish(self) -> None:
        """Closes the blocks that the server left open, as some do at the end of a good reply."""
        if self.stop_reason in COMPLETE_REASONS:
            for position in list(self._opened):
                self._close(position)

    def _add(self, event: StreamEvent) -> None:
        match event["type"]:
            case "content_block_delta":
                self._extend(self._positions[event["index"]], event["delta"])
            case "content_block_start":
                self._open(event["index"], {**event["content_block"]})
            case "content_block_stop":
                self._close(self._positions[event["index"]])
            case "message_start":
                self.model = str(event["message"].get("model") or "")
                self._count(event["message"].get("usage"))
            case "message_delta":
                delta = event["delta"]
                self.stop_reason = str(delta["stop_reason"]) if delta.get("stop_reason") else self.stop_reason
                if delta.get("stop_details"):
                    self.stop_details = {**delta["stop_details"]}
                self._count(event.get("usage"))
            case "message_stop":
                self.is_finished = True

    def _count(self, usage: dict[str, Any] | None) -> None:
        counts = {**usage, **(usage.get("server_tool_use") or {})} if usage else {}
        self._usage.update((name, count) for name, count in counts.items() if isinstance(count, int))

    def _open(self, index: int, block: Block) -> None:
        position = self._positions[index] = len(self._blocks)
        self._blocks.append(block)
        self._opened[position] = time.monotonic()
        if str(block.get("type")).endswith("tool_use"):
            block.setdefault("input", {})
            self._arguments[position] = []

    def _extend(self, position: int, delta: dict[str, Any]) -> None:
        block = self._blocks[position]
        match delta["type"]:
            case "input_json_delta":
                self._arguments.setdefault(position, []).append(str(delta["partial_json"]))
            case "signature_delta":
                block["signature"] = delta["signature"]
            case "citations_delta":
                block["citations"] = [*(block.get("citations") or []), delta["citation"]]
            # Known or not, a delta named after its block appends to the block's text fields.
            case kind if kind == f"{block.get('type')}_delta":
                for field, piece in delta.items():
                    if field != "type" and isinstance(piece, str):
                        self._pieces.setdefault((position, field), []).append(piece)

    def _close(self, position: int) -> None:
        block = self.content[position]
        opened = self._opened.pop(position, None)
        if is_thinking(block) and opened is not None:
            self.thinking_seconds[position] = round(time.monotonic() - opened, 2)
        for field in ("text", "thinking"):
            if isinstance(block.get(field), str):
                block[field] = _join_surrogate_pairs(block[field])
        if position in self._arguments:
            written = _join_surrogate_pairs("".join(self._arguments[position]))
            if not written.strip():
                del self._arguments[position]
            elif isinstance(arguments := _arguments_or_problem(written), dict):
                block["input"] = arguments
                del self._arguments[position]


def _join_surrogate_pairs(text: str) -> str:
    """A server may split an emoji's two halves across deltas."""
    return (
        text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    )


def _arguments_or_problem(written: str) -> dict[str, Any] | str:
    try:
        value = jsontext.parse(written)
    except ValueError as error:
        return str(error)
    return value if isinstance(value, dict) else "they are not a JSON object"


def problem_with_arguments(written: str) -> str | None:
    return found if isinstance(found := _arguments_or_problem(written), str) else None
