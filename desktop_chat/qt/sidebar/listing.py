"""The conversations as a list model, and how each is drawn."""

from datetime import date, datetime
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QLineEdit, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from desktop_chat.conversation.tree import Summary
from desktop_chat.conversation.wording import counted
from desktop_chat.qt import controls, theme
from desktop_chat.qt.lettering import draw_line
from desktop_chat.qt.table import Index
from desktop_chat.workspace.workspace import Workspace

PAGE = 60
USABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable
STATUS_NAMES = {"running": "● Running", "paused": "❚❚ Paused", "failed": "✕ Failed"}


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


def _when(timestamp: float) -> str:
    moment = datetime.fromtimestamp(timestamp)
    return f"{moment:%H:%M}" if (date.today() - moment.date()).days <= 1 else f"{moment.day} {moment:%b}"


def draw_highlight(painter: QPainter, option: QStyleOptionViewItem, area: QRect) -> None:
    """Behind a row that is selected, or under the pointer."""
    state = option.state
    is_selected = QStyle.StateFlag.State_Selected in state
    if is_selected or QStyle.StateFlag.State_MouseOver in state:
        colors = theme.colors()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colors.selected if is_selected else colors.hover))
        painter.drawRoundedRect(area.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
        if is_selected:
            painter.fillRect(area.left(), area.top() + 7, 2, area.height() - 14, QColor(colors.accent))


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


class ConversationDelegate(QStyledItemDelegate):
    def __init__(self, listing: ConversationList) -> None:
        super().__init__(listing)
        self._listing = listing

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        line = option.fontMetrics.height()
        return QSize(0, 2 * line + 14 if self._listing.summary(index) else line + 14)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        # A running turn refreshes the row, which must not undo what has been typed.
        if isinstance(editor, QLineEdit) and not editor.isModified():
            super().setEditorData(editor, index)

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        editor.setGeometry(option.rect.adjusted(0, 1, 0, -1))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colors, area = theme.colors(), option.rect.adjusted(0, 1, 0, -1)
        summary = self._listing.summary(index)
        painter.save()
        if summary is None:
            painter.setFont(theme.small_font(bold=True))
            painter.setPen(QColor(colors.muted))
            painter.drawText(area.adjusted(8, 0, 0, -2), Qt.AlignmentFlag.AlignBottom, index.data())
        else:
            self._paint_summary(painter, option, area, summary)
        painter.restore()

    def _paint_summary(
        self, painter: QPainter, option: QStyleOptionViewItem, area: QRect, summary: Summary
    ) -> None:
        colors = theme.colors()
        draw_highlight(painter, option, area)
        metrics, left = option.fontMetrics, area.left() + 8
        baseline = area.top() + 6 + metrics.ascent()
        painter.setPen(QColor(colors.text))
        draw_line(painter, summary.title, theme.font(), left, baseline, area.width() - 16)
        status_colors = {"running": colors.accent, "paused": colors.warning, "failed": colors.error}
        facts = (
            [(STATUS_NAMES[summary.status], status_colors[summary.status])]
            if summary.status != "idle"
            else []
        )
        facts.append(
            (counted(summary.calls, "call") if summary.calls else _when(summary.updated), colors.muted)
        )
        facts += [(f"{summary.failed_calls} failed", colors.error)] * bool(summary.failed_calls)
        if summary.problems:
            facts = [("Imported", colors.muted), (counted(summary.problems, "problem"), colors.error)]
        elif summary.problems == 0 and summary.status == "idle":
            facts.insert(0, ("Imported", colors.muted))
        small, right = theme.small_font(), area.right() - 6
        baseline += metrics.height()
        for text, color in [part for fact in facts for part in ((" · ", colors.muted), fact)][1:]:
            painter.setPen(QColor(color))
            left += draw_line(painter, text, small, left, baseline, right - left)
