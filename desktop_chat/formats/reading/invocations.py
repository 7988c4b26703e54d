"""Bedrock invocation logs. They have no conversation id: a record continues one whose messages it extends."""

import json
from collections import Counter
from typing import Any, NamedTuple

import msgspec

from desktop_chat.conversation.logs import Log
from desktop_chat.formats.reading import bodies, streams
from desktop_chat.formats.reading.bodies import Json, fields_of
from desktop_chat.formats.reading.errors import Fault
from desktop_chat.formats.reading.times import seconds_of

_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class _Exchange(NamedTuple):
    log: Log
    path: list[int]
    """For each message, a number that stands for the whole history up to it."""
    was_rejected: bool


def is_record(value: object) -> bool:
    return isinstance(value, dict) and (
        value.get("schemaType") == "ModelInvocationLog" or ("operation" in value and "modelId" in value)
    )


def read(records: list[Any], notes: list[str]) -> list[Log]:
    histories: dict[tuple[int, bytes], int] = {}
    exchanges = []
    skipped: Counter[str] = Counter()
    for record in map(fields_of, records):
        source = fields_of(record.get("input"))
        if bodies.is_request(source.get("inputBodyJson")):
            log = _record_log(record)
            path = _path(log.body["messages"], histories)
            exchanges.append(_Exchange(log, path, record.get("errorCode") == "ValidationException"))
        else:
            skipped[
                "the request is stored in S3" if "inputBodyS3Path" in source else "it has no messages"
            ] += 1
    if not exchanges:
        raise Fault(f"no record can be read: {next(iter(skipped))} (record 1)")
    notes += [f"Records skipped because {reason}: {count}." for reason, count in skipped.items()]
    return _conversations(exchanges)


def _record_log(record: Json) -> Log:
    log = bodies.request_log(record["input"]["inputBodyJson"])
    log.has_setup, log.notes = True, []
    if str(record.get("operation")).startswith("Converse"):
        log.dialect = "converse"
    # The model travels in the URL, so the body lacks it.
    if "modelId" in record:
        log.body.setdefault("modelId" if log.dialect == "converse" else "model", record["modelId"])
    asked = len(log.body["messages"])
    _add_output(log, record)
    if (seconds := seconds_of(record.get("timestamp"))) is not None:
        log.times = dict.fromkeys(range(max(asked - 1, 0), len(log.body["messages"])), seconds)
    return log


def _add_output(log: Log, record: Json) -> None:
    output = fields_of(record.get("output"))
    response: Any = output.get("outputBodyJson")
    if isinstance(response, list):
        try:
            response = streams.response_in(response, log.notes)
        except Fault as fault:
            log.notes.append(f"The streamed response was skipped: {fault}.")
            return
    if bodies.is_response(response):
        bodies.add_response(log, response)
    elif record.get("errorCode"):
        log.notes.append(f"The request failed with {record['errorCode']}.")
    elif "outputBodyS3Path" in output:
        log.notes.append(f"The response is not in the log, but at {output['outputBodyS3Path']}.")
    else:
        log.notes.append("The record holds no Anthropic or Converse response.")


def _conversations(exchanges: list[_Exchange]) -> list[Log]:
    continued = {history for exchange in exchanges for history in exchange.path[:-1]}
    answered = {exchange.path[-1]: exchange.log for exchange in exchanges if exchange.log.ends_with_response}
    logs = []
    for log, path, was_rejected in exchanges:
        # A rejected request is what its owner came to see, even if a later one got through.
        if path and path[-1] in continued and not was_rejected:
            continue
        for position, history in enumerate(path[:-1]):
            if earlier := answered.get(history):
                log.replies[position] = earlier.replies[position]
                log.times |= {at: earlier.times[at] for at in (position - 1, position) if at in earlier.times}
        logs.append(log)
    return logs


def _path(messages: list[Any], histories: dict[tuple[int, bytes], int]) -> list[int]:
    path, history = [], -1
    for message in messages:
        history = histories.setdefault((history, _fingerprint(message)), len(histories))
        path.append(history)
    return path


def _fingerprint(message: Any) -> bytes:
    """Equal for a message and its echo in a later request, where cache marks and spelling may differ."""
    match message:
        case {"role": role, "content": str(text)}:
            message = [role, [text]]
        case {"role": role, "content": list(blocks)}:
            message = [role, [essence for block in blocks if (essence := _essence(block))]]
    try:
        return _encode_sorted(message)
    except UnicodeEncodeError:
        return json.dumps(message, sort_keys=True).encode()


def _essence(block: Any) -> Any:
    if not isinstance(block, dict):
        return block
    if "text" in block:
        return block["text"]
    if block.get("type") == "tool_use":
        return [block.get("id"), block.get("name"), block.get("input")]
    if call := fields_of(block.get("toolUse")):
        return [call.get("toolUseId"), call.get("name"), call.get("input")]
    if "cache_control" in block or "cachePoint" in block:
        return {name: value for name, value in block.items() if name not in ("cache_control", "cachePoint")}
    return block
