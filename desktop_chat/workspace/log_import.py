"""Stores a log as a conversation, and repairs one on a branch. Nothing here runs a tool or sends anything."""

import asyncio
import hashlib
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from desktop_chat.conversation import rules
from desktop_chat.conversation.blocks import text_of
from desktop_chat.conversation.changes import body_diff
from desktop_chat.conversation.converse import to_converse
from desktop_chat.conversation.converse.travel import Journey
from desktop_chat.conversation.events import BranchChanged
from desktop_chat.conversation.jsontext import to_storage, well_formed
from desktop_chat.conversation.logs import Dialect, Log
from desktop_chat.conversation.messages import BEDROCK
from desktop_chat.conversation.options import Options, Setup
from desktop_chat.conversation.origins import Origin, readable_content, records_of, source_of
from desktop_chat.conversation.tree import Conversation, Summary
from desktop_chat.conversation.wording import one_line
from desktop_chat.loop.journal import Journal
from desktop_chat.tools.definitions import usable_definitions
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import Action, ChatError
from desktop_chat.workspace.workspace import Workspace

BATCH = 1000
MOST_FINDINGS = 500
LONGEST_DIFF = 200_000

Progress = Callable[[int], None]
"""Hears how many more messages were stored."""


async def store_log(workspace: Workspace, log: Log, name: str, progress: Progress) -> str:
    """Returns the conversation's id, which follows from the log, so a second import makes no duplicate."""
    conversation_id = hashlib.sha256(to_storage([log.dialect, log.body])).hexdigest()[:12]
    records = workspace.store.records(conversation_id)
    if not records.is_deleted:
        return conversation_id
    summary = Summary(conversation_id, well_formed(one_line(log.title or name, 80)), time.time())
    conversation = Conversation(summary, _options(workspace, log), records)
    conversation.origin = origin = _origin(log, name)
    summary.problems = len(origin.errors)
    journal = Journal(conversation, records, lambda event: None)
    # Marked as deleted until it is whole, so that a cancelled import never shows, and is purged.
    records.erase()
    records.save_new(conversation)
    records.save_deleted(time.time())
    records.save_origin(origin)
    await _adopt(journal, log, progress)
    records.save_deleted(None)
    await journal.commit()
    return conversation_id


def _origin(log: Log, name: str) -> Origin:
    found = rules.examine(log)
    problems = sorted(found.problems, key=lambda problem: problem.is_warning)
    more = [f"{len(problems) - MOST_FINDINGS:,} further problems are not listed."] * (
        len(problems) > MOST_FINDINGS
    )
    return Origin(
        name=name,
        count=len(log.body["messages"]),
        ends_with_reply=any(
            isinstance(m, dict) and m.get("role") == "assistant" for m in log.body["messages"][-1:]
        ),
        log=replace(log, body={**log.body, "messages": []}, replies={}, times={}),
        findings=problems[:MOST_FINDINGS],
        unchecked=[*found.unchecked, *more],
    )


def _options(workspace: Workspace, log: Log) -> Options:
    options, body = workspace.new_chat().options, log.body
    model = body.get("model") or body.get("modelId")
    is_same_api = (workspace.accounts.provider_of(options) == BEDROCK) == (log.dialect == "converse")
    is_claude = "claude" in options.model
    return replace(
        options,
        model=model if isinstance(model, str) and is_same_api and is_claude else options.model,
        system=text_of(readable_content(body.get("system")), "\n\n") if log.has_setup else options.system,
        definitions=_definitions(body) if log.has_setup else None,
    )


def _definitions(body: dict[str, Any]) -> tuple[dict[str, Any], ...]:
    config = body.get("toolConfig")
    return tuple(usable_definitions(config.get("tools") if isinstance(config, dict) else body.get("tools")))


async def _adopt(journal: Journal, log: Log, progress: Progress) -> None:
    conversation = journal.conversation
    setup = Setup(conversation.options.system, list(conversation.options.definitions or ()))
    # With no set-up of its own, a log goes on with today's.
    digest = setup.digest if log.has_setup else ""
    conversation.remember_setup(setup)
    journal.records.save_setup(setup)
    for count, (message, runs) in enumerate(
        records_of(log, conversation.next_id, conversation.last_run + 1, digest), 1
    ):
        journal.adopt(message, runs)
        if count % BATCH == 0:
            await journal.commit()
            progress(BATCH)
    progress(len(log.body["messages"]) % BATCH)


async def source_log(chat: Chat) -> Log:
    """The log as it was imported, faults and all."""
    origin = chat.conversation.origin
    assert origin
    messages = await chat.journal.messages(list(range(1, origin.count + 1)))
    return replace(origin.log, body={**origin.log.body, "messages": list(map(source_of, messages))})


async def shown_log(chat: Chat) -> Log | None:
    """While the log's own branch is on screen."""
    origin = chat.conversation.origin
    return await source_log(chat) if origin and chat.conversation.head == origin.count else None


async def imported_body(chat: Chat, dialect: Dialect) -> dict[str, Any] | None:
    """The shown log unrepaired, in this dialect."""
    origin, log = chat.conversation.origin, await shown_log(chat)
    if origin is None or log is None:
        return None
    if log.dialect == dialect:
        return log.body
    if not origin.errors:
        return None
    messages = await chat.journal.messages(chat.conversation.branch)
    is_converse = dialect == "converse"
    journey = Journey(BEDROCK if is_converse else "anthropic")
    body = await chat.request_body(BEDROCK if is_converse else "anthropic")
    body["messages"] = [
        {"role": message.role, "content": journey.content_of(message)} for message in messages
    ]
    del body["cache_control"]
    return to_converse(body) if is_converse else body


def repair(chat: Chat) -> Action:
    """Goes to a branch that the API accepts, making it if need be. The log's own branch stays as it is."""
    origin = chat.conversation.origin
    if origin is None or not origin.errors:
        raise ChatError("There is nothing to repair.")
    if origin.repaired_root:
        return chat.show_branch(origin.repaired_root)
    chat.custody.take()
    journal = chat.journal

    async def work() -> None:
        broken = await source_log(chat)
        mended = await asyncio.to_thread(rules.repair, broken)
        diff = await asyncio.to_thread(body_diff, broken.body, mended.body)
        root = journal.conversation.next_id
        if mended.has_setup:
            is_logs_model = chat.options.model == broken.body.get("model")
            model = mended.body.get("model", chat.options.model) if is_logs_model else chat.options.model
            chat.set_options(replace(chat.options, model=model, definitions=_definitions(mended.body)))
        try:
            await _adopt(journal, mended, lambda count: None)
        finally:
            journal.emit(BranchChanged())
        changes = [note for note in mended.notes if note not in broken.notes]
        journal.conversation.origin = replace(
            origin, repairs=changes, repair_diff=diff[:LONGEST_DIFF], repaired_root=root
        )
        journal.conversation.summary.problems = 0
        journal.records.save_origin(journal.conversation.origin)

    return chat.custody.start(work)
