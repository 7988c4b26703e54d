"""Notifications on Windows and macOS, where Qt shows them through a tray icon."""

from collections.abc import Callable

from PySide6.QtWidgets import QApplication, QSystemTrayIcon


class Tray(QSystemTrayIcon):
    def __init__(self, clicked: Callable[[str, str], None]) -> None:
        super().__init__(QApplication.windowIcon())
        self._clicked = clicked
        self._latest = ""
        self.setToolTip("Desktop Chat")
        self.messageClicked.connect(self._open_latest)
        self.activated.connect(self._open_latest)

    def notify(self, conversation_id: str, title: str, line: str) -> None:
        self._latest = conversation_id
        self.show()
        self.showMessage(title, line, self.icon())

    def close(self) -> None:
        self.hide()

    def _open_latest(self) -> None:
        """Qt does not say which message was clicked."""
        self._clicked(self._latest, "")
