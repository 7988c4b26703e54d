"""What the rest of the application takes for granted about records, and so an archive must prove."""

import json
import math
import re
from collections.abc import Sequence

import msgspec

from desktop_chat.conversation.archive import Archive, unpacked
from desktop_chat.conversation.attachments import attachments_of
from desktop_chat.conversation.blocks import Block, calls_in
from desktop_chat.conversation.jsontext import MAX_NESTING
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.options import Setup
from desktop_chat.conversation.runs import Run

MAX_REQUEST_CHARACTERS = 256_000_000
_MAX_DEPTH = MAX_NESTING + 20  # Arguments at their limit still sit inside a block and a record.
_MAX_COUNT = 2**31 - 1  # What Qt can hold.
_MAX_TIME = 3e10  # What every platform can show as a date.
_DEFINITION = {"name": str, "description": str, "input_schema": dict}


def check(archive: Archive) -> None:
    """Raises ValueError with the first fault."""
    _check_values(archive.summary, "the summary")
    _check_values(archive.options, "the options")
    _require(re.fullmatch("[0-9a-z]{1,64}", archive.summary.id), "its id is not valid")
    _require(archive.summary.updated >= 0, "its date is not valid")
    _require(0 <= archive.head <= len(archive.messages), "its head is not one of its messages")
    for kind, ids in (
        ("messages", [message.id for message in archive.messages]),
        ("runs", [run.id for run in archive.runs]),
        ("attempts", [attempt.id for attempt in archive.attempts]),
    ):
        _require(ids == list(range(1, len(ids) + 1)), f"its {kind} are not numbered in order from 1")
    for message in archive.messages:
        _check_message(message, archive.runs)
    files = [file for message in archive.messages for file in attachments_of(message)]
    files += [*archive.attached, *(file for message in archive.waiting for file in message.attachments)]
    _require(all(file.is_well_formed for file in files), "an attachment is damaged")
    for run in archive.runs:
        _check_run(run, archive.messages)
    for attempt in archive.attempts:
        where = f"attempt {attempt.id}"
        _check_values(attempt, where)
        ids = [attempt.parent, attempt.reply or attempt.parent]
        _require(all(0 < id_ <= len(archive.messages) for id_ in ids), f"{where} names a missing message")
    _check_import(archive)
    _check_setups(archive)
    _check_traffic(archive)


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _check_values(value: object, where: str, depth: int = 0) -> None:
    """Only our own fields have limits: a tool's arguments may hold any number."""
    if depth > _MAX_DEPTH:
        raise ValueError(f"{where} is nested too deeply")
    if isinstance(value, msgspec.Struct):
        for name, field in msgspec.structs.asdict(value).items():
            if isinstance(field, int | float) and name != "arguments":
                limit = _MAX_COUNT if isinstance(field, int) else _MAX_TIME
                _require(abs(field) <= limit, f"“{name}” of {where} is out of range")
            _check_values(field, where, depth + 1)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _check_values(item, where, depth + 1)
    elif isinstance(value, float):
        _require(math.isfinite(value), f"{where} holds a number that is out of range")


def _check_blocks(content: Sequence[Block], where: str) -> None:
    for block in content:
        _require(isinstance(block, dict), f"{where} holds something that is not a block")
        _require(isinstance(block.get("type", ""), str), f"{where} holds a block whose type is not text")
        if block.get("type") == "tool_result":
            _require(isinstance(block.get("content"), list), f"{where} holds a result without content")
            _check_blocks(block["content"], where)


def _check_message(message: Message, runs: list[Run]) -> None:
    where = f"message {message.id}"
    _check_values(message, where)
    _check_blocks(message.content, where)
    _require(0 <= message.parent < message.id, f"the parent of {where} does not come before it")
    _require(all(0 < id_ <= len(runs) for id_ in message.runs), f"{where} names a missing run")


def _check_run(run: Run, messages: list[Message]) -> None:
    where = f"run {run.id}"
    _check_values(run, where)
    _check_blocks([*run.returned, *run.content, *run.sent], where)
    content = messages[run.message - 1].content if 0 < run.message <= len(messages) else []
    calls = calls_in(content[run.position : run.position + 1]) if run.position >= 0 else []
    _require([call.name for call in calls] == [run.tool], f"{where} does not belong to a call")
    _require(0 <= (run.left_head or 0) <= len(messages), f"{where} names a missing message")
    _require(run.state != "held" or run.pauses, f"{where} is held without a pause")
    needs_outcome = run.state == "done" or (run.pause and run.pause.stage == "after")
    _require(run.outcome or not needs_outcome, f"{where} has no outcome")


def _check_import(archive: Archive) -> None:
    for definition in archive.options.definitions or ():
        # Any other field would go into the tool, and could switch its approval off.
        shape = {name: type(value) for name, value in definition.items()}
        _require(shape == _DEFINITION, "a tool definition is not a name, a description and a schema")
    if origin := archive.origin:
        _check_values(origin, "its origin")
        ids = (origin.count, origin.repaired_root or 0)
        _require(all(0 <= id_ <= len(archive.messages) for id_ in ids), "its origin names a missing message")


def _check_setups(archive: Archive) -> None:
    digests = {attempt.setup for attempt in archive.attempts}
    digests |= {message.reply.setup for message in archive.messages if message.reply and message.reply.setup}
    for digest in digests:
        _require(digest in archive.blobs, "a set-up is missing")
        try:
            setup = msgspec.convert(json.loads(unpacked(archive.blobs[digest])), Setup)
        except RecursionError as error:
            raise ValueError("a set-up is nested too deeply") from error
        _check_values(setup, "a set-up")
        _require(all(isinstance(tool.get("name"), str) for tool in setup.tools), "a tool has no name")


def _check_traffic(archive: Archive) -> None:
    sizes: list[int] = []
    for previous, piece in archive.links:
        is_linked = previous is None or 0 <= previous < len(sizes)
        _require(is_linked and 0 <= piece < len(archive.pieces), "a request body has a missing piece")
        sizes.append((0 if previous is None else sizes[previous]) + len(archive.pieces[piece]))
        # A small file could otherwise repeat one piece until memory runs out.
        _require(sizes[-1] <= MAX_REQUEST_CHARACTERS, "a request body is too large")
    attempts = [traffic.attempt for traffic in archive.traffic]
    _require(attempts == [attempt.id for attempt in archive.attempts], "traffic and attempts do not match")
    for traffic in archive.traffic:
        is_there = traffic.request is None or 0 <= traffic.request < len(sizes)
        _require(is_there, f"the request of attempt {traffic.attempt} is missing")
