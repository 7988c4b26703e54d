"""The messages that were sent during a turn, and wait for its end."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from desktop_chat.conversation.attachments import Unsent
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.wording import one_line
from desktop_chat.qt import controls

MOST_SHOWN = 3


class WaitingList(QWidget):
    send_requested = Signal(object)
    edit_requested = Signal(object)
    remove_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[list[Unsent], list[Unsent] | None] = ([], None)
        self._lines = controls.column(margins=(4, 0, 0, 2), spacing=0)
        self._widgets: list[QWidget] = []
        self.setLayout(self._lines)
        self.hide()

    def show_messages(self, waiting: list[Unsent], queued: list[Unsent] | None) -> None:
        """`queued` are those that will go out by themselves. It is None while no turn is under way."""
        if (waiting, queued) == self._shown:
            return
        self._shown = (waiting, queued)
        for widget in self._widgets:
            widget.hide()
            widget.deleteLater()
        self._widgets = [self._line(message, queued) for message in waiting[:MOST_SHOWN]]
        if len(waiting) > MOST_SHOWN:
            self._widgets.append(controls.label(f"and {len(waiting) - MOST_SHOWN} more", "muted", small=True))
        for widget in self._widgets:
            self._lines.addWidget(widget)
        self.setVisible(bool(waiting))

    def _line(self, message: Unsent, queued: list[Unsent] | None) -> QWidget:
        text, line = controls.ElidedLabel(), QWidget()
        names = [file.label.name for file in message.attachments]
        text.setText(well_formed(one_line(" · ".join(filter(None, [message.text, *names])), 200)))
        actions = {"Edit": self.edit_requested, "Remove": self.remove_requested}
        actions = actions if queued is not None else {"Send now": self.send_requested, **actions}
        buttons = [
            controls.flat_button(verb, partial(signal.emit, message)) for verb, signal in actions.items()
        ]
        state = controls.label("Queued" if message in (queued or ()) else "Not sent", "warning", small=True)
        layout = controls.row(state, text, *buttons, spacing=6)
        layout.setStretch(1, 1)
        line.setLayout(layout)
        return line
