"""Edits a request's system prompt and tool definitions, without changing the conversation."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QWidget

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.options import Setup
from desktop_chat.conversation.stream import problem_with_arguments
from desktop_chat.conversation.web import runs_on_server
from desktop_chat.qt import controls
from desktop_chat.qt.viewer.text_pages import JsonColours


class SetupEditor(QWidget):
    prompt_chosen = Signal(str)

    def __init__(self, original: Setup) -> None:
        super().__init__()
        self._on_server = [tool for tool in original.tools if runs_on_server(tool)]
        original = Setup(original.system, [tool for tool in original.tools if not runs_on_server(tool)])
        self._original = original
        self.part = QComboBox()
        self.part.setAccessibleName("Part to edit")
        self.part.addItems(["System prompt", *(tool["name"] for tool in original.tools)])
        self.text, self.schema = QPlainTextEdit(placeholderText="None"), QPlainTextEdit()
        self.text.setAccessibleName("Prompt or description")
        self.schema.setAccessibleName("Schema")
        self.schema.setProperty("face", "code")
        JsonColours(self.schema.document())
        self.problem = controls.label("", "error", small=True, wrap=True)
        self._copy = controls.copy_button(self._copied, "Copy definition")
        reset = controls.flat_button("Back to as sent", lambda: self.show_setup(original))
        self._use = controls.button(
            "Use this prompt in the conversation", lambda: self.prompt_chosen.emit(self._parts[0][0])
        )
        heading = controls.row(controls.label("Set-up", "title"), None, reset, self._copy, spacing=4)
        self.setLayout(controls.column(heading, self.part, self.text, self.schema, self.problem, self._use))
        for editor in (self.text, self.schema):
            editor.setTabChangesFocus(True)
            editor.textChanged.connect(self._keep)
        self.part.currentIndexChanged.connect(self._show_part)
        self.show_setup(original)

    def show_setup(self, setup: Setup) -> None:
        tools = {tool["name"]: tool for tool in setup.tools}
        shown = [tools.get(tool["name"], tool) for tool in self._original.tools]
        self._parts = [
            (setup.system, ""),
            *((t.get("description", ""), jsontext.pretty(t["input_schema"])) for t in shown),
        ]
        self._show_part()

    def _show_part(self) -> None:
        text, schema = self._parts[self.part.currentIndex()]
        self._is_filling = True
        self.text.setPlainText(jsontext.well_formed(text))
        self.schema.setPlainText(schema)
        self._is_filling = False
        self._use.setVisible(self.part.currentIndex() == 0)
        self.schema.setVisible(self.part.currentIndex() > 0)
        self._show_problem()

    def _keep(self) -> None:
        if not self._is_filling:
            self._parts[self.part.currentIndex()] = (self.text.toPlainText(), self.schema.toPlainText())
            self._show_problem()

    def _show_problem(self) -> None:
        problem = self.part.currentIndex() > 0 and problem_with_arguments(self.schema.toPlainText())
        self.problem.setText(f"✕ Not readable: {problem}" if problem else "")
        self.problem.setVisible(bool(problem))
        self._copy.setEnabled(not problem)

    def _tool(self, index: int) -> dict[str, object]:
        tool, (description, schema) = self._original.tools[index], self._parts[index + 1]
        if problem := problem_with_arguments(schema):
            raise ValueError(f"The schema of {tool['name']} cannot be read: {problem}.")
        described = {"description": description} if description or "description" in tool else {}
        return {**tool, **described, "input_schema": jsontext.parse(schema)}

    def setup(self) -> Setup:
        """Raises ValueError if a schema is not a JSON object."""
        tools = [self._tool(index) for index in range(len(self._original.tools))]
        return Setup(self._parts[0][0], tools + self._on_server)

    def _copied(self) -> str:
        index = self.part.currentIndex()
        return jsontext.pretty(self._tool(index - 1)) if index else self._parts[0][0]
