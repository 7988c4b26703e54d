"""Where an imported conversation came from, and its log as messages and runs."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from desktop_chat.conversation import blocks
from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.converse import block_from_converse
from desktop_chat.conversation.logs import Log, ReplyFacts
from desktop_chat.conversation.messages import BEDROCK, ROOT, Message, Reply, paired_results
from desktop_chat.conversation.problems import Problem
from desktop_chat.conversation.runs import Run

UNREADABLE = "unreadable"


def place_of(problem: Problem) -> tuple[int, int] | None:
    """The index of its message, and of its block."""
    match = re.match(r"messages\.(\d+)(?:\.content\.(\d+))?", problem.path)
    return (int(match[1]), int(match[2] or 0)) if match else None


class Origin(Struct, kw_only=True):
    """The log's messages have the ids 1 to `count`."""

    name: str
    count: int
    log: Log
    """Without its messages, which are stored one by one."""
    ends_with_reply: bool = False
    findings: list[Problem] = []
    unchecked: list[str] = []
    repairs: list[str] = []
    repair_diff: str = ""
    repaired_root: int | None = None

    @property
    def errors(self) -> list[Problem]:
        return [finding for finding in self.findings if not finding.is_warning]

    def is_broken_along(self, path: list[int]) -> bool:
        """Whether a request that ends with this path would carry one of the log's faults."""
        kept = sum(message_id <= self.count for message_id in path)
        # Going on from a last reply answers its open calls, and mends it as it would one of our own.
        kept = min(kept, self.count - self.ends_with_reply)
        return any(place[0] < kept for place in map(place_of, self.errors) if place)


def source_of(message: Message) -> Any:
    return {"role": message.role, "content": message.content} if message.source is None else message.source[0]


def source_block(message: Message, position: int) -> Any:
    """None for a message that was not imported."""
    source = source_of(message) if message.is_imported else None
    content = source.get("content") if isinstance(source, dict) else None
    return content[position] if isinstance(content, list) else None


def readable_content(content: Any) -> list[Block]:
    """Blocks that the rest of the app can read, one for each of the source's."""
    if isinstance(content, str):
        return [blocks.text_block(content)]
    if not isinstance(content, list):
        return [] if content is None else [{"type": UNREADABLE, "value": content}]
    return [_readable_block(block) for block in content]


def _readable_block(block: Any) -> Block:
    if not isinstance(block, dict):
        return {"type": UNREADABLE, "value": block}
    # Each block is read in its own spelling, which in a broken log may be the other API's.
    if "type" not in block:
        return block_from_converse(block) if len(block) == 1 else {"type": UNREADABLE, "value": block}
    if not isinstance(block["type"], str):
        return {"type": UNREADABLE, "value": block}
    if block["type"] == "tool_result":
        content = block.get("content")
        # A value that its program forgot to turn into text reads as our own tools' values do.
        is_value = isinstance(content, dict | int | float) or (
            isinstance(content, list) and not all(isinstance(item, dict) for item in content)
        )
        return {**block, "content": [blocks.json_block(content)] if is_value else readable_content(content)}
    return block


def records_of(log: Log, first_id: int, first_run: int, setup: str) -> Iterator[tuple[Message, list[Run]]]:
    """Each message, with the runs that it completes. Only the last reply's open calls get waiting runs."""
    count, run_ids = len(log.body["messages"]), itertools.count(first_run)
    messages = [_message(log, index, first_id, setup) for index in range(count)]
    runs: list[Run] = []
    for index, message in enumerate(messages):
        calls = message.calls if message.reply else []
        if calls and index == count - 1:
            yield message, [_run(message, call, next(run_ids), None) for call in calls]
            return
        # The first message after a reply names all of its runs, even where later ones hold their results.
        yield replace(message, runs=[run.id for run in runs]) if runs else message, runs
        pairs = paired_results(message, (messages[at] for at in range(index + 1, count))) if calls else {}
        results = {position: answer.content[at] for position, (answer, at) in pairs.items()}
        runs = [_run(message, c, next(run_ids), results[c.position]) for c in calls if c.position in results]


def _message(log: Log, index: int, first_id: int, setup: str) -> Message:
    source = log.body["messages"][index]
    is_object = isinstance(source, dict)
    content = (
        readable_content(source.get("content")) if is_object else [{"type": UNREADABLE, "value": source}]
    )
    is_reply = is_object and source.get("role") == "assistant"
    is_as_read = source == {"role": "assistant" if is_reply else "user", "content": content}
    return Message(
        id=first_id + index,
        parent=first_id + index - 1 if index else ROOT,
        role="assistant" if is_reply else "user",
        content=content,
        created=log.times.get(index, 0.0),
        reply=_reply(log, log.replies.get(index, ReplyFacts()), content, setup) if is_reply else None,
        is_imported=True,
        source=None if is_as_read else (source,),
    )


def _reply(log: Log, facts: ReplyFacts, content: list[Block], setup: str) -> Reply:
    reason = facts.stop_reason or ("tool_use" if blocks.calls_in(content) else "end_turn")
    provider = BEDROCK if log.dialect == "converse" else "anthropic"
    return Reply(provider=provider, model=facts.model, stop_reason=reason, usage=facts.usage, setup=setup)


def _run(reply: Message, call: blocks.Call, run_id: int, result: Block | None) -> Run:
    run = Run(
        id=run_id,
        message=reply.id,
        position=call.position,
        call_id=call.id,
        tool=call.name,
        arguments=call.arguments,
        created=reply.created,
    )
    if result is not None:
        run.state, run.source, run.returned = "done", "Imported", result["content"]
        run.outcome = "error" if result.get("is_error") else "ok"
    return run
