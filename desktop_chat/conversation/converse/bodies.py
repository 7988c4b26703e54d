"""Whole request bodies, both ways. A Converse body here includes its modelId."""

from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.converse.caching import add_automatic_points, read_marked, write_marked
from desktop_chat.conversation.converse.content import as_list, block_from_converse, block_to_converse
from desktop_chat.conversation.converse.extras import Json, present, with_extras, write_losslessly
from desktop_chat.conversation.converse.tools import read_tool_config, write_tool_config

# By Converse's section: our name for each of its fields.
_SETTINGS = {
    "inferenceConfig": {
        "maxTokens": "max_tokens",
        "stopSequences": "stop_sequences",
        "temperature": "temperature",
        "topP": "top_p",
    },
    "additionalModelRequestFields": {"thinking": "thinking", "top_k": "top_k"},
}


def to_converse(body: Json) -> Json:
    return write_losslessly(body, _write)


def from_converse(request: Json) -> Json:
    system = read_marked(request.get("system", ()), block_from_converse)
    is_plain = len(system) == 1 and system[0] == text_block(system[0].get("text", ""))
    effort = request.get("outputConfig", {}).get("effort")
    body = {
        "model": request.get("modelId"),
        "system": system[0]["text"] if is_plain else system or None,
        **read_tool_config(request.get("toolConfig", {})),
        "messages": [
            {"role": message["role"], "content": read_marked(message["content"], block_from_converse)}
            for message in request.get("messages", ())
        ],
        "output_config": {"effort": effort} if effort else None,
    }
    for section, names in _SETTINGS.items():
        body |= {ours: request.get(section, {}).get(theirs) for theirs, ours in names.items()}
    body = present(body)
    return with_extras(body, _write(body), request)


def _write(body: Json) -> Json:
    messages = [
        {"role": message["role"], "content": write_marked(as_list(message["content"]), block_to_converse)}
        for message in body["messages"]
    ]
    effort = body.get("output_config", {}).get("effort")
    # What rarely changes comes first, so that stored bodies share their beginnings.
    request = {
        "modelId": body.get("model"),
        "system": write_marked(as_list(body.get("system") or None), block_to_converse) or None,
        "toolConfig": write_tool_config(body, messages),
        "messages": messages,
        "outputConfig": {"effort": effort} if effort else None,
    }
    for section, names in _SETTINGS.items():
        request[section] = present({theirs: body.get(ours) for theirs, ours in names.items()}) or None
    request = present(request)
    if body.get("cache_control"):
        add_automatic_points(request, body["cache_control"])
    return request
