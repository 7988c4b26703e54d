"""Tells the stand-in's messages, events and errors as Bedrock does, in real event-stream frames."""

import base64
import struct
import zlib

from tests.support.api_events import encode_json

EVENT_STREAM = "application/vnd.amazon.eventstream"
ERROR_CODES = {
    400: "ValidationException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}


def frame(name, payload, kind="event"):
    fields = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = encode_json(payload)
    prelude = struct.pack(">II", len(headers) + len(body) + 16, len(headers))
    start = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return start + struct.pack(">I", zlib.crc32(start))


def error_code(error):
    """A script may give Bedrock's own code as the type."""
    if error.type.endswith("Exception"):
        return error.type
    return ERROR_CODES.get(error.status, "InternalServerException")


def converse_response(message):
    content = [_block(block) for block in message["content"]]
    return (
        {"output": {"message": {"role": "assistant", "content": content}}} | _stop(message) | _meta(message)
    )


def encode_frames(event, message):
    """The frames for one Anthropic event, so that a fault falls at the same place for both providers."""
    place = {"contentBlockIndex": event.get("index"), "p": "abcdefghijklmnop"}
    match event["type"]:
        case "message_start":
            return frame("messageStart", {"role": "assistant"})
        case "content_block_start":
            return b"".join(frame(name, place | part) for name, part in _opening(event["content_block"]))
        case "content_block_delta":
            return frame("contentBlockDelta", place | {"delta": _delta(event["delta"])})
        case "content_block_stop":
            return frame("contentBlockStop", place)
        case "message_delta":
            return frame("messageStop", _stop(message))
        case "message_stop":
            return frame("metadata", _meta(message))
        case "error":
            kind = event["error"]["type"]
            name = kind if kind.endswith("Exception") else "serviceUnavailableException"
            return frame(name, {"message": event["error"]["message"]}, "exception")
    return b""


def _block(block):
    match block:
        case {"type": "text"}:
            return {"text": block["text"]}
        case {"type": "thinking"}:
            text = {"text": block["thinking"], "signature": block.get("signature", "")}
            return {"reasoningContent": {"reasoningText": text}}
        case {"type": "redacted_thinking"}:
            return {
                "reasoningContent": {"redactedContent": base64.b64encode(block["data"].encode()).decode()}
            }
        case {"type": "tool_use"}:
            return {"toolUse": {"toolUseId": block["id"], "name": block["name"], "input": block["input"]}}
    return {block["type"]: block}


def _opening(block):
    """Only a call has a start event. A block that was scripted as a dict arrives whole."""
    match _block(block):
        case {"toolUse": call}:
            arguments = call.pop("input")
            yield "contentBlockStart", {"start": {"toolUse": call}}
            deltas = [{"toolUse": {"input": encode_json(arguments).decode()}}] if arguments else []
        case {"reasoningContent": {"reasoningText": text}}:
            deltas = [{"reasoningContent": {name: value}} for name, value in text.items() if value]
        case whole:
            deltas = [] if whole == {"text": ""} else [whole]
    for delta in deltas:
        yield "contentBlockDelta", {"delta": delta}


def _delta(delta):
    match delta["type"]:
        case "text_delta":
            return {"text": delta["text"]}
        case "input_json_delta":
            return {"toolUse": {"input": delta["partial_json"]}}
        case "thinking_delta":
            return {"reasoningContent": {"text": delta["thinking"]}}
    return {"reasoningContent": {"signature": delta["signature"]}}


def _stop(message):
    details = message["stop_details"] and {"stop_details": message["stop_details"]}
    return {"stopReason": message["stop_reason"]} | (
        {"additionalModelResponseFields": details} if details else {}
    )


def _meta(message):
    sent, written = message["usage"]["input_tokens"], message["usage"]["output_tokens"]
    usage = {"inputTokens": sent, "outputTokens": written, "totalTokens": sent + written}
    return {"usage": usage, "metrics": {"latencyMs": 1}}
