"""Opens logs from a file or the clipboard."""

import asyncio
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QFrame, QPlainTextEdit, QProgressBar

from desktop_chat.qt import controls
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace import preload
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.import_process import import_apart

KINDS = "Logs and archives (*.json *.zip *.jsonl *.gz *.sse *.txt *.log);;All files (*)"


class Opener(QFrame):
    """Also the strip that shows an import's progress."""

    opened = Signal(str)

    def __init__(self, folder: Path, tasks: Tasks) -> None:
        super().__init__()
        self._folder, self._tasks = folder, tasks
        self._jobs: set[asyncio.Task[None]] = set()
        self._one_at_a_time = asyncio.Lock()
        self._name = controls.ElidedLabel()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self.setObjectName("rules")
        self.setLayout(
            controls.row(
                self._name, self._bar, controls.flat_button("Cancel", self.cancel), margins=(20, 8, 14, 8)
            )
        )
        self.hide()

    def choose(self) -> None:
        controls.choose_file(self.window(), "Open a log", KINDS, self.open)

    def paste(self) -> None:
        text = QGuiApplication.clipboard().text()
        if not text.strip():
            raise ChatError(
                "The clipboard has no text. Copy a message list, a request or an API error first."
            )
        self.open(text.encode(errors="replace"))

    def open(self, source: Path | bytes) -> None:
        job = self._tasks.start(self._open(source))
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)

    def cancel(self) -> None:
        for job in self._jobs:
            job.cancel()

    async def _open(self, source: Path | bytes) -> None:
        async with self._one_at_a_time:
            self._name.setText(f"Opening {source.name if isinstance(source, Path) else 'the pasted text'}…")
            self._bar.setRange(0, 0)
            self.show()
            try:
                ids = await import_apart(self._folder, source, self._show_progress)
            except ChatError:
                if not await self._explain(source):
                    raise
            else:
                self.opened.emit(ids[-1])
            finally:
                self.hide()

    def _show_progress(self, share: float) -> None:
        self._bar.setRange(0, 100)
        self._bar.setValue(round(100 * share))

    async def _explain(self, source: Path | bytes) -> bool:
        """Whether it was an API error, and has been explained."""
        files = await preload.load("desktop_chat.formats.files")

        def read() -> bytes:
            is_short = (
                isinstance(source, Path) and source.is_file() and source.stat().st_size < files.LONGEST_ERROR
            )
            return source if isinstance(source, bytes) else source.read_bytes() if is_short else b""

        explanation = files.explanation_in(await asyncio.to_thread(read))
        if explanation is None:
            return False
        dialog = QDialog(self.window())
        dialog.setWindowTitle("What this error means")
        snippet = QPlainTextEdit(explanation.snippet, readOnly=True)
        snippet.setAccessibleName("Code that saves the request")
        snippet.setProperty("face", "code")
        texts = [
            controls.label(explanation.cause, "title", wrap=True),
            controls.label(
                " ".join(
                    filter(None, [explanation.path and f"It is at {explanation.path}.", explanation.remedy])
                ),
                wrap=True,
            ),
            controls.label(
                "To find the exact block, save the failing request like this, and open that file here.",
                "muted",
                wrap=True,
            ),
        ]
        buttons = controls.row(
            controls.copy_button(snippet.toPlainText, "Copy the code"),
            None,
            controls.button("Close", dialog.reject),
        )
        dialog.setLayout(controls.column(*texts, snippet, buttons, margins=(20, 20, 20, 16), spacing=10))
        controls.size_dialog(dialog, 680, 440)
        controls.open_dialog(dialog)
        return True
