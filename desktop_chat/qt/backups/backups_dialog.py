"""Lists the backups and what each holds, and brings conversations back."""

import asyncio
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QHeaderView, QListWidget, QTableView, QWidget

from desktop_chat.conversation import wording
from desktop_chat.qt import controls
from desktop_chat.qt.backups.job_status import JobStatus
from desktop_chat.qt.table import Rows, table_of
from desktop_chat.qt.tasks import Tasks
from desktop_chat.store.backup_folder import OLDEST_DAYS, Backup
from desktop_chat.workspace.backups import back_up, list_backups
from desktop_chat.workspace.errors import EXPECTED_ERRORS
from desktop_chat.workspace.import_process import restore_apart
from desktop_chat.workspace.restoring import Held, contents

POLICY = (
    f"A backup is made every hour in which something changed, and is kept for up to {OLDEST_DAYS} days. "
    "Bringing a conversation back overwrites nothing."
)


def _cells(held: Held) -> tuple[str, str, str]:
    changed = f"{datetime.fromtimestamp(held.summary.updated):%Y-%m-%d %H:%M}"
    return held.summary.title or "Untitled", changed, "Missing" if held.is_missing else "Here"


class BackupsDialog(QDialog):
    restored = Signal(str)

    def __init__(self, folder: Path, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._folder, self._tasks = folder, tasks
        self._backups: list[Backup] = []
        self._reading: asyncio.Task[None] | None = None
        self._contents = Rows(["Conversation", "Last changed", "Now"], _cells)
        self.setWindowTitle("Backups")
        self.list = QListWidget()
        self.list.setAccessibleName("Backups")
        self.list.setFixedWidth(13 * self.fontMetrics().height())
        self.list.currentRowChanged.connect(self._choose)
        self.table = self._make_table()
        self._status = JobStatus(tasks)
        self._status.changed.connect(self._refresh)
        self._now = controls.button("Back up now", lambda: self._status.start("Backing up…", self._back_up))
        self._one = controls.button("Bring back", self._bring_back_selected, "primary")
        self._all = controls.button("Bring back all missing", lambda: self._bring_back([]))
        self._close = controls.button("Close", self._cancel_or_close)
        layout = controls.column(
            controls.label(POLICY, "muted", wrap=True),
            controls.row(self.list, self.table),
            self._status,
            controls.row(self._now, None, self._one, self._all, self._close),
            margins=(20, 20, 20, 16),
            spacing=10,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(760, 500)
        self.finished.connect(self._stop)
        self._status.start("Reading…", self._list_backups)

    def _make_table(self) -> QTableView:
        table = table_of(self._contents, "Conversations in the backup", chooses_a_row=True)
        header = table.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, widest in ((1, "0000-00-00 00:00"), (2, "Missing")):
            header.resizeSection(column, self.fontMetrics().horizontalAdvance(widest) + 24)
        table.selectionModel().selectionChanged.connect(self._refresh)
        table.activated.connect(self._bring_back_selected)
        return table

    async def _list_backups(self) -> str:
        self._backups = await list_backups(self._folder)
        self.list.clear()
        for backup in self._backups:
            remark = ", before an upgrade" * backup.is_before_upgrade
            self.list.addItem(f"{backup.when}\n{wording.size(backup.size)}{remark}")
        self.list.setCurrentRow(0)
        return "" if self._backups else "There are no backups yet."

    async def _back_up(self) -> str:
        made = await back_up(self._folder)
        await self._list_backups()
        return "Backed up." if made else "There is nothing new to back up."

    def _choose(self) -> None:
        if not self._status.is_busy:
            self._status.tell("")
        self._read_contents()

    def _read_contents(self) -> None:
        async def read(backup: Backup) -> None:
            try:
                held = await contents(self._folder, backup)
                self._contents.show(sorted(held, key=lambda row: not row.is_missing))
            except EXPECTED_ERRORS as error:
                self._status.tell(str(error), "error")
            self.table.selectRow(0)
            self._refresh()

        if self._reading:
            self._reading.cancel()
        self._contents.show([])
        self._refresh()
        if self.list.currentRow() >= 0:
            self._reading = self._tasks.start(read(self._backups[self.list.currentRow()]))

    def _selected_missing(self) -> list[str]:
        rows = [self._contents.items[index.row()] for index in self.table.selectionModel().selectedRows()]
        return [row.summary.id for row in rows if row.is_missing]

    def _bring_back_selected(self) -> None:
        if self._one.isEnabled():
            self._bring_back(self._selected_missing())

    def _bring_back(self, ids: list[str]) -> None:
        name = self._backups[self.list.currentRow()].path.name

        async def work() -> str:
            try:
                back = await restore_apart(self._folder, name, ids, self._status.show_progress)
            except EXPECTED_ERRORS:
                self._read_contents()  # Some may have come back.
                raise
            self._read_contents()
            if back:
                self.restored.emit(back[0])
            return f"Brought back {wording.counted(len(back), 'conversation')}."

        self._status.start("Bringing back…", work)

    def _refresh(self) -> None:
        is_idle = not self._status.is_busy
        self._now.setEnabled(is_idle)
        self._one.setEnabled(is_idle and bool(self._selected_missing()))
        self._all.setEnabled(is_idle and any(row.is_missing for row in self._contents.items))
        self._close.setText("Close" if is_idle else "Cancel")

    def _cancel_or_close(self) -> None:
        if self._status.is_busy:
            self._status.cancel()
            self._read_contents()
        else:
            self.reject()

    def _stop(self) -> None:
        self._status.cancel()
        if self._reading:
            self._reading.cancel()
