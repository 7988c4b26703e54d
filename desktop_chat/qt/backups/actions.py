"""Backs up by the clock, and opens the dialogs. The launch loads nothing else of this folder."""

import asyncio
from datetime import date
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QDialog, QWidget

from desktop_chat.qt import controls
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.errors import EXPECTED_ERRORS
lazy from desktop_chat.qt.backups.backups_dialog import BackupsDialog
lazy from desktop_chat.qt.backups.export_dialog import ExportDialog
lazy from desktop_chat.workspace.backups import back_up_if_due

AFTER_LAUNCH_MILLISECONDS = 15_000
BETWEEN_LOOKS_MILLISECONDS = 600_000


class BackupActions(QObject):
    restored = Signal(str)
    """The id of a conversation that came back."""
    _stopping = Signal()

    def __init__(self, folder: Path, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._folder, self._tasks, self._parent = folder, tasks, parent
        self._job: asyncio.Task[None] | None = None
        self._last_failure = ""
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._look)
        self._timer.start(AFTER_LAUNCH_MILLISECONDS)

    def _look(self) -> None:
        self._timer.start(BETWEEN_LOOKS_MILLISECONDS)
        self._job = self._tasks.start(self._back_up())

    async def _back_up(self) -> None:
        told, self._last_failure = self._last_failure, ""
        try:
            await back_up_if_due(self._folder)
        except EXPECTED_ERRORS as error:
            self._last_failure = str(error)
            # A disk that stays full is reported once, not at every look.
            if self._last_failure != told:
                raise

    def open_dialog(self) -> None:
        dialog = BackupsDialog(self._folder, self._tasks, self._parent)
        dialog.restored.connect(self.restored)
        self._open(dialog)

    def export_everything(self) -> None:
        name = f"desktop-chat-{date.today()}.zip"
        controls.choose_target(self._parent, "Export everything", name, self.export_to, "Zip (*.zip)")

    def export_to(self, target: Path) -> None:
        self._open(ExportDialog(self._folder, target, self._tasks, self._parent))

    def _open(self, dialog: QDialog) -> None:
        self._stopping.connect(dialog.reject)
        controls.open_dialog(dialog)

    def stop(self) -> None:
        self._timer.stop()
        self._stopping.emit()
        if self._job:
            self._job.cancel()
