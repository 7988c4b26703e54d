"""The menu of presets."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QDialog, QLineEdit, QMenu, QWidget

from desktop_chat.qt import controls
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace import presets
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.workspace import Workspace


class PresetMenu(QMenu):
    def __init__(self, workspace: Workspace, chat: Callable[[], Chat], tasks: Tasks, parent: QWidget) -> None:
        super().__init__("Pr&esets", parent)
        self._workspace, self._chat, self._tasks, self._owner = workspace, chat, tasks, parent
        self._deleting = QMenu("&Delete a preset", self)
        self.aboutToShow.connect(self.refill)
        self._add_saving()

    def refill(self) -> None:
        workspace, chat = self._workspace, self._chat()
        self.clear()
        self._deleting.clear()
        for name in presets.names(workspace):
            is_in_use = presets.is_in_use(workspace, chat, name)
            controls.add_action(self, controls.literal(name), partial(self._use, name), checked=is_in_use)
            controls.add_action(self._deleting, controls.literal(name), partial(self._delete, name))
        self.addSeparator()
        self._add_saving()
        if not self._deleting.isEmpty():
            self.addMenu(self._deleting)

    def _add_saving(self) -> None:
        controls.add_action(self, "&Save the prompt, model and tools as a preset…", self._ask_name)

    def _use(self, name: str) -> None:
        self._tasks.start(self._chat().change_options(**presets.changes_for(self._workspace, name)))

    def _delete(self, name: str) -> None:
        self._tasks.start(presets.delete(self._workspace, name))

    def _ask_name(self) -> None:
        chat, dialog, name = self._chat(), QDialog(self._owner), QLineEdit(maxLength=60)
        dialog.setWindowTitle("Save as a preset")
        name.setPlaceholderText("Name")
        name.setAccessibleName("Name of the preset")
        save = controls.button("Save", dialog.accept, "primary")
        save.setDefault(True)

        def follow_name() -> None:
            save.setEnabled(bool(name.text().strip()))
            save.setText("Replace" if name.text().strip() in presets.names(self._workspace) else "Save")

        name.textChanged.connect(follow_name)
        follow_name()
        about = (
            f"Keeps this conversation's system prompt, its model ({chat.model.name}) and its choice of tools."
        )
        buttons = controls.row(None, controls.button("Cancel", dialog.reject), save)
        dialog.setLayout(
            controls.column(
                controls.label(about, "muted", wrap=True), name, buttons, margins=(20, 18, 20, 16), spacing=12
            )
        )
        dialog.setMinimumWidth(400)
        dialog.accepted.connect(lambda: self._tasks.start(presets.save(self._workspace, chat, name.text())))
        controls.open_dialog(dialog)
