"""A conversation's model, prompt and limits. It offers only what the model allows."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from desktop_chat.conversation.options import DEFAULT_SYSTEM
from desktop_chat.qt import controls
from desktop_chat.qt.settings.fields import Form, ModelField, dialog_layout, offer
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.zoom import scaled
from desktop_chat.workspace import debugger
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.workspace import Workspace

THINKING: dict[str, str] = {"summarized": "On, summarised", "omitted": "On, hidden", "off": "Off"}
UNKNOWN_MODEL_MAX_TOKENS = 1_000_000


def _number(value: int, highest: int) -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=highest, value=value)
    box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    box.setGroupSeparatorShown(True)
    box.setFixedWidth(scaled(110))
    return box


def _text_box(text: str) -> QPlainTextEdit:
    box = QPlainTextEdit(text)
    box.setTabChangesFocus(True)
    return box


class OptionsDialog(QDialog):
    def __init__(
        self, chat: Chat, workspace: Workspace, tasks: Tasks, parent: QWidget, retried_reply: int | None
    ) -> None:
        """With a reply, saving also asks for that reply again, on a branch."""
        super().__init__(parent)
        accounts, self._retried = workspace.accounts, retried_reply
        self._chat, self._accounts, self._tasks = chat, accounts, tasks
        options = chat.options
        self.setWindowTitle("Retry with other options" if retried_reply else "Conversation options")
        self.model = ModelField()
        self.model.offer(accounts.models(options.profile), options.model)
        self.system = _text_box(options.system)
        self.system.setAccessibleName("System prompt")
        self.max_tokens = _number(options.max_tokens, UNKNOWN_MODEL_MAX_TOKENS)
        self._limit_note = controls.label("", "muted", small=True, wrap=True)
        self.stop_sequences = _text_box(
            "\n".join(text.replace("\n", "\\n") for text in options.stop_sequences)
        )
        self.stop_sequences.setPlaceholderText("One on each line. Write \\n for a line break.")
        self.stop_sequences.setFixedHeight(scaled(62))
        self.thinking, self.effort = QComboBox(), QComboBox()
        self._thinking_note = controls.label(
            "This model does not think in a turn that forces a tool.", "muted", small=True, wrap=True
        )
        self.round_limit = _number(options.round_limit, 10_000)
        self.tools = QListWidget()
        self.tools.setFlow(QListWidget.Flow.LeftToRight)
        self.tools.setProperty("kind", "ticks")
        self.tools.setWrapping(True)
        self.tools.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.tools.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.tools.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tools.setFixedHeight(scaled(66))
        for name in chat.known_tools:
            item = QListWidgetItem(name, self.tools)
            item.setCheckState(Qt.CheckState.Checked if name in chat.tools else Qt.CheckState.Unchecked)
        self.problem = controls.label("", "error", wrap=True)
        self.temperature = QLineEdit("" if options.temperature is None else f"{options.temperature:g}")
        self.temperature.setPlaceholderText("Unset")
        self.temperature.setAccessibleName("Temperature")
        self.temperature.setValidator(QRegularExpressionValidator(r"0?([.,]\d{0,3})?|1([.,]0?)?", self))
        self.temperature.setFixedWidth(scaled(110))
        # The user's choices outlive a model that does not offer them, such as a half-typed id.
        self._thinking: str = options.thinking
        self._effort = options.effort
        self.thinking.activated.connect(lambda: setattr(self, "_thinking", self.thinking.currentData()))
        self.effort.activated.connect(lambda: setattr(self, "_effort", self.effort.currentData()))
        self._lay_out()
        self.model.editTextChanged.connect(self._follow_model)
        self._follow_model()

    def _lay_out(self) -> None:
        form = Form()
        form.add("Model", self.model)
        form.add("System prompt", controls.filling(self.system, 70))
        reset = controls.flat_button(
            "Use the default prompt", lambda: self.system.setPlainText(DEFAULT_SYSTEM), kind="link"
        )
        form.add("", controls.row(None, reset))
        if self._retried:
            form.add("Tools", self.tools)
        form.add("Thinking", controls.column(self.thinking, self._thinking_note, spacing=2))
        self.thinking.setAccessibleName("Thinking")
        form.add("Effort", self.effort)
        form.add("Output limit", controls.row(self.max_tokens, self._limit_note))
        if self._accounts.provider_of(self._chat.options) == "bedrock":
            note = controls.label("0 to 1. Setting one turns thinking off", "muted", small=True, wrap=True)
            form.add("Temperature", controls.row(self.temperature, note))
        form.add("Stop sequences", self.stop_sequences)
        rounds = controls.label(
            "requests in a turn, before it asks to continue", "muted", small=True, wrap=True
        )
        form.add("Round limit", controls.row(self.round_limit, rounds))
        self.max_tokens.setAccessibleName("Output limit")
        self.round_limit.setAccessibleName("Round limit")
        save = controls.button("Retry" if self._retried else "Save", self.save, "primary")
        save.setDefault(True)
        buttons = controls.row(self.problem, controls.button("Cancel", self.reject), save)
        buttons.setStretch(0, 1)
        self.setLayout(dialog_layout("Options", form, buttons))
        controls.size_dialog(self, 620, 600 if self._retried else 540)
        self.model.setFocus()

    def _follow_model(self) -> None:
        options = self._chat.options
        model = self._accounts.model(replace(options, model=self.model.model_id))
        thinking = {key: name for key, name in THINKING.items() if key != "off" or model.can_skip_thinking}
        unsupported = {self._thinking: "Not offered by this model"}
        offer(self.thinking, thinking if model.can_think else unsupported, self._thinking)
        self._thinking_note.setVisible(model.can_think and "adaptive" not in model.thinking_types)
        efforts = {"": "The model's default" if model.efforts else "Not offered by this model"}
        offer(self.effort, efforts | {effort: effort.capitalize() for effort in model.efforts}, self._effort)
        self.max_tokens.setMaximum(model.max_tokens or UNKNOWN_MODEL_MAX_TOKENS)
        self._limit_note.setText(
            "tokens, thinking included" + (f"; at most {model.max_tokens:,}" if model.max_tokens else "")
        )

    def save(self) -> None:
        stops = tuple(
            line.replace("\\n", "\n") for line in self.stop_sequences.toPlainText().split("\n") if line
        )
        temperature = self.temperature.text().replace(",", ".")
        if not self.model.model_id:
            self.problem.setText("Choose or type a model.")
        elif not all(text.strip() for text in stops):
            self.problem.setText("A stop sequence needs more than white space.")
        else:
            self._apply(
                model=self.model.model_id,
                system=self.system.toPlainText(),
                max_tokens=self.max_tokens.value(),
                stop_sequences=stops,
                thinking=self.thinking.currentData(),
                effort=self.effort.currentData(),
                temperature=float("0" + temperature) if temperature.strip(".") else None,
                round_limit=self.round_limit.value(),
            )
            self.accept()

    def _apply(self, **changes: Any) -> None:
        if self._retried is None:
            self._tasks.start(self._chat.change_options(**changes))
            return
        items = [self.tools.item(row) for row in range(self.tools.count())]
        on = [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
        if set(on) != set(self._chat.tools):
            changes |= {"tools_on": True, **self._chat.tool_changes(on)}
        debugger.retry_with(self._chat, self._retried, **changes)
