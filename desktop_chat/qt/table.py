"""A read-only table that formats only the rows in view, as there may be thousands."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from desktop_chat.qt import theme
from desktop_chat.qt.zoom import scaled

Index = QModelIndex | QPersistentModelIndex

_Role = Qt.ItemDataRole
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


class Rows[T](QAbstractTableModel):
    def __init__(
        self,
        headings: Sequence[str],
        cells: Callable[[T], Sequence[str]],
        *,
        has_numbers: bool = False,
        is_marked: Callable[[T], bool] = lambda item: False,
    ) -> None:
        """With `has_numbers`, every column but the first is aligned to the right."""
        super().__init__()
        self.headings = headings
        self._cells_of, self._has_numbers, self._is_marked = cells, has_numbers, is_marked
        self.show([])

    def show(self, items: Sequence[T]) -> None:
        self.beginResetModel()
        self.items, cells_of = items, self._cells_of
        self._cells = cache(lambda row: cells_of(items[row]))
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.items)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return self._cell(self.headings, section, role) if orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == _Role.BackgroundRole and self._is_marked(self.items[index.row()]):
            return QColor(theme.colors().warning_fill)
        return self._cell(self._cells(index.row()), index.column(), role)

    def _cell(self, texts: Sequence[str], column: int, role: int) -> Any:
        if role == _Role.TextAlignmentRole:
            return _RIGHT if column and self._has_numbers else _LEFT
        return texts[column] if role == _Role.DisplayRole else None


def table_of(rows: Rows[Any], name: str, *, chooses_a_row: bool = False) -> QTableView:
    table = QTableView(showGrid=False, wordWrap=False)
    table.setTabKeyNavigation(False)
    rows.setParent(table)
    table.setAccessibleName(name)
    table.setProperty("kind", "boxed")
    table.setModel(rows)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + scaled(6))
    table.horizontalHeader().setHighlightSections(False)
    if chooses_a_row:
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    return table
