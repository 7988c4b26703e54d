"""Carries out a change of zoom or theme in steps, so that keys and streams are served in between."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QExposeEvent, QRegion, QWindow
from PySide6.QtWidgets import QApplication


class Restyling(QObject):
    """Nothing is painted until the last step, so no frame shows half of the old look."""

    def __init__(self, parent: QObject, *steps: Callable[[], object]) -> None:
        super().__init__(parent)
        self._steps = (*steps, self._paint_again)
        self._left: list[Callable[[], object]] = []
        self._next = QTimer(self, singleShot=True, interval=0)
        self._next.timeout.connect(self._take_step)

    @property
    def is_done(self) -> bool:
        return not self._left

    def begin(self) -> None:
        """Starts over if it is under way."""
        self._left = [*self._steps]
        for window in (*QApplication.topLevelWidgets(), *QApplication.topLevelWindows()):
            window.installEventFilter(self)
        self._next.start()

    def finish(self) -> None:
        while self._left:
            self._take_step()

    def _take_step(self) -> None:
        try:
            self._left.pop(0)()
        finally:
            (self._next.start if self._left else self._next.stop)()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, QWindow):
            # As when the menu that made the change closes.
            return event.type() == QEvent.Type.Expose and watched.isExposed()
        return event.type() == QEvent.Type.UpdateRequest

    def _paint_again(self) -> None:
        """Qt asks once and then waits for its paint, so a request that was held back must be made good."""
        for widget in QApplication.topLevelWidgets():
            widget.removeEventFilter(self)
            QApplication.postEvent(widget, QEvent(QEvent.Type.UpdateRequest))
        for window in QApplication.topLevelWindows():
            window.removeEventFilter(self)
            if window.isExposed():
                QApplication.postEvent(window, QExposeEvent(QRegion(0, 0, window.width(), window.height())))
