"""Puts a saved stream together as the response that it stands for."""

import base64
from collections.abc import Iterator
from typing import Any

from desktop_chat.conversation.jsontext import is_too_deep, json_or_text
from desktop_chat.formats.event_streams import events_in
from desktop_chat.formats.reading.bodies import Json, error_in, fields_of
from desktop_chat.formats.reading.errors import TOO_DEEP, Fault
lazy from desktop_chat.conversation.converse import block_to_converse
lazy from desktop_chat.conversation.converse.replies import StreamTranslator
lazy from desktop_chat.conversation.notices import RequestError
lazy from desktop_chat.conversation.stream import LiveReply

# What the translator and the assembler raise on an event of the wrong shape.
_MISFITS = (LookupError, TypeError, AttributeError, ValueError)


def is_start(event: object) -> bool:
    return isinstance(event, dict) and (event.get("type") == "message_start" or "messageStart" in event)


def response_in_frames(data: bytes, notes: list[str]) -> Json:
    """Bedrock's binary stream. For InvokeModel, each frame wraps one of Anthropic's events."""
    try:
        events = [_unwrapped(frame) for frame in events_in(data, "amazon.eventstream") or []]
    except _MISFITS as error:
        raise Fault(f"a frame of the stream is damaged ({error})") from error
    return response_in(events, notes)


def _unwrapped(frame: Json) -> Any:
    if frame["event"] == "chunk":
        return json_or_text(base64.b64decode(frame["data"]["bytes"]).decode())
    return {frame["event"]: frame["data"]} if isinstance(frame["data"], dict) else frame["data"]


def response_in(events: list[Any], notes: list[str]) -> Json:
    """The events are Anthropic's, or Converse's as boto3 yields them. The response has their dialect."""
    start = _only_start(events)
    is_converse = "messageStart" in start
    reply, translator = LiveReply(), StreamTranslator()
    number = 0
    try:
        for number, event in _whole_events(events, notes):  # noqa: B007 (the handler names it)
            if not is_converse:
                reply.add(event)
                continue
            for kind, fields in event.items():
                for translated in translator.translate(kind, fields):
                    reply.add(translated)
        reply.finish()
        content = list(map(block_to_converse, reply.content)) if is_converse else reply.content
    except (RequestError, *_MISFITS) as error:
        raise Fault(f"an event does not fit its stream (event {number})") from error
    if reply.stop_reason is None:
        notes.append("The stream is cut off before the end of the reply.")
    for position, fragment in reply.fragments.items():
        notes.append(f"The arguments in block {position} are incomplete, and were left out: {fragment[:200]}")
    usage = reply.usage
    message = {"role": "assistant", "content": content}
    return {
        **({"output": {"message": message}} if is_converse else message),
        "model": reply.model,
        "stop_reason": reply.stop_reason,
        "usage": {
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
        },
    }


def _only_start(events: list[Any]) -> Json:
    starts = [number for number, event in enumerate(events) if is_start(event)]
    if not starts:
        error = next(filter(None, map(error_in, events)), None)
        raise Fault("the stream has no start of a message (event 1)" + (f": {error}" if error else ""))
    if len(starts) > 1:
        raise Fault(f"a second reply starts; save each stream in a file of its own (event {starts[1] + 1})")
    return fields_of(events[starts[0]])


def _whole_events(events: list[Any], notes: list[str]) -> Iterator[tuple[int, Json]]:
    for number, event in enumerate(events, 1):
        if is_too_deep(event):
            raise Fault(f"{TOO_DEEP} (event {number})")
        if isinstance(event, dict):
            if error := error_in(event) or next(filter(None, map(error_in, event.values())), None):
                notes.append(f"The stream reports an error: {error}")
            yield number, event
        elif number < len(events):
            raise Fault(f"an event is not a JSON object (event {number})")
        elif event != "[DONE]":
            notes.append("The last event is cut off, and was skipped.")
