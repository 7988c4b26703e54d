"""Spares a large hidden part a change of style sheet, whose cost is by the widget, shown or not."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from desktop_chat.qt import controls


class Stowable(QWidget):
    """Its content can leave the window, and comes back when it is next shown."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._content, self._place = content, controls.column(content)
        self.setLayout(self._place)

    def stow_if_hidden(self) -> None:
        if not self.isVisible():
            self._content.setParent(None)

    def showEvent(self, event: QShowEvent) -> None:
        if self._content.parent() is None:
            self._place.addWidget(self._content)
            self._content.show()
