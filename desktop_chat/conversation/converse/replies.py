"""Converse's answers as Anthropic's: a whole message, or stream events."""

import base64
from collections.abc import Iterator

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.blocks import Block, text_block
from desktop_chat.conversation.converse.citations import citation_from_converse
from desktop_chat.conversation.converse.content import block_from_converse, is_run_by_bedrock
from desktop_chat.conversation.converse.extras import EXTRAS, Json, present, wrapped
from desktop_chat.conversation.stream import StreamEvent

_USAGE_NAMES = {
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cacheReadInputTokens": "cache_read_input_tokens",
    "cacheWriteInputTokens": "cache_creation_input_tokens",
}


def message_from_converse(response: Json) -> Json:
    content = [_reply_block(block) for block in response["output"]["message"]["content"]]
    return {"role": "assistant", "content": content, **_ending(response), "usage": _usage(response)}


class StreamTranslator:
    def __init__(self) -> None:
        self._open: dict[int, str] = {}
        """By index: the type of each block that is passed on piece by piece."""
        self._held: dict[int, tuple[Json, list[Json]]] = {}
        """By index: the start and the deltas of each block that means nothing until it is whole."""
        self._has_stopped = False

    def translate(self, kind: str, event: Json) -> Iterator[StreamEvent]:
        match kind:
            case "contentBlockDelta":
                yield from self._delta(event["contentBlockIndex"], event["delta"])
            case "contentBlockStart":
                yield from self._start(event["contentBlockIndex"], event["start"])
            case "contentBlockStop":
                yield from self._stop(event["contentBlockIndex"])
            case "messageStart":
                yield {"type": "message_start", "message": {"role": "assistant", "content": []}}
            case "messageStop":
                for index in list(self._held):
                    yield from self._stop(index)
                self._has_stopped = True
                yield {"type": "message_delta", "delta": _ending(event)}
            case "metadata":
                yield {"type": "message_delta", "delta": {}, "usage": _usage(event)}
                yield from self.finish()

    def finish(self) -> Iterator[StreamEvent]:
        """Usage follows messageStop, so the message ends only with that, or with the stream."""
        if self._has_stopped:
            self._has_stopped = False
            yield {"type": "message_stop"}

    def _start(self, index: int, start: Json) -> Iterator[StreamEvent]:
        if "toolUse" in start and not is_run_by_bedrock(start["toolUse"]):
            yield self._opened(index, _reply_block({"toolUse": {**start["toolUse"], "input": {}}}))
        elif start:
            self._held[index] = (start, [])

    def _delta(self, index: int, delta: Json) -> Iterator[StreamEvent]:
        piece = None if index in self._held else _piece(delta)
        if piece is None:
            if index not in self._open:
                self._held.setdefault(index, ({}, []))[1].append(delta)
            return
        # Text and reasoning have no start event.
        if index not in self._open and "toolUse" not in delta:
            thinking = {"type": "thinking", "thinking": "", "signature": ""}
            yield self._opened(index, thinking if "reasoningContent" in delta else text_block(""))
        yield {"type": "content_block_delta", "index": index, "delta": piece}

    def _stop(self, index: int) -> Iterator[StreamEvent]:
        if index in self._held:
            yield self._opened(index, _assembled(*self._held.pop(index)))
        if self._open.pop(index, None):
            yield {"type": "content_block_stop", "index": index}

    def _opened(self, index: int, block: Block) -> StreamEvent:
        self._open[index] = block["type"]
        return {"type": "content_block_start", "index": index, "content_block": block}


def _piece(delta: Json) -> Json | None:
    match delta:
        case {"text": text}:
            return {"type": "text_delta", "text": text}
        case {"toolUse": {"input": fragment}}:
            return {"type": "input_json_delta", "partial_json": fragment}
        case {"reasoningContent": {"text": text}}:
            return {"type": "thinking_delta", "thinking": text}
        case {"reasoningContent": {"signature": signature}}:
            return {"type": "signature_delta", "signature": signature}
        case {"citation": citation}:
            return {"type": "citations_delta", "citation": citation_from_converse(citation)}
    return None


def _assembled(start: Json, deltas: list[Json]) -> Block:
    kind = next(iter(start or deltas[0]), "")
    fields = start.get(kind, {})
    parts = [delta[kind] for delta in deltas if kind in delta]
    match kind:
        case "reasoningContent" if all("redactedContent" in part for part in parts):
            fields = {"redactedContent": _joined([part["redactedContent"] for part in parts])}
        case "toolUse" if start:
            fields = {**fields, "input": jsontext.parse("".join(part["input"] for part in parts) or "{}")}
        case "toolResult":
            fields = {**fields, "content": [item for part in parts for item in part]}
        case "image" if all("bytes" in part.get("source", ()) for part in parts):
            fields = {**fields, "source": {"bytes": _joined([part["source"]["bytes"] for part in parts])}}
        case _:
            # The whole block's shape is unknown, so it is kept for the eye and never sent.
            return {"type": f"{EXTRAS}_{kind}", "start": start, "deltas": deltas}
    return _reply_block({kind: fields})


def _joined(pieces: list[str]) -> str:
    return base64.b64encode(b"".join(map(base64.b64decode, pieces))).decode()


def _reply_block(block: Json) -> Block:
    # Bedrock marks an ordinary call with a type that its own request format does not list.
    if block.get("toolUse", {}).get("type") == "tool_use":
        block = {"toolUse": present({**block["toolUse"], "type": None})}
    # Anthropic takes these only from the user.
    is_foreign = block.keys() & {"image", "document", "toolResult", "searchResult"}
    return wrapped(block) if is_foreign else block_from_converse(block)


def _ending(event: Json) -> Json:
    details = (event.get("additionalModelResponseFields") or {}).get("stop_details")
    return {"stop_reason": event["stopReason"], "stop_details": details}


def _usage(event: Json) -> Json:
    return present({ours: event.get("usage", {}).get(theirs) for theirs, ours in _USAGE_NAMES.items()})
