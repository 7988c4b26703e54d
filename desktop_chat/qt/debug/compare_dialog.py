"""Two branches side by side."""

import asyncio
from typing import Any

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QDialog, QHeaderView, QTreeWidgetItem, QWidget

from desktop_chat.conversation import wording
from desktop_chat.conversation.changes import line_diff
from desktop_chat.conversation.comparison import Line, compare_branches, compared_ids
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls, theme
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.diff_view import DiffView
from desktop_chat.workspace.chat import Chat

LINES_AT_ONCE = 100


def _brief(value: Any) -> str:
    text = (
        "—"
        if value is None
        else wording.one_line(value, 300)
        if isinstance(value, str)
        else wording.arguments_line(value)
    )
    return well_formed(text)


def _item(line: Line) -> QTreeWidgetItem:
    item = QTreeWidgetItem(
        [well_formed(line.label) + " ≠" * line.differs, _brief(line.left), _brief(line.right)]
    )
    for column in range(3) if line.differs else ():
        item.setBackground(column, QColor(theme.colors().warning_fill))
    return item


class CompareDialog(QDialog):
    def __init__(self, chat: Chat, other: int | None, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._chat, self._tasks, conversation = chat, tasks, chat.conversation
        self._job: asyncio.Task[None] | None = None
        self.finished.connect(self._stop)
        self._lines: list[Line] = []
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
        self.table = controls.table()
        self.table.setAccessibleName("Comparison")
        self.table.setHeaderLabels(["", "Left", "Right"])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setResizeContentsPrecision(LINES_AT_ONCE)
        self.table.currentItemChanged.connect(self._show_difference)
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
        self.table.clear()
        self.difference.show_diff("Comparing…")
        self._job = self._tasks.start(self._fill(self.left.currentData(), self.right.currentData()))

    def _stop(self) -> None:
        if self._job:
            self._job.cancel()

    async def _fill(self, left: int, right: int) -> None:
        conversation = self._chat.conversation
        await self._chat.journal.messages_with_runs(compared_ids(conversation, left, right))
        lines = await asyncio.to_thread(compare_branches, conversation, left, right)
        items: list[QTreeWidgetItem] = []
        for start in range(0, len(lines), LINES_AT_ONCE):
            items += map(_item, lines[start : start + LINES_AT_ONCE])
            await asyncio.sleep(0)
        self._lines = lines
        self.table.addTopLevelItems(items)
        if first := next((item for item, line in zip(items, lines, strict=True) if line.differs), None):
            self.table.setCurrentItem(first)
        else:
            self.difference.show_diff("The branches are the same.")

    def _show_difference(self, item: QTreeWidgetItem | None) -> None:
        if item:
            line = self._lines[self.table.indexOfTopLevelItem(item)]
            self.difference.show_diff(line_diff(line.left, line.right) or "The same on both branches.")
