"""Search across all conversations, as the user types."""

import asyncio

from PySide6.QtCore import QModelIndex, QObject, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QListView

from desktop_chat.qt import controls
from desktop_chat.qt.sidebar.results import ResultDelegate, ResultList
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.find_bar import SearchField
from desktop_chat.workspace.workspace import Workspace

PAGE = 20
"""Conversations. More are fetched as the list is scrolled."""
BATCHES_BETWEEN_RESULTS = 4


class Search(QObject):
    chosen = Signal(str, object)
    """A conversation's id, and the hit in it, if there is one."""
    changed = Signal()
    left = Signal()

    def __init__(self, workspace: Workspace, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace, self._tasks = workspace, tasks
        self._job: asyncio.Task[None] | None = None
        self._indexing: asyncio.Task[bool] | None = None
        self._limit = PAGE
        self.field = SearchField("Search conversations")
        self.note = controls.label("", "muted", small=True, wrap=True)
        self.note.setContentsMargins(8, 6, 8, 0)
        self.results = ResultList()
        self.list = QListView()
        self.list.setMouseTracking(True)
        self.list.setAccessibleName("Search results")
        self.list.setModel(self.results)
        self.list.setItemDelegate(ResultDelegate(self.results))
        self.list.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.verticalScrollBar().actionTriggered.connect(self._extend_at_end)
        self.list.selectionModel().currentChanged.connect(self._extend_at_end)
        self.list.clicked.connect(self._choose)
        self.list.activated.connect(self._choose)
        self.field.textChanged.connect(self._start_over)
        self.field.stepped.connect(self._step)
        self.field.arrowed.connect(self._step)
        self.field.escaped.connect(self.field.clear)
        self.field.escaped.connect(self.left)

    @property
    def is_active(self) -> bool:
        return bool(self.field.text().strip())

    def keep_index_current(self) -> None:
        if (self._indexing is None or self._indexing.done()) and self._workspace.store.has_unindexed():
            self._indexing = self._tasks.start(self._workspace.searcher.catch_up())

    def _start_over(self) -> None:
        self._limit = PAGE
        # Not before the style sheet is on, or Qt searches the system's icons for it, which slows the launch.
        self.field.setClearButtonEnabled(True)
        self.refresh()

    def _extend_at_end(self) -> None:
        bar, items = self.list.verticalScrollBar(), self.results.items
        is_at_end = (
            bar.sliderPosition() >= bar.maximum() > 0 or self.list.currentIndex().row() == len(items) - 1
        )
        if is_at_end and sum(not item.caption for item in items) == self._limit:
            self._limit += PAGE
            self.refresh()

    def refresh(self) -> None:
        if self._job:
            self._job.cancel()
        if self.is_active:
            self._job = self._tasks.start(self._search(self.field.text()))
        else:
            self.results.clear()
            self._tell("")

    async def _search(self, query: str) -> None:
        searcher = self._workspace.searcher
        is_complete = await searcher.catch_up(1)
        while True:
            results = await searcher.search(query, self._limit)
            self.results.set_results(query, results)
            if is_complete:
                break
            self._tell("Still indexing, so more may be found…")
            is_complete = await searcher.catch_up(BATCHES_BETWEEN_RESULTS)
        self._tell("" if results else "No conversation has that.")

    def stop(self) -> None:
        for task in filter(None, (self._job, self._indexing)):
            task.cancel()

    def _tell(self, text: str) -> None:
        self.note.setText(text)
        self.changed.emit()

    def _step(self, by: int) -> None:
        """Skips a conversation's own row where the one below opens the same."""
        items, current = self.results.items, self.list.currentIndex().row()
        stops = [row for row, item in enumerate(items) if item.caption or item.hit is None][::by]
        if (row := next((row for row in stops if (row - current) * by > 0), None)) is not None:
            self.list.setCurrentIndex(self.results.index(row))
            self._choose(self.results.index(row))

    def _choose(self, index: QModelIndex) -> None:
        item = self.results.items[index.row()]
        self.chosen.emit(item.result.id, item.hit)
