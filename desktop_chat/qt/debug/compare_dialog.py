"""Two branches side by side."""

import asyncio
from typing import Any

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QComboBox, QDialog, QHeaderView, QWidget

from desktop_chat.conversation import wording
from desktop_chat.conversation.changes import line_diff
from desktop_chat.conversation.comparison import Line, compare_branches, compared_ids
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls
from desktop_chat.qt.table import Rows, table_of
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.diff_view import DiffView
from desktop_chat.qt.zoom import scaled
from desktop_chat.workspace.chat import Chat


def _brief(value: Any) -> str:
    text = (
        "—"
        if value is None
        else wording.one_line(value, 300)
        if isinstance(value, str)
        else wording.arguments_line(value)
    )
    return well_formed(text)


def _cells(line: Line) -> tuple[str, str, str]:
    return well_formed(line.label) + " ≠" * line.differs, _brief(line.left), _brief(line.right)


class CompareDialog(QDialog):
    def __init__(self, chat: Chat, other: int | None, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._chat, self._tasks, conversation = chat, tasks, chat.conversation
        self._job: asyncio.Task[None] | None = None
        self.finished.connect(self._stop)
        self._lines = Rows(["", "Left", "Right"], _cells, is_marked=lambda line: line.differs)
        self.setWindowTitle("Compare branches")
        leaves = sorted({*conversation.leaves(), conversation.head})
        self.left, self.right = QComboBox(), QComboBox()
        other = other or [leaf for leaf in leaves if leaf != conversation.head][-1]
        for box, name, chosen in zip(
            (self.left, self.right), ("Left", "Right"), sorted((other, conversation.head)), strict=True
        ):
            box.setAccessibleName(f"{name} branch")
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            for number, leaf in enumerate(leaves, 1):
                ending = wording.one_line(conversation.message(leaf).text, 60) or "unfinished"
                box.addItem(
                    well_formed(f"Branch {number}{' (on screen)' * (leaf == conversation.head)}: {ending}"),
                    leaf,
                )
            box.setCurrentIndex(leaves.index(chosen))
            box.currentIndexChanged.connect(self._compare)
        self.table = table_of(self._lines, "Comparison", chooses_a_row=True)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.table.selectionModel().currentRowChanged.connect(self._show_difference)
        self.difference = DiffView()
        note = controls.label(
            "From the point where the branches part. ≠ marks what differs; select a line to see how.",
            "muted",
            small=True,
            wrap=True,
        )
        footer = controls.row(note, controls.button("Close", self.reject))
        footer.setStretch(0, 1)
        layout = controls.column(
            controls.row(self.left, self.right),
            self.table,
            self.difference,
            footer,
            margins=(20, 20, 20, 16),
            spacing=10,
        )
        layout.setStretch(1, 3)
        layout.setStretch(2, 2)
        self.setLayout(layout)
        controls.size_dialog(self, 980, 640)
        self._compare()

    def _compare(self) -> None:
        self._stop()
        self._lines.show([])
        self.difference.show_diff("Comparing…")
        self._job = self._tasks.start(self._fill(self.left.currentData(), self.right.currentData()))

    def _stop(self) -> None:
        if self._job:
            self._job.cancel()

    async def _fill(self, left: int, right: int) -> None:
        conversation = self._chat.conversation
        await self._chat.journal.messages_with_runs(compared_ids(conversation, left, right))
        lines = await asyncio.to_thread(compare_branches, conversation, left, right)
        self._lines.show(lines)
        labels = {well_formed(f"{line.label} ≠") for line in lines}
        widest = max(map(self.table.fontMetrics().horizontalAdvance, labels))
        # The other columns stretch, and the default size follows the zoom.
        self.table.horizontalHeader().setDefaultSectionSize(min(widest + scaled(28), self.table.width() // 3))
        if (first := next((row for row, line in enumerate(lines) if line.differs), None)) is not None:
            self.table.selectRow(first)
        else:
            self.difference.show_diff("The branches are the same.")

    def _show_difference(self, index: QModelIndex) -> None:
        if index.isValid():
            line = self._lines.items[index.row()]
            self.difference.show_diff(line_diff(line.left, line.right) or "The same on both branches.")
