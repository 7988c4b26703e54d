"""Picks out of a workspace's events what someone who is not watching should be told."""

from msgspec import Struct

from desktop_chat.conversation.events import AttemptChanged, Event, RunChanged
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.short_answers import short_answer
from desktop_chat.conversation.standing import pause_label
from desktop_chat.workspace.chat import Chat


class _Work(Struct):
    known_pauses: set[tuple[int, int]]
    is_sampling: bool = False


class News:
    """Only work that runs in this process makes news, so what a launch finds in the store makes none."""

    def __init__(self) -> None:
        self._running: dict[str, _Work] = {}

    def line_for(self, chat: Chat, event: Event) -> str | None:
        """Must hear every event. Gives each pause once as it begins, and how the work ended."""
        work = self._running.get(chat.id)
        if work is None:
            if chat.is_running:
                self._running[chat.id] = _Work({_pause_key(run) for run in chat.conversation.paused_runs()})
        elif isinstance(event, AttemptChanged):
            work.is_sampling = event.attempt.is_sample
        elif isinstance(event, RunChanged):
            if event.run.pause and chat.is_running and _pause_key(event.run) not in work.known_pauses:
                work.known_pauses.add(_pause_key(event.run))
                return f"{pause_label(event.run)}."
        elif _has_ended(chat):
            del self._running[chat.id]
            return None if work.is_sampling or chat.custody.was_stopped else _ending(chat)
        return None


def _pause_key(run: Run) -> tuple[int, int]:
    return run.id, len(run.pauses)


def _has_ended(chat: Chat) -> bool:
    """Saving is part of the work, as it can still fail."""
    return not chat.is_running and (not chat.holds_lock or chat.custody.has_unsaved_changes)


def _ending(chat: Chat) -> str | None:
    if notice := chat.notice:
        # A paused call was news when it paused.
        return None if chat.is_paused and not notice.is_error else notice.text
    last = chat.conversation.last
    if last is None or last.reply is None:
        return None
    text = short_answer(last.text, is_final=True) if last.reply.short else last.text
    return text.strip() or "The answer is ready."
