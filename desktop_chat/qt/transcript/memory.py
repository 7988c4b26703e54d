"""Where the user was in each conversation, and what they had open, kept across restarts."""

from msgspec import Struct

from desktop_chat.qt.debug.drafts import PauseDraft
from desktop_chat.qt.transcript.model import Place
from desktop_chat.qt.transcript.rows import Panels
from desktop_chat.qt.transcript.scroller import Position
from desktop_chat.workspace.chat import Chat

KEPT_WHOLE = 10
"""Conversations for which even the state inside each panel stays in memory."""


class _View(Struct, omit_defaults=True):
    place: tuple[int, int, int] | None = None
    """Entry, row and offset. None at the end."""
    all_open: bool = False
    toggled: dict[str, bool] = {}
    drafts: dict[str, PauseDraft] = {}


class Memory:
    def __init__(self) -> None:
        self._recent: dict[str, tuple[Panels, Position]] = {}

    def recall(self, chat: Chat) -> tuple[Panels, Position]:
        if chat.id in self._recent:
            return self._recent[chat.id]
        view = chat.journal.records.note("view", _View) or _View()
        position = (
            Position(Place(*view.place[:2]), view.place[2], is_following=False) if view.place else Position()
        )
        return Panels(view.all_open, view.toggled, view.drafts), position

    def keep(self, chat: Chat, panels: Panels, position: Position) -> None:
        """The conversation's next commit saves it."""
        self._recent.pop(chat.id, None)
        self._recent = dict(list(self._recent.items())[1 - KEPT_WHOLE :]) | {chat.id: (panels, position)}
        place = None if position.is_following else (*position.anchor, position.offset)
        paused = map(Panels.draft_key, chat.conversation.paused_runs())
        drafts = {key: panels.drafts[key] for key in paused if key in panels.drafts}
        view, records = _View(place, panels.all_open, {**panels.toggled}, drafts), chat.journal.records
        if view != (records.note("view", _View) or _View()):
            records.save_note("view", view)
