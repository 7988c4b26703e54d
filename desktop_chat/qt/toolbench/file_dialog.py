"""Shows what a Python file holds before anything in it runs."""

from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QButtonGroup, QLineEdit, QPlainTextEdit, QRadioButton, QWidget

from desktop_chat.conversation.wording import one_line
from desktop_chat.qt import controls
from desktop_chat.qt.settings.fields import Form
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.toolbench.source_dialog import SourceDialog
from desktop_chat.qt.zoom import scaled
from desktop_chat.tools.python.survey import Survey
from desktop_chat.workspace.sources import Entry, FileEntry
from desktop_chat.workspace.toolbox import Toolbox


class FileDialog(SourceDialog):
    def __init__(
        self, entry: FileEntry, found: Survey, toolbox: Toolbox, tasks: Tasks, parent: QWidget
    ) -> None:
        super().__init__(f"Tools from {entry.name}", toolbox, tasks, parent)
        self._entry = entry
        self.definitions_only = QRadioButton("Load its definitions only")
        self.whole_file = QRadioButton("Run these lines too, each time a process starts for the file")
        self.interpreter = QLineEdit(entry.interpreter, placeholderText="Desktop Chat's own")
        self.interpreter.setAccessibleName("Interpreter")
        self.granted = QLineEdit(", ".join(entry.granted), placeholderText="None")
        form = Form()
        form.add("File", controls.label(entry.path, wrap=True))
        form.add(
            "Functions", controls.label(one_line(", ".join(found.functions), 400) or "None yet", wrap=True)
        )
        if found.main_program:
            self._add_main_program(
                form, found, runs_whole=entry.key in toolbox.slots and not entry.definitions_only
            )
        form.add("Interpreter", controls.row(self.interpreter, controls.button("Browse…", self._browse)))
        form.add_help(
            "A python program, or a virtual environment's folder. Nothing has to be installed in it."
        )
        form.add("Credentials", self.granted)
        form.add_help("Variables like ANTHROPIC_API_KEY are kept from your code, unless you name them here.")
        self.finish(form, "Load", 470 if found.main_program else 300)

    def _add_main_program(self, form: Form, found: Survey, *, runs_whole: bool) -> None:
        lines = QPlainTextEdit("\n".join(f"{number:>4}  {text[:200]}" for number, text in found.main_program))
        lines.setReadOnly(True)
        lines.setProperty("face", "code")
        lines.setFixedHeight(scaled(110))
        choice = QButtonGroup(self)
        for button in (self.definitions_only, self.whole_file):
            choice.addButton(button)
        (self.whole_file if runs_whole else self.definitions_only).setChecked(True)
        form.add("Main program", lines)
        form.add("", controls.column(self.definitions_only, self.whole_file, spacing=4))

    def _browse(self) -> None:
        controls.choose_file(
            self,
            "Interpreter",
            "",
            lambda path: self.interpreter.setText(str(path)),
            Path(self._entry.path).parent,
        )

    def entries(self) -> list[Entry]:
        typed = self.interpreter.text().strip()
        beside = Path(self._entry.path).parent / typed
        return [
            replace(
                self._entry,
                interpreter=str(beside) if typed and beside.exists() else typed,
                definitions_only=not self.whole_file.isChecked(),
                granted=tuple(self.granted.text().replace(",", " ").split()),
            )
        ]
