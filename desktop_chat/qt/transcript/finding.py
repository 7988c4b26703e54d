"""Find within the conversation: in rows out of view and in closed panels too."""

import asyncio
from bisect import bisect_left
from itertools import accumulate

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame

from desktop_chat.conversation.events import BranchChanged, Event, MessageAdded, ReplyGrew
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls
from desktop_chat.qt.transcript.view import Transcript
from desktop_chat.qt.viewer.find_bar import FindBar
from desktop_chat.workspace.workspace import Workspace
lazy from desktop_chat.conversation.passages import Passage
lazy from desktop_chat.workspace.searching import Finder

RECOUNT_MILLISECONDS = 500


class Finding(QFrame):
    closed = Signal()

    def __init__(self, workspace: Workspace, transcript: Transcript) -> None:
        super().__init__()
        self.setObjectName("rules")
        self._workspace, self._transcript = workspace, transcript
        self._finder: Finder | None = None
        self._job: asyncio.Task[None] | None = None
        self._matches: list[tuple[Passage, int]] = []
        self._starts = [0]
        """How many matches come before each passage, and at the end how many there are."""
        self._index = -1
        """-1 while no match is shown."""
        self._start: tuple[int, int] | None = None
        self._recount = QTimer(self, singleShot=True, interval=RECOUNT_MILLISECONDS)
        self._recount.timeout.connect(lambda: self._find(None))
        self.bar = FindBar("Find in this conversation", self)
        self.bar.query.textEdited.connect(lambda: self._find(self._place_in_view()))
        self.bar.query.stepped.connect(self.step)
        self.bar.query.escaped.connect(self.dismiss)
        self.bar.query.escaped.connect(self.closed)
        self.setLayout(controls.column(self.bar, margins=(20, 6, 14, 7)))
        self.hide()

    def begin(self) -> None:
        if self.isHidden():
            self.show()
            self._find(self._place_in_view())
        self.bar.query.take_focus()

    def show_hit(self, term: str, message_id: int, position: int) -> None:
        self.bar.query.setText(well_formed(term))
        self.show()
        self._find((message_id, position))

    def dismiss(self) -> None:
        if self._job:
            self._job.cancel()
        self._recount.stop()
        self._finder, self._matches, self._starts = None, [], [0]
        self.hide()
        self._transcript.spotlight.clear()

    def apply(self, event: Event) -> None:
        if self.isVisible() and isinstance(event, MessageAdded | BranchChanged):
            self._find(None)
        elif self.isVisible() and isinstance(event, ReplyGrew) and not self._recount.isActive():
            self._recount.start()

    def _place_in_view(self) -> tuple[int, int]:
        model, shown = self._transcript.model, self._transcript.shown
        branch = model.chat.conversation.branch if model else []
        return (branch[min(shown[0].place.entry, len(branch) - 1)] if shown and branch else 0), 0

    def _find(self, start: tuple[int, int] | None) -> None:
        """Goes to the first match from this message and block on. With none, only counts again."""
        if self._job and not self._job.done():
            self._job.cancel()
            start = start or self._start
        self._start = start
        self._job = self._transcript.host.tasks.start(self._count(start))

    async def _count(self, start: tuple[int, int] | None) -> None:
        assert self._transcript.model
        chat = self._transcript.model.chat
        self._finder = self._finder or Finder(self._workspace.searcher, chat.id)
        await chat.commit()
        self._matches = await self._finder.matches(
            [*chat.conversation.branch], self.bar.query.text(), chat.journal.streaming_message()
        )
        self._starts = [0, *accumulate(count for _, count in self._matches)]
        if start is None:
            self._index = min(self._index, self._starts[-1] - 1)
            self.bar.show_count(self._index, self._starts[-1])
        else:
            self._index = self._starts[bisect_left(self._matches, start, key=lambda match: match[0][:2])]
            self.step(0)

    def step(self, by: int) -> None:
        if self.isHidden():
            self.begin()
            return
        total = self._starts[-1]
        self._index = (max(self._index, -(by > 0)) + by) % total if total else -1
        self.bar.show_count(self._index, total)
        if total:
            at = bisect_left(self._starts, self._index + 1) - 1
            passage, occurrence = self._matches[at][0], self._index - self._starts[at]
            self._transcript.spotlight.show(passage, self.bar.query.text(), occurrence)
        else:
            self._transcript.spotlight.clear()
