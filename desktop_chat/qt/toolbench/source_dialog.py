"""What the dialogs that add a source share, and the simplest of them."""

from PySide6.QtWidgets import QDialog, QLayout, QWidget

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls
from desktop_chat.qt.debug.json_editor import GrowingEditor
from desktop_chat.qt.settings.fields import dialog_layout
from desktop_chat.qt.tasks import Tasks
from desktop_chat.tools.definitions import Definitions
from desktop_chat.workspace.errors import EXPECTED_ERRORS
from desktop_chat.workspace.sources import DefinitionEntry, Entry
from desktop_chat.workspace.toolbox import Toolbox


class SourceDialog(QDialog):
    def __init__(self, title: str, toolbox: Toolbox, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self.added: list[Entry] = []
        self.replaces = ""
        """The key of the source that is being edited."""
        self._toolbox, self._tasks = toolbox, tasks
        self.problem = controls.label("", "error", wrap=True)
        self.setWindowTitle(title)

    def entries(self) -> list[Entry]:
        """Raises ValueError with what is wrong."""
        raise NotImplementedError

    def finish(self, content: QLayout, verb: str, height: int) -> None:
        self._confirm = controls.button(verb, lambda: self._tasks.start(self._add()), "primary")
        buttons = controls.row(self.problem, controls.button("Cancel", self.reject), self._confirm)
        buttons.setStretch(0, 1)
        self.setLayout(dialog_layout(self.windowTitle(), content, buttons))
        self._confirm.setDefault(True)
        controls.size_dialog(self, 660, height)

    async def _add(self) -> None:
        self._confirm.setEnabled(False)
        try:
            self.added = self.entries()
            renamed = self._toolbox.slots.get(self.replaces)
            if renamed and all(entry.key != self.replaces for entry in self.added):
                await self._toolbox.remove(renamed)
            for entry in self.added:
                await self._toolbox.add(entry)
        except (ValueError, *EXPECTED_ERRORS) as error:
            self.problem.setText(well_formed(str(error)))
            self._confirm.setEnabled(True)
        else:
            self.accept()


class DefinitionDialog(SourceDialog):
    def __init__(self, toolbox: Toolbox, tasks: Tasks, parent: QWidget) -> None:
        super().__init__("Add a definition", toolbox, tasks, parent)
        self.text = GrowingEditor("", "Definition", is_json=True, lines=(14, 14))
        self.text.setPlaceholderText('{"name": "…", "description": "…", "input_schema": {…}}')
        note = "Paste Anthropic or Converse tool definitions. Each call pauses for you to supply its result."
        self.finish(controls.column(controls.label(note, wrap=True), self.text, None), "Add", 400)

    def entries(self) -> list[Entry]:
        text = self.text.toPlainText()
        if not text.strip():
            raise ValueError("Paste a definition first.")
        try:
            return [DefinitionEntry(Definitions(text).name, text)]
        except ValueError as error:
            raise ValueError(f"That cannot be read: {error}.") from error
