"""Turns a scripted reply into the Messages API's message and stream events."""

import json
import uuid

from tests.support.api_signatures import THINKING_BLOCKS, Prefix, token_of
from tests.support.replies import Call, Thinking


def new_id(kind):
    return f"{kind}_{uuid.uuid4().hex[:24]}"


def encode_json(value):
    # backslashreplace turns a scripted lone surrogate into its JSON escape.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def encode_event(event):
    return b"event: %s\ndata: %s\n\n" % (event["type"].encode(), encode_json(event))


def error_body(error):
    return {"type": "error", "error": {"type": error.type, "message": error.message}}


def build_message(reply, request, ledger):
    """The whole reply, with its thinking signed for this request."""
    body = request.body
    prefix = Prefix.after(body)
    content = []
    for scripted in reply.blocks:
        block = _build_block(scripted, prefix)
        if isinstance(scripted, Call) and request.provider == "bedrock":
            del block["caller"]
        if isinstance(scripted, dict) and block["type"] in THINKING_BLOCKS:
            ledger.seals[token_of(block)] = prefix.seal(block.get("thinking", ""))
        prefix.add("assistant", block)
        content.append(block)
    if reply.stop_reason == "pause_turn":
        ledger.note_pause(content)
    stop_sequences = body.get("stop_sequences") or [None]
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "stop_reason": reply.stop_reason,
        "stop_sequence": stop_sequences[0] if reply.stop_reason == "stop_sequence" else None,
        "stop_details": reply.stop_details,
        "usage": {
            "input_tokens": len(request.raw) // 4,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
            "output_tokens": 1 + len(encode_json(content)) // 4,
        },
    }


def stream_events(reply, message):
    ending = {key: message[key] for key in ("stop_reason", "stop_sequence", "stop_details")}
    opening = {"content": [], "usage": message["usage"] | {"output_tokens": 1}} | dict.fromkeys(ending)
    yield {"type": "message_start", "message": message | opening}
    for index, (scripted, block) in enumerate(zip(reply.blocks, message["content"], strict=True)):
        emptied, deltas = _split_block(reply, scripted, block)
        yield {"type": "content_block_start", "index": index, "content_block": block | emptied}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _build_block(scripted, prefix):
    match scripted:
        case str():
            return {"type": "text", "text": scripted}
        case Thinking(text):
            return {"type": "thinking", "thinking": text, "signature": prefix.seal(text).encode()}
        case Call(name, arguments_json, call_id):
            return {
                "type": "tool_use",
                "id": call_id or new_id("toolu"),
                "name": name,
                "input": _parse_arguments(arguments_json),
                "caller": {"type": "direct"},
            }
    return scripted


def _parse_arguments(arguments_json):
    try:
        return json.loads(arguments_json)
    except json.JSONDecodeError:
        return {}  # An empty or cut-off fragment leaves the input as it started.


def _split_block(reply, scripted, block):
    """Return the fields that start out empty, and the deltas that fill them."""

    def deltas(kind, key, text):
        return [{"type": kind, key: piece} for piece in reply.pieces(text)]

    match scripted:
        case str():
            return {"text": ""}, deltas("text_delta", "text", scripted)
        case Thinking(text):
            signature = {"type": "signature_delta", "signature": block["signature"]}
            return {"thinking": "", "signature": ""}, [*deltas("thinking_delta", "thinking", text), signature]
        case Call(_, arguments_json):
            return {"input": {}}, deltas("input_json_delta", "partial_json", arguments_json)
    return {}, []
