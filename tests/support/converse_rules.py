"""What Converse rejects, and its request in the Anthropic shape, to which Claude's own rules then apply."""

import base64
import json
import re
from functools import cache

from tests.support.api_rules import InvalidRequest

MODEL_PREFIX = "global.anthropic."


def read_converse(request, model_id):
    _check_shape("body", request | {"modelId": "in-the-path"}, _request_shape())
    _require("modelId" not in request, "modelId belongs in the path.")
    messages, config = request["messages"], request.get("toolConfig")
    _check_messages(messages, config)
    tools = config["tools"] if config else []
    every = [*request.get("system", []), *tools, *(block for each in messages for block in each["content"])]
    _require(sum("cachePoint" in item for item in every) <= 4, "A maximum of 4 cache points may be provided.")
    inference, extra = request.get("inferenceConfig", {}), request.get("additionalModelRequestFields", {})
    _require(extra.keys() <= {"thinking", "top_k"}, "Extra inputs are not permitted")
    _require(
        inference.get("temperature", 1) == 1
        or extra.get("thinking", {}).get("type") not in ("enabled", "adaptive"),
        "`temperature` may only be set to 1 when thinking is enabled.",
    )
    choices = [{"type": kind} | fields for kind, fields in (config or {}).get("toolChoice", {}).items()]
    body = {
        "model": model_id.removeprefix(MODEL_PREFIX),
        "max_tokens": inference.get("maxTokens", 4096),
        "system": "".join(block.get("text", "") for block in request.get("system", [])),
        "tools": [_tool(tool["toolSpec"]) for tool in tools if "toolSpec" in tool],
        "tool_choice": choices and choices[0],
        "messages": [{"role": each["role"], "content": _blocks(each["content"])} for each in messages],
        "thinking": extra.get("thinking"),
        "output_config": request.get("outputConfig"),
        "stop_sequences": inference.get("stopSequences"),
        "cache_control": "cachePoint" in messages[-1]["content"][-1] and {"type": "ephemeral"},
    }
    return {name: value for name, value in body.items() if value}


def _require(condition, message):
    if not condition:
        raise InvalidRequest(message)


@cache
def _request_shape():
    import botocore.session

    model = botocore.session.Session().get_service_model("bedrock-runtime")
    return model.operation_model("ConverseStream").input_shape


def _check_shape(path, value, shape):
    """Against AWS's service model, with the patterns and limits that botocore leaves to the server."""
    kind, limits = shape.type_name, shape.metadata
    if kind == "structure" and shape.is_document_type:
        return
    types = {"structure": dict, "map": dict, "list": list, "integer": int, "float": (int, float)}
    _require(isinstance(value, (types | {"boolean": bool}).get(kind, str)), f"{path} should be a {kind}")
    size = value if kind in ("integer", "float", "boolean") else len(value)
    _require(limits.get("min", size) <= size <= limits.get("max", size), f"{path} is out of range")
    _require(value in limits.get("enum", [value]), f"{path} is not an allowed value")
    if kind == "string" and "pattern" in limits:
        _require(re.fullmatch(limits["pattern"], value), f"{path} must match {limits['pattern']}")
    elif kind == "list":
        for index, item in enumerate(value):
            _check_shape(f"{path}.{index}", item, shape.member)
    elif kind == "structure":
        _require(set(shape.required_members) <= value.keys(), f"{path} needs {shape.required_members}")
        _require(not shape.is_tagged_union or len(value) == 1, f"{path} must have exactly one key")
        for name, item in value.items():
            _require(name in shape.members, f"{path}.{name} is not permitted")
            _check_shape(f"{path}.{name}", item, shape.members[name])


def _check_messages(messages, config):
    _require(messages, "A conversation must start with a user message.")
    names = []
    for index, message in enumerate(messages):
        kinds = {kind for block in message["content"] for kind in block}
        _require(kinds - {"cachePoint"}, f"The content field at messages.{index} is empty.")
        _require(message["role"] == ("user", "assistant")[index % 2], "Roles must alternate, from the user.")
        _require(
            config or not kinds & {"toolUse", "toolResult"},
            "The toolConfig field must be defined when using toolUse and toolResult content blocks.",
        )
        _require("document" not in kinds or "text" in kinds, "A text block must be included with documents.")
        names += [block["document"]["name"] for block in message["content"] if "document" in block]
    _require(len(names) == len(set(names)), "Messages can't contain duplicate document names.")
    for name in names:
        _require(re.fullmatch(r"([a-zA-Z0-9()\[\]-] ?)+", name), "The document name has illegal characters.")


def _tool(spec):
    rest = {name: value for name, value in spec.items() if name != "inputSchema"}
    return rest | {"input_schema": spec["inputSchema"]["json"]}


def _blocks(content):
    return [_block(block) for block in content if "cachePoint" not in block]


def _block(block):
    [(kind, value)] = block.items()
    match kind:
        case "text":
            return {"type": "text", "text": value}
        case "json":
            _require(isinstance(value, dict), "The format of the value at toolResult.json is invalid.")
            return {"type": "text", "text": json.dumps(value, ensure_ascii=False)}
        case "citationsContent":
            return {"type": "text", "text": "".join(part["text"] for part in value["content"])}
        case "reasoningContent" if "redactedContent" in value:
            return {"type": "redacted_thinking", "data": base64.b64decode(value["redactedContent"]).decode()}
        case "reasoningContent":
            text = value["reasoningText"]
            return {"type": "thinking", "thinking": text["text"], "signature": text.get("signature", "")}
        case "toolUse":
            return {
                "type": "tool_use",
                "id": value["toolUseId"],
                "name": value["name"],
                "input": value["input"],
            }
        case "toolResult":
            failed = {"is_error": True} if value.get("status") == "error" else {}
            content = _blocks(value["content"])
            return {"type": "tool_result", "tool_use_id": value["toolUseId"], "content": content} | failed
        case "image":
            source = {"media_type": f"image/{value['format']}", "data": value["source"]["bytes"]}
            return {"type": "image", "source": {"type": "base64"} | source}
    return {"type": kind, kind: value}
