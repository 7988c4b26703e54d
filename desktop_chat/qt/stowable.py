"""Spares a large hidden part a change of style sheet, whose cost is by the widget, shown or not."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from desktop_chat.qt import controls
from desktop_chat.qt.keyboard import tab_in_reading_order


class Stowable(QWidget):
    """Its content can leave the window, and comes back when it is next shown."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._content, self._place = content, controls.column(content)
        self.setLayout(self._place)
        self._focused: QWidget | None = None

    def stow_if_hidden(self) -> None:
        if not self.isVisible() and self._content.parent():
            focused = self.window().focusWidget()
            self._focused = focused if focused and self.isAncestorOf(focused) else None
            self._content.setParent(None)

    def showEvent(self, event: QShowEvent) -> None:
        if self._content.parent() is None:
            self._place.addWidget(self._content)
            self._content.show()
            # Qt has put it last in the Tab order, and this widget has kept its place there.
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            tab_in_reading_order(self)
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            if self._focused and self._focused in self.findChildren(QWidget):
                self._focused.setFocus()
