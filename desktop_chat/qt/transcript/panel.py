"""One collapsible panel. Its body exists only while it is open."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from desktop_chat.qt import controls
from desktop_chat.qt.transcript.panel_header import PanelHeader
from desktop_chat.qt.transcript.row_widget import RowHost
from desktop_chat.qt.viewer.payload import Payload
lazy from desktop_chat.qt.viewer.viewer import Viewer


class Panel(QWidget):
    def __init__(self, host: RowHost) -> None:
        super().__init__()
        self.key = ""
        self.header = PanelHeader()
        self.header.clicked.connect(self._toggle)
        self.viewer: Viewer | None = None
        self.body: QWidget | None = None
        self.is_paused = False
        """A paused call's panel stays open."""
        self._host = host
        self._version: object = None
        self._layout = controls.column(self.header, spacing=0)
        self.setLayout(self._layout)

    @property
    def is_open(self) -> bool:
        return self.is_paused or self._host.panels.is_open(self.key)

    def _toggle(self) -> None:
        if self.is_paused:
            self.header.setChecked(True)
        else:
            self._host.toggle(self.key)

    def show_body(self, version: object, build: Callable[[], list[controls.Item]]) -> None:
        """`version` changes whenever the body has to."""
        self.header.setChecked(self.is_open)
        if self.is_open and self.body and version == self._version:
            return
        if self.body:
            self.body.hide()
            self.body.deleteLater()
        self._version, self.viewer, self.body = version, None, None
        if self.is_open:
            self.body = QWidget()
            self.body.setLayout(controls.column(*build(), margins=(24, 6, 10, 8), spacing=4))
            self._layout.addWidget(self.body)
            self.body.show()

    def _viewer_for(self, payload: Payload, key: str) -> Viewer:
        return Viewer(payload, self._host.panels.viewer(key), self._host.tasks)

    def view(self, payload: Payload, *buttons: QWidget) -> Viewer:
        """The viewer for a body that is being built."""
        self.viewer = self._viewer_for(payload, self.key)
        for button in buttons:
            self.viewer.toolbar.addWidget(button)
        return self.viewer

    def extra(self, caption: str, payload: Payload) -> list[controls.Item]:
        """A second view under the first, such as what an edited value was."""
        viewer = self._viewer_for(payload, f"{self.key}/{caption}")
        return [controls.label(caption, "muted", small=True), viewer]
