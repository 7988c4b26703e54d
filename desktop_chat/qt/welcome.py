"""What fills the page while a conversation is empty."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop_chat.config.paths import resource
from desktop_chat.qt import controls, theme
from desktop_chat.qt.keyboard import PushButton
from desktop_chat.qt.scroll_page import ScrollPage
from desktop_chat.qt.stowable import Stowable
from desktop_chat.qt.zoom import scaled

SUGGESTIONS = (
    "Does Christopher Nolan have more Oscars than Ben Stiller has Emmys?",
    "What time is it in Tokyo, and how many hours until midnight there?",
)
WIDTH = 490


class _Card(PushButton):
    """A button whose labels wrap."""

    def __init__(self, title: str, explanation: str, action: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.setAccessibleName(title)
        self.setAccessibleDescription(explanation)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.clicked.connect(lambda: action())
        texts = [controls.label(title, "title" if explanation else "")]
        texts += [controls.label(explanation, "muted", small=True)] * bool(explanation)
        for text in texts:
            text.setWordWrap(True)
        self.setLayout(controls.column(*texts, margins=(16, 11, 16, 11), spacing=2))


class _Logo(QWidget):
    """Drawn from its outline each time, so that it is sharp at any zoom and on any screen."""

    def __init__(self) -> None:
        super().__init__()
        self._icon = QIcon(str(resource("icons/app.svg")))
        self.setFixedHeight(scaled(52))

    def paintEvent(self, event: QPaintEvent) -> None:
        side = self.height()
        with QPainter(self) as painter:
            self._icon.paint(painter, (self.width() - side) // 2, 0, side, side)


class Welcome(QWidget):
    key_requested = Signal()
    bedrock_requested = Signal()
    local_server_requested = Signal()
    log_requested = Signal()
    sample_requested = Signal()
    suggested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        logo = _Logo()
        self._title = controls.label()
        self._title.setFont(theme.font(1.6, bold=True))
        subtitle = controls.label("Every tool call is shown, with its arguments and its result.", "muted")
        for widget in (self._title, subtitle):
            widget.setWordWrap(True)
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.first_steps, self._suggestions = QWidget(), QWidget()
        self.local_card = _Card(
            "Use a local server",
            "Ollama, llama.cpp, LM Studio or another compatible server.",
            self.local_server_requested.emit,
        )
        self.first_steps.setLayout(
            controls.column(
                _Card("Add an API key", "Talk to Claude through the Anthropic API.", self.key_requested.emit),
                _Card(
                    "Use Amazon Bedrock",
                    "Talk to Claude with your AWS credentials.",
                    self.bedrock_requested.emit,
                ),
                self.local_card,
                _Card(
                    "Open a log",
                    "See why the API rejects your program's request. No key needed.",
                    self.log_requested.emit,
                ),
                _Card(
                    "Try the sample",
                    "Scripted model turns and real tools. No key or network needed.",
                    self.sample_requested.emit,
                ),
            )
        )
        self._suggestions.setLayout(
            controls.column(*(_Card(text, "", partial(self.suggested.emit, text)) for text in SUGGESTIONS))
        )
        self._content = content = QWidget()
        layout = controls.column(logo, self._title, subtitle, self.first_steps, self._suggestions)
        layout.insertSpacing(3, 14)
        content.setLayout(layout)
        content.setMaximumWidth(scaled(WIDTH))
        centred = controls.row(None, content, None, margins=(16, 0, 16, 0), spacing=0)
        centred.setStretch(1, 100)
        page = controls.holder(controls.column(None, centred, None, margins=(0, 8, 0, 8), spacing=0))
        self.setLayout(controls.column(Stowable(ScrollPage("Welcome", page))))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._content.setMaximumWidth(scaled(WIDTH))
        super().changeEvent(event)

    def refresh(self, *, has_profile: bool) -> None:
        self._title.setText("What would you like to know?" if has_profile else "Welcome to Desktop Chat")
        self.first_steps.setVisible(not has_profile)
        self._suggestions.setVisible(has_profile)
