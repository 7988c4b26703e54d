"""The one way to change a conversation's history: in memory, queued for the store, and announced."""

import time
from collections.abc import Callable
from typing import Any

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.blocks import Block, text_block
from desktop_chat.conversation.events import (
    AttemptChanged,
    BranchChanged,
    Event,
    MessageAdded,
    RetryScheduled,
    RunChanged,
)
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.runs import Outcome, Run
from desktop_chat.conversation.stream import LiveReply
from desktop_chat.conversation.tree import Conversation
from desktop_chat.store.records import ConversationRecords


class Journal:
    def __init__(
        self, conversation: Conversation, records: ConversationRecords, emit: Callable[[Event], None]
    ) -> None:
        self.conversation = conversation
        self.records = records
        self.emit = emit
        self.live: LiveReply | None = None
        """The reply that is streaming now."""
        self.retry: RetryScheduled | None = None
        """The retry that is being waited for."""

    async def commit(self) -> None:
        self.records.save_progress(self.conversation)
        await self.records.commit()

    def move_head(self, message_id: int) -> None:
        if message_id != self.conversation.head:
            self.conversation.move_head(message_id)
            self.records.save_progress(self.conversation)
            self.emit(BranchChanged())

    def add_message(self, **fields: Any) -> Message:
        """Adds a message after the head. A reply's calls get their runs in the same change."""
        conversation = self.conversation
        message = Message(id=conversation.next_id, parent=conversation.head, created=time.time(), **fields)
        conversation.append(message)
        conversation.summary.updated = message.created
        self.records.save_message(message)
        for call in message.calls:
            conversation.last_run += 1
            conversation.summary.calls += 1
            run = Run(
                id=conversation.last_run,
                message=message.id,
                position=call.position,
                call_id=call.id,
                tool=call.name,
            )
            conversation.runs(message.id).append(run)
            self.records.save_run(run)
        self.records.save_progress(conversation)
        self.emit(MessageAdded(message))
        return message

    def save_run(self, run: Run) -> None:
        self.records.save_run(run)
        self.emit(RunChanged(run))

    def finish_run(self, run: Run, outcome: Outcome, returned: str | list[Block]) -> None:
        run.state, run.outcome = "done", outcome
        run.returned = [text_block(returned)] if isinstance(returned, str) else returned
        if run.started is not None and run.ended is None and outcome != "interrupted":
            run.ended = time.time()
        self.conversation.summary.failed_calls += run.failed
        self.save_run(run)

    def open_runs(self) -> list[Run]:
        """The runs of a reply at the head, which has no results yet."""
        last = self.conversation.last
        return self.conversation.current_runs(last.id) if last and last.calls else []

    def add_results_if_complete(self) -> None:
        runs = self.open_runs()
        if runs and all(run.state == "done" for run in runs):
            self.add_message(role="user", content=[run.result for run in runs], runs=[run.id for run in runs])

    def stop_open_runs(self) -> None:
        """Gives every open call its result, so that the next request is accepted."""
        for run in self.open_runs():
            if run.state == "running":
                self.finish_run(
                    run, "stopped", "Stopped by the user while running; it may have taken effect."
                )
            elif run.state != "done":
                self.finish_run(run, "stopped", "Not run: the user stopped the turn.")
        self.add_results_if_complete()

    def begin_attempt(self, **fields: Any) -> Attempt:
        conversation = self.conversation
        conversation.last_attempt += 1
        attempt = Attempt(
            id=conversation.last_attempt, parent=conversation.head, started=time.time(), **fields
        )
        conversation.attempts(attempt.parent).append(attempt)
        self.save_attempt(attempt)
        return attempt

    def save_attempt(self, attempt: Attempt) -> None:
        self.records.save_attempt(attempt)
        self.emit(AttemptChanged(attempt))
