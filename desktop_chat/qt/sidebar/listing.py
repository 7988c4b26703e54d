"""The conversations as a list model."""

from datetime import date
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt, Signal

from desktop_chat.conversation.tree import Summary
from desktop_chat.qt import controls
from desktop_chat.qt.table import Index
from desktop_chat.workspace.workspace import Workspace

PAGE = 60
USABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable


def _period(timestamp: float) -> str:
    day = date.fromtimestamp(timestamp)
    age = (date.today() - day).days
    return (
        "Today"
        if age <= 0
        else "Yesterday"
        if age == 1
        else "Previous 7 days"
        if age <= 7
        else f"{day:%B %Y}"
    )


class ConversationList(QAbstractListModel):
    """Holds summaries, with the name of a period before each group."""

    renamed = Signal(str, str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._limit = PAGE
        self._has_more = False
        self.items: list[Summary | str] = []

    def reload(self) -> None:
        summaries = self._workspace.summaries(self._limit)
        self._has_more = len(summaries) >= self._limit
        items: list[Summary | str] = []
        period = ""
        for summary in summaries:
            if period != (period := "Pinned" if summary.is_pinned else _period(summary.updated)):
                items.append(period)
            items.append(summary)
        old, new = (
            [item if isinstance(item, str) else item.id for item in found] for found in (self.items, items)
        )
        # A reset would close a rename in progress, so it is the last resort.
        if old != new[: len(old)]:
            self.beginResetModel()
            self.items = items
            self.endResetModel()
        elif len(new) > len(old):
            self.beginInsertRows(QModelIndex(), len(old), len(new) - 1)
            self.items = items
            self.endInsertRows()
        elif items:
            self.items = items
            self.dataChanged.emit(self.index(0), self.index(len(items) - 1))

    def index_of(self, conversation_id: str) -> QModelIndex:
        rows = (
            row
            for row, item in enumerate(self.items)
            if isinstance(item, Summary) and item.id == conversation_id
        )
        return self.index(next(rows, -1))

    def summary(self, index: Index) -> Summary | None:
        item = self.items[index.row()] if index.isValid() else None
        return item if isinstance(item, Summary) else None

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.items)

    def canFetchMore(self, parent: Index) -> bool:
        return self._has_more

    def fetchMore(self, parent: Index) -> None:
        self._limit += PAGE
        self.reload()

    def flags(self, index: Index) -> Qt.ItemFlag:
        return USABLE if self.summary(index) else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        item = self.items[index.row()]
        text = item if isinstance(item, str) else item.title
        if role == Qt.ItemDataRole.ToolTipRole and isinstance(item, Summary):
            return controls.plain_tooltip(text)
        if role == Qt.ItemDataRole.AccessibleTextRole and isinstance(item, Summary):
            return text if item.status == "idle" else f"{text}, {item.status}"
        return text if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole) else None

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if summary := self.summary(index):
            self.renamed.emit(summary.id, value)
        return summary is not None
