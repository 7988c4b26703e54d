"""A JSON value as a tree whose items are made only when their parent opens."""

from typing import Any

from msgspec import Raw
from msgspec.json import decode
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from desktop_chat.conversation.jsontext import to_wire, well_formed
from desktop_chat.conversation.wording import counted, size
from desktop_chat.qt import controls, theme
from desktop_chat.qt.viewer.payload import LARGE, first_level, json_text
from desktop_chat.qt.viewer.text_pages import MAX_HEIGHT

GROUP = 100
"""More children than this are shown in ranges."""
OPEN_AT_FIRST = 14


class _Item(QTreeWidgetItem):
    def __init__(self, name: str, value: Any, span: range | None = None) -> None:
        value = _parsed(value)
        super().__init__([well_formed(name[:200]), "" if span else _summary(value)])
        self.value = value
        self.span = span or range(len(value) if isinstance(value, dict | list) else 0)
        colors = theme.colors()
        self.setForeground(0, QColor(colors.muted if span else colors.keyword))
        is_container = isinstance(value, dict | list | Raw)
        self.setForeground(
            1,
            QColor(
                colors.muted if is_container else colors.good if isinstance(value, str) else colors.number
            ),
        )
        if self.span or isinstance(value, Raw):
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)

    def children(self) -> list[QTreeWidgetItem]:
        if isinstance(self.value, Raw):
            self.value = first_level(self.value)
            self.span = range(len(self.value))
        span, step = self.span, 1
        while len(span) > GROUP * step:
            step *= GROUP
        if step > 1:
            parts = (span[start : start + step] for start in range(0, len(span), step))
            return [_Item(f"{part[0]} … {part[-1]}", self.value, part) for part in parts]
        keys = list(self.value)[span.start : span.stop] if isinstance(self.value, dict) else span
        return [_Item(str(key), self.value[key]) for key in keys]


def _parsed(value: Any) -> Any:
    """A large object or list stays unparsed until it is opened."""
    if not isinstance(value, Raw) or (len(value) > LARGE // 10 and bytes(memoryview(value)[:1]) in b"{["):
        return value
    try:
        return decode(value)
    except ValueError:
        # A number that is out of range.
        return bytes(value).decode()


def _summary(value: Any) -> str:
    if isinstance(value, Raw):
        return ("{%s}" if bytes(memoryview(value)[:1]) == b"{" else "[%s]") % size(len(value))
    if isinstance(value, dict):
        return "{" + counted(len(value), "key") + "}"
    if isinstance(value, list):
        return "[" + counted(len(value), "item") + "]"
    return to_wire(value[:300] + "…" if isinstance(value, str) and len(value) > 300 else value).decode()


class JsonTree(QTreeWidget):
    def __init__(self, *, fills: bool) -> None:
        super().__init__()
        self._fills = fills
        self.setProperty("kind", "bare")
        self.setAccessibleName("Tree")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        self.setProperty("face", "code")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.itemExpanded.connect(self._fill)
        self.itemCollapsed.connect(self._fit_height)

    def set_value(self, value: Any) -> None:
        self.clear()
        root = _Item("value", value)
        queue = root.children() or [root]
        self.addTopLevelItems(queue)
        for item in queue:
            if isinstance(item, _Item) and item.span and len(queue) + len(item.span) <= OPEN_AT_FIRST:
                item.setExpanded(True)
                queue += filter(None, map(item.child, range(item.childCount())))
        self._fit_height()

    def copy(self) -> None:
        if isinstance(item := self.currentItem(), _Item):
            controls.copy(item.value if isinstance(item.value, str) else json_text(item.value))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def _fill(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, _Item) and not item.childCount():
            item.addChildren(item.children())
        self._fit_height()

    def _fit_height(self) -> None:
        if self._fills:
            return
        height, item = 4, self.topLevelItem(0)
        while item and height < MAX_HEIGHT:
            height += self.sizeHintForRow(0)
            item = self.itemBelow(item)
        self.setFixedHeight(min(height, MAX_HEIGHT))
