"""Reads a conversation's records for the inspector. Heavy parsing happens off the calling thread."""

import asyncio
import json
from typing import Any, NamedTuple

from desktop_chat.conversation import changes, rules
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.converse import from_converse
from desktop_chat.conversation.messages import BEDROCK
from desktop_chat.conversation.origins import place_of, readable_content
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.standing import failures_before
from desktop_chat.conversation.timeline import Key, Step, step_of
from desktop_chat.conversation.tree import Conversation
from desktop_chat.workspace.chat import Chat


class Exchange(NamedTuple):
    attempt: Attempt
    request: bytes
    response: bytes


def all_steps(chat: Chat) -> dict[Key, Step]:
    """Of every branch, including changes that are still on their way to the disk."""
    return _with_unsaved(chat, chat.journal.records.steps())


async def all_steps_in_thread(chat: Chat) -> dict[Key, Step]:
    return _with_unsaved(chat, await chat.journal.records.steps_in_thread())


def _with_unsaved(chat: Chat, stored: list[Step]) -> dict[Key, Step]:
    steps = {step.key: step for step in stored}
    if chat.custody.holds_lock:
        conversation = chat.conversation
        for message_id in conversation.branch[-3:]:
            recent = [
                *map(step_of, conversation.runs(message_id)),
                *map(step_of, conversation.attempts(message_id)),
            ]
            steps.update((step.key, step) for step in recent)
    return steps


def run_of(conversation: Conversation, step: Step) -> Run:
    return next(run for run in conversation.runs(step.message) if run.id == step.id)


def attempt_of(conversation: Conversation, step: Step) -> Attempt:
    return next(attempt for attempt in conversation.attempts(step.message) if attempt.id == step.id)


async def exchange(chat: Chat, attempt: Attempt) -> Exchange:
    records = chat.journal.records
    await records.commit()
    return Exchange(
        attempt, await records.request_bytes(attempt.id), await records.response_bytes(attempt.id)
    )


def previous_attempt(conversation: Conversation, attempt: Attempt) -> Attempt | None:
    """The last one sent before it, for the same message, the one it replaced, or the nearest above."""
    # Or the first request after a long import would search all of it.
    if attempt.id == 1:
        return None
    path = conversation.path_to(attempt.parent)
    siblings = conversation.siblings(attempt.parent)
    # On a new branch, what matters is how it differs from the branch that it replaced.
    replaced = siblings[: siblings.index(attempt.parent)][-1:]
    for message_id in [attempt.parent, *replaced, *reversed(path[:-1])]:
        earlier = [a for a in conversation.attempts(message_id) if a.id < attempt.id and a.url]
        on_branch = [a for a in earlier if attempt.is_sample or not a.is_sample]
        if message_id != attempt.parent:
            on_branch = [a for a in on_branch if a.reply in path] or on_branch
        if on_branch:
            return on_branch[-1]
    return None


async def changes_in(chat: Chat, attempt: Attempt) -> changes.Changes | None:
    """None for a request that was never sent."""
    after = await exchange(chat, attempt)
    if not after.request:
        return None
    previous = previous_attempt(chat.conversation, attempt)
    before = previous and await exchange(chat, previous)
    return await asyncio.to_thread(lambda: changes.compare(_sent(before) if before else None, _sent(after)))


def _sent(recorded: Exchange) -> changes.Sent:
    attempt, body = recorded.attempt, json.loads(recorded.request)
    body = from_converse(body) if attempt.provider == BEDROCK else body
    return changes.Sent(attempt, {**_without_cache_marks(body), "model": attempt.model})


def _without_cache_marks(body: dict[str, Any]) -> dict[str, Any]:
    """Converse's marks move with each request, which changes nothing that matters."""
    system = body.get("system")
    for item in [
        *(system if isinstance(system, list) else []),
        *body.get("tools", []),
        *(b for m in body["messages"] for b in m["content"]),
    ]:
        item.pop("cache_control", None)
    return body


async def last_rejection(chat: Chat) -> tuple[rules.Problem, tuple[int, int] | None] | None:
    """The 400 that the conversation ends with, and the message and block that it names."""
    conversation = chat.conversation
    failures = failures_before(conversation, conversation.head, None)
    attempt = failures[-1] if failures else None
    if attempt is None or attempt.failure is None or attempt.status != 400:
        return None
    detail = attempt.failure.detail
    known = rules.explain_error(f"Error code: 400 - {detail}")
    finding = rules.Problem(
        path=rules.path_in(detail),
        cause=known.cause if known else attempt.failure.text,
        remedy=known.remedy if known else "",
        mistake=detail,
    )
    if (named := place_of(finding)) is None:
        return finding, None
    recorded = await exchange(chat, attempt)
    messages = (await asyncio.to_thread(json.loads, recorded.request))["messages"]
    index, position = named
    sent = [
        block for message in messages[index : index + 1] for block in readable_content(message["content"])
    ]
    # Messages are merged and left out on their way to the wire, so the block is found by what identifies it.
    wanted = [_identity(block) for block in sent[position : position + 1]]
    branch = await chat.journal.messages(conversation.branch)
    places = [(m.id, at) for m in branch for at, block in enumerate(m.content) if _identity(block) in wanted]
    return finding, min(
        places, key=lambda place: abs(conversation.branch.index(place[0]) - index), default=None
    )


def _identity(block: dict[str, Any]) -> list[Any]:
    return [block.get(name) for name in ("type", "id", "tool_use_id", "text", "signature")]
