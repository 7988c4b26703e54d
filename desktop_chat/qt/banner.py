"""A problem that belongs to no message, shown across the top until it is dismissed."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFrame

from desktop_chat.conversation.wording import one_line
from desktop_chat.qt import controls


def open_own_file(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._file: Path | None = None
        self.message = controls.label(wrap=True)
        self._open = controls.flat_button("", self._open_file, kind="link")
        layout = controls.row(
            self.message, self._open, controls.flat_button("Dismiss", self.hide), margins=(20, 8, 14, 8)
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def _open_file(self) -> None:
        if self._file:
            open_own_file(self._file)

    def tell(self, text: str, file: Path | None = None) -> None:
        self._file = file
        self.message.setText(one_line(text, 600))
        self._open.setText(f"Open {file.name}" if file else "")
        self._open.setVisible(file is not None)
        self.show()
