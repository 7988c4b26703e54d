"""The Tools menu's actions, and word of sources that need attention."""

import asyncio
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QMenu, QWidget

from desktop_chat.qt import controls
from desktop_chat.qt.banner import Banner
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.sources import FileEntry, ServerEntry, full_config
from desktop_chat.workspace.toolbox import Slot
from desktop_chat.workspace.workspace import Workspace
lazy from desktop_chat.qt.toolbench.bench import Bench
lazy from desktop_chat.qt.toolbench.file_dialog import FileDialog
lazy from desktop_chat.qt.toolbench.server_dialog import ServerDialog
lazy from desktop_chat.qt.toolbench.source_dialog import DefinitionDialog, SourceDialog
lazy from desktop_chat.tools.python.survey import ToolFileError, survey


class ToolActions(QObject):
    tools_changed = Signal()

    def __init__(self, workspace: Workspace, banner: Banner, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self.bench: Bench | None = None
        self._workspace, self._toolbox, self._banner, self._tasks = (
            workspace,
            workspace.toolbox,
            banner,
            tasks,
        )
        self._dialog_parent = parent
        self._told: dict[str, str] = {}
        self.adding = QMenu("&Add tools", parent)
        controls.add_action(self.adding, "From a &Python file…", self._choose_file)
        controls.add_action(self.adding, "From an &MCP server…", partial(self._add_servers, 0))
        controls.add_action(self.adding, "&Import MCP servers…", partial(self._add_servers, 2))
        controls.add_action(self.adding, "From a pasted &definition…", self._add_definition)
        self._soon = QTimer(self, singleShot=True, interval=50)
        self._soon.timeout.connect(self._refresh)
        self._toolbox.listeners.append(self._hear)

    def stop(self) -> None:
        self._toolbox.listeners.remove(self._hear)
        self._soon.stop()

    def _hear(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _refresh(self) -> None:
        self.tools_changed.emit()
        if self.bench and self.bench.isVisible():
            self.bench.refresh()
        told, self._told = (
            self._told,
            {key: s.complaint for key, s in self._toolbox.slots.items() if s.problem},
        )
        for key, text in self._told.items() - told.items():
            if (slot := self._toolbox.slots[key]).state == "changed":
                self._banner.tell(text, "Reload", partial(self._toolbox.restart, slot))
            else:
                self._banner.tell(text, "Show", partial(self.open_bench, key))
        for text in set(told.values()) - set(self._told.values()):
            self._banner.withdraw(text)

    def open_bench(self, key: str | None = None) -> None:
        self._toolbox.start()
        if self.bench is None:
            self.bench = Bench(self._workspace, self.adding, self._tasks, self._dialog_parent)
            self.bench.restart_requested.connect(self._toolbox.restart)
            self.bench.edit_requested.connect(lambda slot: self._tasks.start(self._edit(slot)))
            self.bench.remove_requested.connect(lambda slot: self._tasks.start(self._toolbox.remove(slot)))
        self.bench.refresh()
        if key:
            self.bench.show_source(key)
        self.bench.show()
        self.bench.raise_()
        self.bench.activateWindow()

    @property
    def _parent(self) -> QWidget:
        return self.bench if self.bench and self.bench.isActiveWindow() else self._dialog_parent

    def _open(self, dialog: SourceDialog) -> None:
        dialog.accepted.connect(lambda: self.open_bench(dialog.added[0].key))
        controls.open_dialog(dialog)

    def _choose_file(self) -> None:
        controls.choose_file(self._parent, "Python file", "Python (*.py)", self.add_file)

    def add_file(self, path: Path) -> None:
        beside = (path.resolve().parent / name for name in (".venv", "venv"))
        interpreter = next((str(folder) for folder in beside if (folder / "pyvenv.cfg").is_file()), "")
        entry = FileEntry(str(path.resolve()), interpreter)
        known = self._toolbox.slots.get(entry.key)
        self._tasks.start(self._edit(known or Slot(entry)))

    async def _edit(self, slot: Slot) -> None:
        entry = slot.entry
        if isinstance(entry, ServerEntry):
            config = await full_config(entry, self._workspace.accounts)
            self._open(ServerDialog(self._toolbox, self._tasks, self._parent, edited=config))
        elif isinstance(entry, FileEntry):
            try:
                found = await asyncio.to_thread(survey, Path(entry.path))
            except ToolFileError as error:
                raise ChatError(str(error)) from error
            self._open(FileDialog(entry, found, self._toolbox, self._tasks, self._parent))

    def _add_servers(self, page: int) -> None:
        self._open(ServerDialog(self._toolbox, self._tasks, self._parent, page))

    def _add_definition(self) -> None:
        self._open(DefinitionDialog(self._toolbox, self._tasks, self._parent))
