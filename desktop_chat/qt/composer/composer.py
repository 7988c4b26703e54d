"""The text box with its buttons. It keeps each conversation's draft."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget

from desktop_chat.conversation.attachments import Unsent
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.messages import Message
from desktop_chat.qt import controls, theme
from desktop_chat.qt.composer.editor import MessageEditor
from desktop_chat.qt.composer.pickers import ModelPicker, ToolPicker
from desktop_chat.qt.composer.tray import Tray
from desktop_chat.qt.composer.waiting import WaitingList
from desktop_chat.qt.keyboard import tab_in_reading_order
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
        self._prepared: Chat | None = None
        self.editor = MessageEditor()
        self.tray = Tray(lambda: self._chat, tasks)
        self.waiting = WaitingList()
        self._draft_timer = QTimer(self, singleShot=True, interval=DRAFT_DELAY_MILLISECONDS)
        self.attach_button = controls.button("Attach", self.tray.choose)
        self.model_picker = ModelPicker(workspace, lambda: self._chat, tasks)
        self.tool_picker = ToolPicker(workspace, lambda: self._chat, tasks)
        self.short_button = controls.button("Short answers", self._toggle_short)
        self.short_button.setCheckable(True)
        self.send_button = controls.button("Send", self.send, "primary")
        self.stop_button = controls.button("Stop", lambda: self._chat.stop())
        self.stop_button.setToolTip("Stop (Esc)")
        self._edit_bar = QWidget(self)
        note = controls.ElidedLabel("warning")
        note.setFont(theme.small_font())
        note.setText("Editing an earlier message. Sending it starts a new branch.")
        self._edit_bar.setLayout(
            controls.row(note, None, controls.flat_button("Cancel", self.end_edit), margins=(4, 0, 0, 0))
        )
        self._choices = (self.attach_button, self.model_picker, self.tool_picker, self.short_button)
        buttons = controls.row(*self._choices, None, self.send_button, self.stop_button)
        parts = (self.waiting, self._edit_bar, self.tray, self.editor, buttons)
        self.setLayout(controls.column(*parts, margins=(10, 7, 10, 10), spacing=5))
        # The buttons give way in a narrow window, in place of holding it open.
        self.setMinimumWidth(1)
        self._show_draft()
        self._connect()

    def _connect(self) -> None:
        self.editor.submitted.connect(self.send)
        self.editor.textChanged.connect(self._text_changed)
        self.editor.files_pasted.connect(self.tray.attach)
        self.editor.focus_changed.connect(lambda has: controls.restyle(self, "focused", str(has).lower()))
        self.tray.changed.connect(self._tray_changed)
        self.waiting.send_requested.connect(self._send_now)
        self.waiting.edit_requested.connect(self._take_back)
        self.waiting.remove_requested.connect(self._withdraw)
        self._draft_timer.timeout.connect(self.keep_draft)
        self.model_picker.other_requested.connect(self.options_requested)

    @property
    def _is_busy(self) -> bool:
        return self._chat.is_running or self._chat.is_paused

    @property
    def _queues(self) -> bool:
        return self._is_busy or self._chat.conversation.summary.status == "paused"

    def show_chat(self, chat: Chat) -> None:
        self.keep_draft()
        self._chat = chat
        self._show_draft()

    def _show_draft(self) -> None:
        self._chat.outbox.load()
        edit = self._chat.outbox.edit
        self._edit_bar.setVisible(edit is not None)
        self.editor.set_text(well_formed(edit.text if edit else self._chat.conversation.draft))
        self.tray.tell("")
        self.refresh()

    def refresh(self) -> None:
        self.model_picker.refresh()
        self.tool_picker.refresh()
        self.tray.refresh()
        self.waiting.show_messages(self._chat.outbox.waiting, self._chat.queued if self._queues else None)
        self.short_button.setChecked(self._chat.options.short_answers)
        self.stop_button.setVisible(self._is_busy)
        self.stop_button.setIcon(theme.icon("stop", theme.colors().text))
        self._refresh_send()
        self._fit_buttons()
        tab_in_reading_order(self)

    def _refresh_send(self) -> None:
        has_message = not self.editor.document().isEmpty() or bool(self._chat.outbox.draft_attachments)
        self.send_button.setEnabled(has_message and not self.tray.readings)
        self.send_button.setText("Queue" if self._queues and self._chat.outbox.edit is None else "Send")
        if self.send_button.isHidden() != (is_hidden := self._is_busy and not has_message):
            self.send_button.setHidden(is_hidden)
            self._fit_buttons()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_buttons()

    def _fit_buttons(self) -> None:
        """Those that do not fit are in the menus too."""
        kept = (self.model_picker, self.send_button, self.stop_button)
        room = self.width() - 14 - sum(b.sizeHint().width() + 8 for b in kept if not b.isHidden())
        for button in (self.tool_picker, self.attach_button, self.short_button):
            room -= button.sizeHint().width() + 8
            button.setVisible(room >= 0)

    def send(self) -> None:
        chat, text = self._chat, self.editor.toPlainText()
        edit, attachments = chat.outbox.edit, chat.outbox.draft_attachments
        if self.tray.readings or not (text.strip() or attachments):
            return
        try:
            if self._queues and edit is None:
                chat.enqueue(text, attachments)
            else:
                chat.send(text, attachments, in_place_of=edit.message if edit else None)
        except ChatError as error:
            self._tasks.report(error)
            return
        chat.outbox.attach([])
        if edit is None:
            self.editor.clear()
            self.keep_draft()
        self.end_edit()
        self.sent.emit()

    def _send_now(self, message: Unsent) -> None:
        self._chat.send(message.text, message.attachments)
        self._withdraw(message)
        self.sent.emit()

    def _take_back(self, message: Unsent) -> None:
        outbox = self._chat.outbox
        outbox.attach([*message.attachments, *outbox.draft_attachments])
        self.editor.set_text(
            well_formed("\n\n".join(filter(None, [message.text, self.editor.toPlainText()])))
        )
        self.keep_draft()
        self._withdraw(message)

    def _withdraw(self, message: Unsent) -> None:
        self._chat.outbox.withdraw(message)
        self._tasks.start(self._chat.commit())
        self.editor.setFocus()
        self.refresh()

    def begin_edit(self, message: Message) -> None:
        self.keep_draft()
        self._chat.outbox.begin_edit(message)
        self._show_draft()
        self.editor.setFocus()

    def end_edit(self) -> None:
        self._chat.outbox.end_edit()
        self._tasks.start(self._chat.commit())
        self._show_draft()

    def take_key(self, text: str) -> None:
        """Typing anywhere in the window goes here."""
        self.editor.setFocus()
        self.editor.insertPlainText(text)

    def keep_draft(self) -> None:
        self._draft_timer.stop()
        self._chat.keep_draft(self.editor.toPlainText())
        self._tasks.start(self._chat.commit())
        self.draft_kept.emit()

    def _text_changed(self) -> None:
        self._refresh_send()
        # Not restarted, so that steady typing is saved too.
        if not self._draft_timer.isActive():
            self._draft_timer.start()
        # The request will need the whole history, so it is read while the message is being typed.
        if self._chat is not self._prepared and self.editor.document().isModified():
            self._prepared = self._chat
            self._tasks.start(self._chat.journal.messages(self._chat.conversation.branch[:]))

    def _tray_changed(self) -> None:
        self.refresh()
        self.draft_kept.emit()
        self.editor.setFocus()

    def _toggle_short(self) -> None:
        self._tasks.start(self._chat.change_options(short_answers=not self._chat.options.short_answers))
