"""Turns a branch into messages that the API accepts, whatever happened on it."""

import hashlib
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from msgspec import Struct

from desktop_chat.conversation import blocks
from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.converse.travel import Journey
from desktop_chat.conversation.jsontext import to_storage, to_wire
from desktop_chat.conversation.messages import Message, Trim, answers_in
from desktop_chat.conversation.options import Setup

CLEARED = "(This result was cleared to make room. Call the tool again if you need it.)"
GO_ON = "Please go on."
NO_OUTPUT = "(no output)"
NO_RESULT = "This call was not run."


class History(Struct, frozen=True):
    messages: list[dict[str, Any]]
    prefix: str
    """The hash to store with the reply."""
    thinking_left_out: list[int]
    left_behind: list[str]
    """What cannot travel to this provider, of the messages that go there for the first time."""
    accepted: int = 0
    """How many of the messages this account has already taken, exactly as they are now."""


def sendable_history(
    branch: Sequence[Message], setup: Setup, account: str, provider: str, *, drop_thinking: bool = False
) -> History:
    trim = current_trim(branch)
    kept = kept_messages(branch)
    already_out = {id_ for message in branch if message.reply for id_ in message.reply.thinking_left_out}
    abandoned = _abandoned_server_calls(kept)
    writer = _Writer(setup)
    journey = Journey(provider)
    newly_out, accepted = [], 0
    said: list[Block] = []
    for message, following in pairwise([*kept, None]):
        assert message is not None
        if message.role == "user":
            said += journey.content_of(message)
            if following is None or len(answers_in([message, following])) == 1:
                writer.add_user(said, clear_results=message.id < trim.results_before)
                said = []
            continue
        content = [
            block
            for block in journey.content_of(message)
            if not blocks.is_blank_text(block)
            and not blocks.is_unsigned_thinking(block)
            and not (blocks.is_server_call(block) and block.get("id") in abandoned)
        ]
        # The API refuses thinking as the last block of a finished turn.
        while following and following.role == "user" and content and blocks.is_thinking(content[-1]):
            content.pop()
        content = writer.with_legal_calls(content)
        reply = message.reply
        is_bound = reply is not None and reply.account == account and reply.prefix == writer.prefix
        accepted = len(writer.messages) if is_bound else accepted
        if any(map(blocks.is_thinking, content)):
            is_valid = is_bound and journey.is_home(message) and _is_intact(message, content)
            if message.id in already_out or drop_thinking or not is_valid:
                content = [block for block in content if not blocks.is_thinking(block)]
                if message.id not in already_out:
                    newly_out.append(message.id)
        writer.add_assistant(content)
    writer.add_user([], clear_results=False)
    # Only the API that paused a reply can take it up again. To another it would be a prefill.
    if kept and kept[-1].continues_turn and not kept[-1].calls and not journey.is_home(kept[-1]):
        writer.add_user([blocks.text_block(GO_ON)], clear_results=False)
    last_visit = next((message.id for message in reversed(branch) if journey.is_home(message)), 0)
    left_behind = dict.fromkeys(phrase for id_, phrase in journey.left_behind if id_ >= last_visit)
    return History(writer.messages, writer.prefix, newly_out, list(left_behind), accepted)


def kept_messages(branch: Sequence[Message]) -> list[Message]:
    first = current_trim(branch).messages_before
    return [m for m in branch if m.id >= first and not (m.reply and m.reply.is_discarded)]


def current_trim(branch: Sequence[Message]) -> Trim:
    return next((message.trim for message in reversed(branch) if message.trim), Trim())


def tighter_trim(branch: Sequence[Message], next_id: int) -> Trim | None:
    """The mildest further cut: old results, then the older half of the turns, then the newest results."""
    trim = current_trim(branch)
    sent = [message for message in branch if message.id >= trim.messages_before]
    results = [m.id for m in sent if m.is_results and m.id >= trim.results_before]
    prompts = [m.id for m in sent if m.is_prompt]
    if results and results[0] != branch[-1].id:
        return Trim(branch[-1].id, trim.messages_before)
    if len(prompts) > 1:
        return Trim(trim.results_before, prompts[len(prompts) // 2])
    if results:
        return Trim(next_id + 1, trim.messages_before)
    return None


def _is_intact(message: Message, content: list[Block]) -> bool:
    """Whether the reply goes out as it came, up to its last thinking: a signature covers those blocks too."""
    end = max(position for position, block in enumerate(content) if blocks.is_thinking(block)) + 1
    received = [block for block in message.content if not blocks.is_blank_text(block)]
    return to_wire(content[:end]) == to_storage(received[:end])


def _abandoned_server_calls(messages: Sequence[Message]) -> list[Any]:
    """Server-side calls that were still open when the user wrote again."""
    abandoned: list[Any] = []
    waiting: list[Any] = []
    for message in messages:
        if message.role == "assistant":
            for block in message.content:
                if blocks.is_server_call(block):
                    waiting.append(block.get("id"))
                elif waiting and block.get("tool_use_id") in waiting:
                    waiting.remove(block["tool_use_id"])
        elif waiting and message.is_prompt:
            abandoned += waiting
            waiting = []
    return abandoned


def _legal_name(name: str) -> str:
    """Converse's limit of 64 is the stricter one, so a conversation can move between providers."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64] or "_"


class _Writer:
    """Collects wire messages: roles alternate, ids are unique, and every call gets exactly one result."""

    def __init__(self, setup: Setup) -> None:
        self.messages: list[dict[str, Any]] = []
        self._hash = hashlib.sha256(setup.digest.encode())
        self._stored_ids: dict[str, str] = {}
        """By the id that is sent."""
        self._open_calls: list[str] = []

    @property
    def prefix(self) -> str:
        return self._hash.hexdigest()[:32]

    def with_legal_calls(self, content: list[Block]) -> list[Block]:
        return [self._call(block) if block.get("type") == "tool_use" else block for block in content]

    def add_assistant(self, content: list[Block]) -> None:
        if self._open_calls:
            self.add_user([], clear_results=False)
        self._open_calls = [call.id for call in blocks.calls_in(content)]
        self._add("assistant", content)

    def add_user(self, content: list[Block], *, clear_results: bool) -> None:
        stored = blocks.results_for([self._stored_ids[call_id] for call_id in self._open_calls], content)
        results = [
            self._result(call_id, None if at is None else content[at], clear_results)
            for call_id, at in zip(self._open_calls, stored, strict=True)
        ]
        self._open_calls = []
        rest = [b for b in content if b.get("type") != "tool_result" and not blocks.is_blank_text(b)]
        self._add("user", results + rest)

    def _call(self, block: Block) -> Block:
        call_id = _legal_name(str(block.get("id", "")))
        while call_id in self._stored_ids:
            call_id = hashlib.sha256(f"{call_id}{len(self._stored_ids)}".encode()).hexdigest()[:24]
        self._stored_ids[call_id] = str(block.get("id", ""))
        arguments = block.get("input")
        return {
            **block,
            "id": call_id,
            "name": _legal_name(str(block.get("name", ""))),
            "input": arguments if isinstance(arguments, dict) else {},
        }

    @staticmethod
    def _result(call_id: str, stored: Block | None, clear: bool) -> Block:
        if stored is None:
            return blocks.result_block(call_id, [blocks.text_block(NO_RESULT)], is_error=True)
        content = [block for block in stored["content"] if not blocks.is_blank_text(block)]
        if clear or not content:
            content = [blocks.text_block(CLEARED if clear else NO_OUTPUT)]
        return {**stored, "tool_use_id": call_id, "content": content}

    def _add(self, role: str, content: list[Block]) -> None:
        if not content:
            return
        self._hash.update(role.encode() + to_wire(content))
        if self.messages and self.messages[-1]["role"] == role:
            self.messages[-1]["content"] += content
        else:
            self.messages.append({"role": role, "content": content})
