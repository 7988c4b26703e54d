"""The dialogs that add a breakpoint and a stub."""

from collections.abc import Coroutine
from typing import Any

from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from desktop_chat.conversation.breakpoints import Breakpoint, Stub
from desktop_chat.qt import controls
from desktop_chat.qt.debug.json_editor import GrowingEditor
from desktop_chat.qt.settings.fields import Form, offer
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace import debugger
from desktop_chat.workspace.chat import Chat

MOMENTS = {
    "before": "Before the tool runs",
    "after": "Before its result is sent",
    "error": "Before an error is sent",
}
OUTCOMES = {"ok": "Returns this value", "error": "Fails with this error", "timed out": "Times out"}


class _RuleDialog(QDialog):
    def _finish(self, title: str, form: Form, verb: str, tasks: Tasks) -> None:
        def save() -> None:
            tasks.start(self._save())
            self.accept()

        self.setWindowTitle(title)
        confirm = controls.button(verb, save, "primary")
        buttons = controls.row(None, controls.button("Cancel", self.reject), confirm)
        self.setLayout(controls.column(form, None, buttons, margins=(20, 20, 20, 16), spacing=12))
        confirm.setDefault(True)
        controls.size_dialog(self, 460, 0)

    def _save(self) -> Coroutine[Any, Any, None]:
        raise NotImplementedError


class BreakpointDialog(_RuleDialog):
    def __init__(self, chat: Chat, tool: str, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._chat = chat
        self.moment, self.tool = QComboBox(), QComboBox()
        offer(self.moment, MOMENTS, "before")
        offer(self.tool, {"": "Every tool"} | {name: name for name in (*chat.tools, tool) if name}, tool)
        self.text = QLineEdit(placeholderText="Anything")
        form = Form()
        form.add("Pause", self.moment)
        form.add("Tool", self.tool)
        form.add("Containing", self.text)
        form.add_help("Looked for in the arguments or in the result, ignoring case.")
        self._finish("Add a breakpoint", form, "Add", tasks)

    def _save(self) -> Coroutine[Any, Any, None]:
        moment = self.moment.currentData()
        rule = Breakpoint(
            "before" if moment == "before" else "after",
            self.tool.currentData(),
            self.text.text(),
            moment == "error",
        )
        return debugger.set_breakpoint(self._chat, rule, is_on=True)


class StubDialog(_RuleDialog):
    def __init__(self, chat: Chat, start: Stub, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._chat = chat
        self.tool, self.outcome = QComboBox(), QComboBox()
        offer(self.tool, {name: name for name in (*chat.tools, start.tool) if name}, start.tool)
        offer(self.outcome, OUTCOMES, start.outcome)
        self.text = GrowingEditor(start.text, "Value", lines=(6, 6))
        self.text.setEnabled(start.outcome != "timed out")
        self.outcome.currentIndexChanged.connect(
            lambda: self.text.setEnabled(self.outcome.currentData() != "timed out")
        )
        form = Form()
        form.add("Tool", self.tool)
        form.add("Always", self.outcome)
        form.add("Text", self.text)
        form.add_help("In this conversation, the tool itself does not run.")
        self._finish("Stub a tool", form, "Stub", tasks)

    def _save(self) -> Coroutine[Any, Any, None]:
        stub = Stub(self.tool.currentData() or "", self.outcome.currentData(), self.text.toPlainText())
        return debugger.set_stub(self._chat, stub.tool, stub)
