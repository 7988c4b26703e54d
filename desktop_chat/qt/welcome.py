"""What fills the page while a conversation is empty."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from desktop_chat.config.paths import resource
from desktop_chat.qt import controls, theme

SUGGESTIONS = (
    "Does Christopher Nolan have more Oscars than Ben Stiller has Emmys?",
    "What time is it in Tokyo, and how many hours until midnight there?",
)
WIDTH = 480


def _card(title: str, explanation: str, action: Callable[[], object]) -> QPushButton:
    card = controls.button("", action, "card")
    card.setAccessibleName(title)
    texts = [controls.label(title, "title" if explanation else "")]
    texts += [controls.label(explanation, "muted", small=True)] * bool(explanation)
    layout = controls.column(*texts, margins=(16, 11, 16, 11), spacing=2)
    card.setLayout(layout)
    card.setFixedHeight(layout.sizeHint().height())
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    return card


class Welcome(QWidget):
    key_requested = Signal()
    bedrock_requested = Signal()
    local_server_requested = Signal()
    log_requested = Signal()
    sample_requested = Signal()
    suggested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        logo = QLabel(pixmap=QIcon(str(resource("icons/app.svg"))).pixmap(52))
        self._title = controls.label()
        self._title.setFont(theme.font(1.6, bold=True))
        subtitle = controls.label("Every tool call is shown, with its arguments and its result.", "muted")
        for widget in (logo, self._title, subtitle):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.first_steps, self._suggestions = QWidget(), QWidget()
        self.local_card = _card(
            "Use a local server",
            "Ollama, llama.cpp, LM Studio or another compatible server.",
            self.local_server_requested.emit,
        )
        self.first_steps.setLayout(
            controls.column(
                _card("Add an API key", "Talk to Claude through the Anthropic API.", self.key_requested.emit),
                _card(
                    "Use Amazon Bedrock",
                    "Talk to Claude with your AWS credentials.",
                    self.bedrock_requested.emit,
                ),
                self.local_card,
                _card(
                    "Open a log",
                    "See why the API rejects your program's request. No key needed.",
                    self.log_requested.emit,
                ),
                _card(
                    "Try the sample",
                    "Scripted model turns and real tools. No key or network needed.",
                    self.sample_requested.emit,
                ),
            )
        )
        self._suggestions.setLayout(
            controls.column(*(_card(text, "", partial(self.suggested.emit, text)) for text in SUGGESTIONS))
        )
        content = QWidget()
        layout = controls.column(logo, self._title, subtitle, self.first_steps, self._suggestions)
        layout.insertSpacing(3, 14)
        content.setLayout(layout)
        content.setMaximumWidth(WIDTH * self.fontMetrics().height() // 18)
        centred = controls.row(None, content, None, margins=(16, 0, 16, 0), spacing=0)
        centred.setStretch(1, 100)
        self.setLayout(controls.column(None, centred, None))

    def refresh(self, *, has_profile: bool) -> None:
        self._title.setText("What would you like to know?" if has_profile else "Welcome to Desktop Chat")
        self.first_steps.setVisible(not has_profile)
        self._suggestions.setVisible(has_profile)
