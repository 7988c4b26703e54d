"""The text box with its buttons. It keeps each conversation's draft."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QWidget

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.messages import Message
from desktop_chat.qt import controls, theme
from desktop_chat.qt.composer.editor import MessageEditor
from desktop_chat.qt.composer.pickers import ModelPicker, ToolPicker
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.workspace import Workspace

DRAFT_DELAY_MILLISECONDS = 400


class Composer(QFrame):
    sent = Signal()
    draft_kept = Signal()
    options_requested = Signal()

    def __init__(self, workspace: Workspace, chat: Chat, tasks: Tasks) -> None:
        super().__init__()
        self.setObjectName("composer")
        self._chat = chat
        self._tasks = tasks
        self._editing: int | None = None
        self._left_edits: dict[str, tuple[int, str]] = {}
        self.editor = MessageEditor()
        self.editor.submitted.connect(self.send)
        self.editor.textChanged.connect(self._text_changed)
        self._draft_timer = QTimer(self, singleShot=True, interval=DRAFT_DELAY_MILLISECONDS)
        self._draft_timer.timeout.connect(self.keep_draft)
        self.model_picker = ModelPicker(workspace, lambda: self._chat, tasks)
        self.model_picker.other_requested.connect(self.options_requested)
        self.tool_picker = ToolPicker(workspace, lambda: self._chat, tasks)
        self.short_button = controls.button("Short answers", self._toggle_short)
        self.short_button.setCheckable(True)
        self.send_button = controls.button("Send", self.send, "primary")
        self.stop_button = controls.button("Stop", lambda: self._chat.stop())
        self.stop_button.setToolTip("Stop (Esc)")
        self._busy_note = controls.ElidedLabel("warning")
        self._busy_note.setFont(theme.small_font())
        self._busy_note.setText("Finish this turn first, or stop it")
        self._edit_bar = QWidget(self)
        note = controls.label(
            "Editing an earlier message. Sending it starts a new branch.", "warning", small=True
        )
        self._edit_bar.setLayout(
            controls.row(note, None, controls.flat_button("Cancel", self.end_edit), margins=(4, 0, 0, 0))
        )
        self._edit_bar.hide()
        buttons = controls.row(
            self.model_picker,
            self.tool_picker,
            self.short_button,
            None,
            self._busy_note,
            self.send_button,
            self.stop_button,
        )
        self.setLayout(
            controls.column(self._edit_bar, self.editor, buttons, margins=(10, 7, 10, 10), spacing=5)
        )
        self._busy_note.hide()
        self.setFocusProxy(self.editor)
        self.editor.set_text(well_formed(chat.conversation.draft))

    def show_chat(self, chat: Chat) -> None:
        self.keep_draft()
        if self._editing is not None:
            self._left_edits[self._chat.id] = (self._editing, self.editor.toPlainText())
        self._chat = chat
        self.end_edit()
        if chat.id in self._left_edits:
            self._edit(*self._left_edits.pop(chat.id))
        self.refresh()

    def refresh(self) -> None:
        is_running = self._chat.is_running or self._chat.is_paused
        self.model_picker.refresh()
        self.tool_picker.refresh()
        self.short_button.setChecked(self._chat.options.short_answers)
        if not is_running:
            self._busy_note.hide()
        self.send_button.setVisible(not is_running)
        self.stop_button.setVisible(is_running)
        self.stop_button.setIcon(theme.icon("stop", theme.colors().text))
        self.send_button.setEnabled(not self.editor.document().isEmpty())

    def send(self) -> None:
        text = self.editor.toPlainText()
        if not text.strip():
            return
        if self._chat.is_running or (self._chat.is_paused and self._editing is None):
            self._busy_note.show()
            return
        try:
            self._chat.send(text, in_place_of=self._editing)
        except ChatError as error:
            self._tasks.report(error)
            return
        if self._editing is None:
            self.editor.clear()
            self.keep_draft()
        else:
            self.end_edit()
        self.sent.emit()

    def begin_edit(self, message: Message) -> None:
        self.keep_draft()
        self._edit(message.id, message.text)
        self.editor.setFocus()

    def _edit(self, message_id: int, text: str) -> None:
        self._editing = message_id
        self._edit_bar.show()
        self.editor.set_text(well_formed(text))

    def take_key(self, text: str) -> None:
        """Typing anywhere in the window goes here."""
        self.editor.setFocus()
        self.editor.insertPlainText(text)

    def end_edit(self) -> None:
        self._editing = None
        self._edit_bar.hide()
        self.editor.set_text(well_formed(self._chat.conversation.draft))

    def keep_draft(self) -> None:
        self._draft_timer.stop()
        if self._editing is None:
            self._tasks.start(self._chat.keep_draft(self.editor.toPlainText()))
            self.draft_kept.emit()

    def _text_changed(self) -> None:
        self.send_button.setEnabled(not self.editor.document().isEmpty())
        # Not restarted, so that steady typing is saved too.
        if not self._draft_timer.isActive():
            self._draft_timer.start()

    def _toggle_short(self) -> None:
        self._tasks.start(self._chat.change_options(short_answers=not self._chat.options.short_answers))
