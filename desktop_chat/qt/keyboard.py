"""Keyboard behaviour that Qt does not give by itself."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QApplication,
    QLayout,
    QPushButton,
    QScrollArea,
    QSplitter,
    QToolButton,
    QWidget,
)


def _is_enter(event: QKeyEvent) -> bool:
    modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not modifiers


class PushButton(QPushButton):
    """Enter presses it. Otherwise Enter on a focused Cancel would press the dialog's Save."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if _is_enter(event):
            self.click()
        else:
            super().keyPressEvent(event)


class ToolButton(QToolButton):
    """Enter presses it."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if _is_enter(event):
            self.click()
        else:
            super().keyPressEvent(event)


def tab_in_reading_order(widget: QWidget) -> None:
    """Qt's order is the one in which widgets were added, so a page that is built late comes after Save."""
    for first, second in pairwise(_tab_stops(widget)):
        QWidget.setTabOrder(first, second)


def _tab_stops(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QLayout):
        for item in filter(None, map(part.itemAt, range(part.count()))):
            yield from _tab_stops(item.widget() or item.layout())
    elif part:
        if part.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield part
        if isinstance(part, QSplitter):
            for index in range(part.count()):
                yield from _tab_stops(part.widget(index))
        else:
            yield from _tab_stops(part.widget() if isinstance(part, QScrollArea) else part.layout())


def mark_mouse_focus(old: QWidget | None, new: QWidget | None) -> None:
    """Lets the style sheet spare a clicked list or page the ring that the keyboard needs."""
    by_mouse = QApplication.mouseButtons() != Qt.MouseButton.NoButton
    if new and by_mouse != new.property("by_mouse"):
        new.setProperty("by_mouse", by_mouse)
        if isinstance(new, QAbstractScrollArea):
            # No `unpolish`, which would reset the font and lay a long text out again under the pointer.
            new.style().polish(new)
