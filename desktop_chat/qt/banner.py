"""A problem that belongs to no message, shown across the top until it is dismissed."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.wording import one_line
from desktop_chat.qt import controls


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._text = ""
        self._action: Callable[[], object] | None = None
        self.message = controls.label(wrap=True)
        self._button = controls.flat_button("", lambda: self._action and self._action(), kind="link")
        layout = controls.row(
            self.message, self._button, controls.flat_button("Dismiss", self.hide), margins=(20, 8, 14, 8)
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def tell(self, text: str, verb: str = "", action: Callable[[], object] | None = None) -> None:
        self._text, self._action = text, action
        self.message.setText(well_formed(one_line(text, 600)))
        self._button.setText(verb)
        self._button.setVisible(action is not None)
        self.show()

    def withdraw(self, text: str) -> None:
        """Hides it if this is what it says."""
        if text == self._text:
            self.hide()

    def withdraw_passing_remark(self) -> None:
        """One with an action is about something that lasts."""
        if self._action is None:
            self.hide()
