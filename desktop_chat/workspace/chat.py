"""One open conversation, and everything a user can do to it."""

import asyncio
import dataclasses
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from filelock import Timeout
from msgspec.structs import replace

from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.events import BranchChanged, Event, StateChanged
from desktop_chat.conversation.history import tighter_trim
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.notices import Notice, Remedy
from desktop_chat.conversation.options import Model, Options
from desktop_chat.conversation.short_answers import wrap_question
from desktop_chat.conversation.standing import unfinished_notice
from desktop_chat.conversation.tree import Conversation
from desktop_chat.conversation.wording import one_line
from desktop_chat.loop.journal import Journal
from desktop_chat.loop.recovery import close_interrupted
from desktop_chat.loop.turn import Turn
from desktop_chat.store.database import StoreError
from desktop_chat.store.store import Store
from desktop_chat.tools.protocol import Tool
from desktop_chat.workspace.accounts import Accounts

log = logging.getLogger(__name__)

RUNNING_ELSEWHERE = "This conversation is running in another window or terminal."

Action = asyncio.Task[None]
"""A change to the history. It is in memory at once, and saved when the task ends.
Cancelling the task only gives up the wait; `Chat.stop` stops a turn."""


class ChatError(Exception):
    """An action that cannot be done now. Nothing was changed."""


class Chat:
    def __init__(
        self,
        store: Store,
        accounts: Accounts,
        tools: dict[str, Tool],
        source: Conversation | str,
        emit: Callable[["Chat", Event], None],
    ) -> None:
        """`source` is a new conversation, or the id of a stored one."""
        self.id = source if isinstance(source, str) else source.id
        self.is_saved = isinstance(source, str)
        self._records = store.records(self.id)
        self._lock = store.lock(self.id)
        self._accounts = accounts
        self._tools = tools
        self._action: Action | None = None
        self._turn: asyncio.Task[None] | None = None
        self._problem: Notice | None = None
        self._is_unsaved = False
        conversation = self._records.load() if isinstance(source, str) else source
        self.journal = Journal(conversation, self._records, lambda event: emit(self, event))

    @property
    def conversation(self) -> Conversation:
        return self.journal.conversation

    @property
    def options(self) -> Options:
        return self.conversation.options

    @property
    def model(self) -> Model:
        return self._accounts.model(self.options)

    @property
    def tools(self) -> dict[str, Tool]:
        """The tools that are on."""
        options = self.options
        return {
            n: tool for n, tool in self._tools.items() if options.tools_on and n not in options.disabled_tools
        }

    @property
    def is_running(self) -> bool:
        return self._turn is not None

    @property
    def is_running_elsewhere(self) -> bool:
        """As of the last `refresh`."""
        return not self.is_running and self.conversation.summary.status == "running"

    @property
    def holds_lock(self) -> bool:
        return self._lock.is_locked

    @property
    def notice(self) -> Notice | None:
        """Why the last turn is unfinished, if it is."""
        if self.is_running:
            return None
        if self.is_running_elsewhere:
            return Notice(RUNNING_ELSEWHERE)
        return self._problem or unfinished_notice(self.conversation)

    async def request_body(self, provider: str) -> dict[str, Any]:
        """The conversation as the request that would continue it at this provider."""
        backend = dataclasses.replace(self._accounts.backend(self.options), provider=provider)
        if not backend.account:
            # The profile is gone, or came from another shell's environment. The thinking is still whole.
            replies = (message.reply for message in self.conversation.backwards() if message.reply)
            backend = dataclasses.replace(backend, account=next((reply.account for reply in replies), ""))
        return (await Turn(self.journal, backend, self.tools).next_request()).body

    def send(self, text: str, *, in_place_of: int | None = None) -> Action:
        """Starts a turn. Sending in place of an earlier prompt starts a branch beside it."""
        if not text.strip():
            raise ChatError("The message is empty.")
        self._take_lock()
        if not self.conversation.summary.title:
            self.conversation.summary.title = well_formed(one_line(text, 80))
        if not self.is_saved:
            self.is_saved = True
            self._records.save_new(self.conversation)
        if in_place_of is None:
            self.journal.stop_open_runs()
        else:
            self.journal.move_head(self.conversation.message(in_place_of).parent)
        is_short = self.options.short_answers
        content = [text_block(wrap_question(text) if is_short else text)]
        self.journal.add_message(role="user", content=content, typed=text if is_short else None)
        return self._start_turn()

    def resume(self, *, drop_thinking: bool = False) -> Action:
        """Continues an unfinished turn, or asks again, on a branch, for a last reply that fell short."""
        self._require_messages()
        self._take_lock()
        if self._is_unsaved and unfinished_notice(self.conversation) is None:
            return self._save()
        self.journal.move_head(self._resume_point())
        return self._start_turn(drop_thinking=drop_thinking)

    def retry(self, reply_id: int) -> Action:
        """Asks for this reply again, on a branch."""
        self._take_lock()
        self.journal.move_head(self.conversation.message(reply_id).parent)
        return self._start_turn()

    def retry_turn(self) -> Action:
        """Answers the last prompt again, on a branch, with today's options and tools."""
        turn = self.conversation.last_turn()
        return self.retry(turn[1].id) if len(turn) > 1 else self.resume()

    def retry_with(self, **changes: Any) -> Action:
        """Changes options, then resumes."""
        self._require_messages()
        self._take_lock()
        self._set_options(replace(self.options, **changes))
        return self.resume()

    @property
    def higher_limit(self) -> int:
        return min(max(self.options.max_tokens * 2, 4096), self.model.max_tokens or 1 << 30)

    def shrink(self) -> Action:
        """Tries again on a branch that sends less of the history."""
        self._require_messages()
        self._take_lock()
        conversation = self.conversation
        branch = [conversation.message(id_) for id_ in conversation.path_to(self._resume_point())]
        while branch[-1].role == "assistant":
            branch.pop()
        last = branch[-1]
        trim = tighter_trim(branch, conversation.next_id)
        if trim is None:
            text = "Nothing more can be left out: the last message is too long by itself."
            self._problem = Notice(text, "", (Remedy.EDIT, Remedy.CHOOSE_MODEL), is_error=True)
            return self._save()
        self.journal.move_head(last.parent)
        self.journal.add_message(
            role="user", content=last.content, typed=last.typed, runs=last.runs, trim=trim
        )
        return self._start_turn()

    def show_branch(self, message_id: int) -> Action:
        self._take_lock()
        self.journal.move_head(self.conversation.newest_leaf(message_id))
        return self._save()

    def stop(self) -> None:
        if self._turn and not self._turn.cancelling():
            self._turn.cancel()

    async def settled(self) -> None:
        """Waits until no turn is running and everything is saved."""
        while self._action and not self._action.done():
            await asyncio.wait([self._action])

    def refresh(self) -> Action | None:
        """Catches up with other processes, and mends what a crashed one left open."""
        if not self.is_saved or self._lock.is_locked:
            return None
        self._reload_if_stale()
        if self.conversation.summary.status != "running":
            return None
        try:
            self._take_lock()
        except ChatError:
            return None
        return self._save()

    async def rename(self, title: str) -> None:
        if title.strip():
            self.conversation.summary.title = well_formed(one_line(title, 200))
            self._records.save_title(self.conversation.summary.title)
            self.journal.emit(StateChanged())
            await self._records.commit()

    async def change_options(self, **changes: Any) -> None:
        """A running turn keeps the options that it began with."""
        self._set_options(replace(self.options, **changes))
        await self._records.commit()

    async def keep_draft(self, text: str) -> None:
        if text != self.conversation.draft:
            self.conversation.draft = text
            self._records.save_draft(text)
            await self._records.commit()

    async def mark_deleted(self, when: float | None) -> None:
        self.stop()
        await self.settled()
        if when is not None:
            self._take_lock()
        self._records.save_deleted(when)
        await (self._save() if when is not None else self._records.commit())

    def _set_options(self, options: Options) -> None:
        self.conversation.options = options
        self._records.save_options(options)
        self.journal.emit(StateChanged())

    def _require_messages(self) -> None:
        if not self.conversation.branch:
            raise ChatError("There is no message to answer yet.")

    def _resume_point(self) -> int:
        """The head, or the message before a last reply that the model cannot go on from."""
        last = self.conversation.message(self.conversation.head)
        message = self.conversation.message(last.parent) if last.is_results else last
        return message.parent if message.reply and not message.continues_turn else last.id

    def _take_lock(self) -> None:
        if self.is_running:
            raise ChatError("This conversation is still running. Stop it, or wait for the answer.")
        self._problem = None
        if self._lock.is_locked:
            return
        try:
            self._lock.acquire()
        except Timeout as error:
            raise ChatError(RUNNING_ELSEWHERE) from error
        except OSError as error:
            raise ChatError(f"Could not lock {self._lock.lock_file}: {error.strerror}.") from error
        if not self.is_saved:
            return
        try:
            if self._records.is_deleted:
                raise ChatError("This conversation was deleted.")
            self._reload_if_stale()
            close_interrupted(self.journal)
        except (ChatError, StoreError):
            self._lock.release()
            raise

    def _reload_if_stale(self) -> None:
        if self._records.is_stale:
            self.journal.conversation = self._records.load()
            self.journal.emit(BranchChanged())

    def _start_turn(self, *, drop_thinking: bool = False) -> Action:
        self.conversation.summary.status = "running"
        turn = Turn(
            self.journal, self._accounts.backend(self.options), self.tools, drop_thinking=drop_thinking
        )
        self._turn = asyncio.create_task(turn.run())
        action = self._begin_action(self._see_through(self._turn))
        self.journal.emit(StateChanged())
        return action

    def _save(self) -> Action:
        self._set_status()
        return self._begin_action(self._commit_and_unlock())

    def _begin_action(self, work: Coroutine[Any, Any, None]) -> Action:
        task = self._action = asyncio.create_task(work)

        async def wait() -> None:
            await asyncio.shield(task)

        return asyncio.create_task(wait())

    async def _see_through(self, turn: asyncio.Task[None]) -> None:
        await asyncio.wait([turn])
        if turn.cancelled():
            self.journal.stop_open_runs()
        elif error := turn.exception():
            log.error("The turn failed", exc_info=error)
            self._problem = _problem_notice(error)
            close_interrupted(self.journal)
        self._turn = None
        self._set_status()
        await self._commit_and_unlock()

    def _set_status(self) -> None:
        notice = self._problem or unfinished_notice(self.conversation)
        self.conversation.summary.status = "failed" if notice and notice.is_error else "idle"
        self.journal.emit(StateChanged())

    async def _commit_and_unlock(self) -> None:
        try:
            await self.journal.commit()
        except StoreError as error:
            # The lock is kept, as memory is now ahead of the file.
            log.error("Saving failed", exc_info=error)
            self._problem, self._is_unsaved = _problem_notice(error), True
        else:
            self._is_unsaved = False
            if self._action is asyncio.current_task():
                self._lock.release()
        self.journal.emit(StateChanged())


def _problem_notice(error: BaseException) -> Notice:
    if isinstance(error, StoreError):
        detail = "Nothing is lost while the app stays open. Mend the cause, then retry."
        return Notice(str(error), detail, (Remedy.RETRY,), is_error=True)
    text = "Something unexpected went wrong. The details are in the log."
    return Notice(text, f"{type(error).__name__}: {error}", (Remedy.RETRY,), is_error=True)
