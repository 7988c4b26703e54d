"""Asks where to save a file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from desktop_chat.qt import controls


def choose_target(
    parent: QWidget, title: str, name: str, then: Callable[[Path], object], kinds: str = ""
) -> None:
    dialog = QFileDialog(parent, title, str(Path.home() / name), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
    controls.open_dialog(dialog)
