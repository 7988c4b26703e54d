"""A dialog's line of status, with a bar while its one job runs."""

import asyncio
from collections.abc import Awaitable, Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.errors import EXPECTED_ERRORS


class JobStatus(QWidget):
    changed = Signal()

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._job: asyncio.Task[None] | None = None
        self._text = controls.label(wrap=True)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self.setLayout(controls.column(self._text, self._bar))
        self._bar.hide()

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def start(self, text: str, work: Callable[[], Awaitable[str]]) -> None:
        """`work` returns what to say when it is done."""
        self._bar.setRange(0, 0)
        self._show(text, "", self._tasks.start(self._run(work)))

    async def _run(self, work: Callable[[], Awaitable[str]]) -> None:
        outcome, tone = "Something unexpected went wrong.", "error"
        try:
            outcome, tone = await work(), ""
        except EXPECTED_ERRORS as error:
            outcome = str(error)
        finally:
            # After `cancel` the dialog may be gone.
            if self._job is asyncio.current_task():
                self.tell(outcome, tone)

    def show_progress(self, share: float) -> None:
        self._bar.setRange(0, 100)
        self._bar.setValue(round(100 * share))

    def tell(self, text: str, tone: str = "") -> None:
        self._show(text, tone, None)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self.tell("Cancelled.")

    def _show(self, text: str, tone: str, job: asyncio.Task[None] | None) -> None:
        self._job = job
        self._text.setText(well_formed(text))
        controls.restyle(self._text, "tone", tone)
        self._bar.setVisible(self.is_busy)
        self.changed.emit()
