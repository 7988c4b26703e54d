"""The progress of exporting everything."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from desktop_chat.qt import controls
from desktop_chat.qt.backups.job_status import JobStatus
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.import_process import export_apart


class ExportDialog(QDialog):
    def __init__(self, folder: Path, target: Path, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export everything")
        status, close = JobStatus(tasks), controls.button("Cancel", self.reject)
        status.changed.connect(lambda: close.setText("Cancel" if status.is_busy else "Close"))
        self.finished.connect(status.cancel)
        self.setLayout(controls.column(status, None, controls.row(None, close), margins=(20, 20, 20, 16)))
        self.resize(480, 150)

        async def export() -> str:
            await export_apart(folder, target, status.show_progress)
            return f"Every conversation is in {target}. Open that file from the File menu to bring them back."

        status.start(f"Exporting to {target.name}…", export)
