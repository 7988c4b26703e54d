"""What a search found: each conversation, with a few snippets under it."""

from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPointF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QTextCharFormat, QTextLayout, QTextOption
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from desktop_chat.conversation.folding import Folded
from desktop_chat.conversation.wording import counted
from desktop_chat.qt import theme
from desktop_chat.qt.controls import utf16_length
from desktop_chat.qt.sidebar.drawing import draw_highlight
from desktop_chat.qt.table import Index
lazy from desktop_chat.workspace.hits import KIND_NAMES, Hit, Result


class Item(NamedTuple):
    result: "Result"  # noqa: UP037 - unquoted, these would import the search at launch
    hit: "Hit | None"  # noqa: UP037
    """What choosing it shows."""
    caption: str
    """Empty for a conversation's own row."""
    text: str


class ResultList(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.query = ""
        self.items: list[Item] = []

    def set_results(self, query: str, results: list[Result]) -> None:
        items = []
        for result in results:
            hits = [hit for hit in result.hits if hit.kind != "title"]
            items.append(Item(result, next(iter(hits), None), "", result.title))
            items += [Item(result, hit, f"{KIND_NAMES[hit.kind]}: ", hit.snippet) for hit in hits]
        self._replace(query, items)

    def clear(self) -> None:
        self._replace("", [])

    def _replace(self, query: str, items: list[Item]) -> None:
        # A reset loses the selection and the scroll position.
        if query == self.query and len(items) > len(self.items) and items[: len(self.items)] == self.items:
            self.beginInsertRows(QModelIndex(), len(self.items), len(items) - 1)
            self.items = items
            self.endInsertRows()
        elif (query, items) != (self.query, self.items):
            self.beginResetModel()
            self.query, self.items = query, items
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.items)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        item = self.items[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole and not item.caption:
            return f"Found in {counted(item.result.matches, 'place')}"
        return item.caption + item.text if role == Qt.ItemDataRole.DisplayRole else None


class ResultDelegate(QStyledItemDelegate):
    def __init__(self, results: ResultList) -> None:
        super().__init__(results)
        self._results = results

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        is_hit = bool(self._results.items[index.row()].caption)
        return QSize(
            0,
            2 * QFontMetrics(theme.small_font()).height() + 8 if is_hit else option.fontMetrics.height() + 16,
        )

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item, colors = self._results.items[index.row()], theme.colors()
        area = option.rect.adjusted(0, 0 if item.caption else 7, 0, 0)
        font, width = theme.small_font() if item.caption else theme.font(bold=True), area.width() - 16
        metrics, lines = QFontMetrics(font), 2 if item.caption else 1
        text = metrics.elidedText(
            index.data(), Qt.TextElideMode.ElideRight, int(width * (1.8 if item.caption else 1))
        )
        layout = QTextLayout(text, font)
        wrapping = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
        wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(wrapping)
        layout.setFormats(self._marks(text, len(item.caption)))
        layout.beginLayout()
        for number in range(lines):
            if (line := layout.createLine()).isValid():
                line.setLineWidth(width)
                line.setPosition(QPointF(0, number * metrics.height() + metrics.ascent() - line.ascent()))
        layout.endLayout()
        painter.save()
        draw_highlight(painter, option.state, area)
        painter.setPen(QColor(colors.muted if item.caption else colors.text))
        layout.draw(painter, QPointF(area.left() + 8, area.top() + 4))
        painter.restore()

    def _marks(self, text: str, start: int) -> list[QTextLayout.FormatRange]:
        # An ellipsis folds to three dots, and a text that changes its length is slow to mark.
        marked, folded, marks = QTextCharFormat(), Folded(text.replace("…", " ")), []
        marked.setBackground(QColor(theme.colors().highlight))
        marked.setForeground(QColor(theme.colors().text))
        for begin, end in (span for word in self._results.query.split() for span in folded.spans(word)):
            if begin >= start:
                mark = QTextLayout.FormatRange()
                mark.start, mark.length, mark.format = (
                    utf16_length(text[:begin]),
                    utf16_length(text[begin:end]),
                    marked,
                )
                marks.append(mark)
        return marks
