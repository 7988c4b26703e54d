"""Holds a conversation's lock from a change until that change is saved, and sees its work through."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

lazy from filelock import BaseFileLock

from desktop_chat.conversation.events import BranchChanged, StateChanged
from desktop_chat.conversation.notices import Notice, Remedy
from desktop_chat.conversation.standing import unfinished_notice
from desktop_chat.loop.journal import Journal
from desktop_chat.loop.recovery import close_interrupted
from desktop_chat.store.database import StoreError

log = logging.getLogger(__name__)

RUNNING_ELSEWHERE = "This conversation is running in another window or terminal."

Work = Callable[[], Coroutine[Any, Any, None]]
Action = asyncio.Task[None]
"""A change to the history. It is in memory at once, and saved when the task ends.
Cancelling the task only gives up the wait; `stop` stops the work."""


class ChatError(Exception):
    """An action that cannot be done now. Nothing was changed."""


class Custody:
    def __init__(self, journal: Journal, make_lock: Callable[[], BaseFileLock], *, is_saved: bool) -> None:
        self.is_saved = is_saved
        self.problem: Notice | None = None
        """What went wrong outside the conversation's own records."""
        self.has_unsaved_changes = False
        self.was_stopped = False
        """Whether `stop` ended the last work."""
        self._journal = journal
        self._make_lock = make_lock
        self._lock: BaseFileLock | None = None
        self._action: Action | None = None
        self._work: asyncio.Task[None] | None = None
        self._keeps_pauses = False

    @property
    def is_running(self) -> bool:
        return self._work is not None

    @property
    def holds_lock(self) -> bool:
        return self._lock is not None and self._lock.is_locked

    def take(self) -> None:
        """Call before any change, and follow the change with `start` or `save`."""
        if self.is_running:
            raise ChatError("This conversation is still running. Stop it, or wait for the answer.")
        self.problem = None
        if self.holds_lock:
            return
        self._lock = self._lock or self._make_lock()
        try:
            self._lock.acquire()
        except TimeoutError as error:
            raise ChatError(RUNNING_ELSEWHERE) from error
        except OSError as error:
            raise ChatError(f"Could not lock {self._lock.lock_file}: {error.strerror}.") from error
        if not self.is_saved:
            return
        try:
            if self._journal.records.is_deleted:
                raise ChatError("This conversation was deleted.")
            self._reload_if_stale()
            close_interrupted(self._journal)
        except ChatError, StoreError:
            self._lock.release()
            raise

    def start(self, work: Work) -> Action:
        self._journal.conversation.summary.status = "running"
        self._work, self._keeps_pauses = asyncio.create_task(work()), False
        action = self._begin_action(self._see_through(self._work, work))
        self._journal.emit(StateChanged())
        return action

    def save(self) -> Action:
        self._set_status()
        return self._begin_action(self._commit_and_unlock())

    def stop(self, *, keep_pauses: bool = False) -> None:
        if self._work and not self._work.cancelling():
            self._keeps_pauses = keep_pauses
            self._journal.decided.clear()
            self._work.cancel()

    async def settled(self) -> None:
        """Waits until nothing is running and everything is saved."""
        while self._action and not self._action.done():
            await asyncio.wait([self._action])

    def refresh(self) -> Action | None:
        """Catches up with other processes, and mends what a crashed one left open."""
        if not self.is_saved or self.holds_lock:
            return None
        self._reload_if_stale()
        if self._journal.conversation.summary.status != "running":
            return None
        try:
            self.take()
        except ChatError:
            return None
        return self.save()

    def _reload_if_stale(self) -> None:
        if self._journal.records.is_stale:
            self._journal.conversation = self._journal.records.load()
            self._journal.emit(BranchChanged())

    def _begin_action(self, work: Coroutine[Any, Any, None]) -> Action:
        task = self._action = asyncio.create_task(work)

        async def wait() -> None:
            await asyncio.shield(task)

        return asyncio.create_task(wait())

    async def _see_through(self, task: asyncio.Task[None], work: Work) -> None:
        await asyncio.wait([task])
        # A decision can come in the instant between the work's end and this.
        while not task.cancelled() and not task.exception() and self._journal.decided.is_set():
            task = self._work = asyncio.create_task(work())
            await asyncio.wait([task])
        self.was_stopped = task.cancelled()
        if task.cancelled():
            self._journal.stop_open_runs(keep_pauses=self._keeps_pauses)
        elif error := task.exception():
            log.error("The turn failed", exc_info=error)
            self.problem = _problem_notice(error)
            close_interrupted(self._journal)
        self._work = None
        self._journal.decided.clear()
        self._set_status()
        await self._commit_and_unlock()

    def _set_status(self) -> None:
        conversation = self._journal.conversation
        notice = self.problem or unfinished_notice(conversation)
        is_paused = bool(conversation.paused_runs()) or (notice is not None and notice.is_pause)
        conversation.summary.status = (
            "failed" if notice and notice.is_error else "paused" if is_paused else "idle"
        )
        self._journal.emit(StateChanged())

    async def _commit_and_unlock(self) -> None:
        try:
            await self._journal.commit()
        except StoreError as error:
            # The lock is kept, as memory is now ahead of the file.
            log.error("Saving failed", exc_info=error)
            self.problem, self.has_unsaved_changes = _problem_notice(error), True
        else:
            self.has_unsaved_changes = False
            if self._lock and self._action is asyncio.current_task():
                self._lock.release()
        self._journal.emit(StateChanged())


def _problem_notice(error: BaseException) -> Notice:
    if isinstance(error, StoreError):
        detail = "Nothing is lost while the app stays open. Mend the cause, then retry."
        return Notice(str(error), detail, (Remedy.RETRY,), is_error=True)
    text = "Something unexpected went wrong. The details are in the log."
    return Notice(text, f"{type(error).__name__}: {error}", (Remedy.RETRY,), is_error=True)
