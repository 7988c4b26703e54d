"""Keyboard behaviour that Qt does not give by itself."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QLayout,
    QPushButton,
    QScrollArea,
    QSplitter,
    QToolButton,
    QWidget,
)


def clicks_on_enter(button: QAbstractButton, event: QKeyEvent) -> bool:
    """Whether the key was Enter, and so pressed the button."""
    modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    if is_enter := event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not modifiers:
        button.click()
    return is_enter


class PushButton(QPushButton):
    """Otherwise Enter on a focused Cancel would press the dialog's Save."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not clicks_on_enter(self, event):
            super().keyPressEvent(event)


class ToolButton(QToolButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not clicks_on_enter(self, event):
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
