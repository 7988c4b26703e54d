"""A call as a card: one collapsible panel for its tool_use, and one for its tool_result."""

import time
from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QKeySequence, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from desktop_chat.conversation import blocks, wording
from desktop_chat.conversation.dialects import as_received, as_sent
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.runs import Run
from desktop_chat.qt import controls, theme
from desktop_chat.qt.transcript.panel_header import PanelHeader, Span
from desktop_chat.qt.transcript.row_widget import RowHost, RowWidget
from desktop_chat.qt.transcript.rows import CallRow
from desktop_chat.qt.transcript.text_widget import CORNER
from desktop_chat.qt.viewer.payload import ArgumentsPayload, ContentPayload, Payload
from desktop_chat.qt.viewer.viewer import Viewer


class Panel(QWidget):
    """Its body exists only while it is open."""

    def __init__(self, key: str, host: RowHost) -> None:
        super().__init__()
        self.key = key
        self.header = PanelHeader()
        self.header.clicked.connect(lambda: host.toggle(key))
        self.viewer: Viewer | None = None
        self.body: QWidget | None = None
        self._host = host
        self._shown: object = None
        self._layout = controls.column(self.header, spacing=0)
        self.setLayout(self._layout)

    def show_content(self, version: object, payload: Callable[[], Payload] | None, note: str = "") -> None:
        """`version` changes whenever the payload does."""
        is_open = self._host.panels.is_open(self.key)
        self.header.setChecked(is_open)
        shown = (version, note) if is_open else None
        if shown == self._shown:
            return
        is_growing = self.viewer is not None and payload is not None and isinstance(version, str)
        self._shown = shown
        if is_open and is_growing and self.viewer and payload:
            self.viewer.set_payload(payload())
            return
        if self.body:
            self.body.hide()
            self.body.deleteLater()
        self.viewer = self.body = None
        if is_open:
            self._build_body(payload, note)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.viewer and event.matches(QKeySequence.StandardKey.Find):
            self.viewer.open_find()
        else:
            event.ignore()

    def _build_body(self, payload: Callable[[], Payload] | None, note: str) -> None:
        self.body = QWidget()
        layout = controls.column(margins=(24, 6, 10, 8), spacing=4)
        self.body.setLayout(layout)
        if note:
            layout.addWidget(controls.label(note, "warning" if payload else "muted", small=True, wrap=True))
        if payload:
            self.viewer = Viewer(payload(), self._host.panels.viewer(self.key), self._host.tasks)
            layout.addWidget(self.viewer)
        self._layout.addWidget(self.body)
        self.body.show()


class CallWidget(RowWidget[CallRow]):
    def __init__(self, row: CallRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        is_call = str(row.block.get("type")).endswith("tool_use")
        self.use = Panel(f"{row.key}/use", host)
        self.result = Panel(f"{row.key}/result", host) if is_call else None
        self._panels = [panel for panel in (self.use, self.result) if panel]
        self.setLayout(controls.column(*self._panels, margins=(1, 1, 1, 1), spacing=1))
        self._clock = QTimer(self, interval=100)
        self._clock.timeout.connect(self._show_result)
        self._refresh()

    def headers(self) -> list[QAbstractButton]:
        return [panel.header for panel in self._panels]

    def update_to(self, row: CallRow) -> bool:
        is_toggled = any(self.host.panels.is_open(p.key) != (p.body is not None) for p in self._panels)
        if row != self.row or is_toggled:
            self.row = row
            self._refresh()
        return True

    def _refresh(self) -> None:
        self._show_use()
        self._show_result()
        self.forget_height()
        self.update()

    def _kind(self, kind: object) -> Span:
        font = theme.small_font()
        width = QFontMetrics(font).horizontalAdvance("tool_result") + 16
        return Span(wording.one_line(str(kind), 60), theme.colors().muted, font, width)

    def _show_use(self) -> None:
        colors, code, row = theme.colors(), theme.code_font(), self.row
        block, call_id = row.block, str(row.block.get("id", ""))
        if self.result is None:
            rest = {name: value for name, value in block.items() if name != "type"}
            self.use.header.set_spans(
                [self._kind(block.get("type")), Span(wording.arguments_line(rest), colors.muted, code)]
            )
            self.use.show_content(block, lambda: Payload(as_received(block, row.provider)))
            return
        arguments = (
            wording.arguments_line(block.get("input"))
            if row.fragment is None
            else wording.one_line(row.fragment, 200)
        )
        name = wording.one_line(str(block.get("name")), 130)
        facts = [wording.size(len(row.fragment))] if row.fragment and len(row.fragment) > 200 else []
        self.use.header.set_spans(
            [
                self._kind(block.get("type")),
                Span(name, colors.text, code),
                Span(arguments, colors.muted, code),
            ],
            Span(
                " · ".join([*facts, call_id if len(call_id) <= 12 else "…" + call_id[-5:]]),
                colors.muted,
                theme.font(0.9, mono=True),
            ),
        )
        self.use.header.setToolTip(controls.plain_tooltip(call_id[:200]))
        is_broken = row.fragment is not None and row.run is not None
        self.use.show_content(
            block if row.fragment is None or is_broken else row.fragment,
            lambda: ArgumentsPayload(block.get("input"), row.fragment, as_received(block, row.provider)),
            "These arguments are cut off or malformed. The model is sent empty ones in their place."
            * is_broken,
        )

    def _show_result(self) -> None:
        if self.result is None:
            return
        colors, row, run = theme.colors(), self.row, self.row.run
        is_running = run is not None and run.state == "running"
        (self._clock.start if is_running else self._clock.stop)()
        if run and run.outcome:
            self._show_outcome(self.result, run)
        elif server := row.server_result:
            content = server.get("content")
            has_failed = server.get("is_error") or (isinstance(content, dict) and "error_code" in content)
            status = Span(
                wording.outcome_label("error" if has_failed else "ok"),
                colors.error if has_failed else colors.good,
                theme.font(),
            )
            facts = Span(
                f"On the server · {wording.size(len(to_wire(content)))}", colors.muted, theme.small_font()
            )
            self.result.header.set_spans([self._kind(server.get("type")), status], facts)
            self.result.show_content(server, lambda: ContentPayload(content, server))
        else:
            text = "● Running" if is_running else "Waiting" if run else row.status
            elapsed = f"{time.time() - run.started:.1f} s" if run and run.started and is_running else ""
            status = Span(text, colors.accent if is_running else colors.muted, theme.font())
            self.result.header.set_spans(
                [self._kind("tool_result"), status], Span(elapsed, colors.muted, theme.small_font())
            )
            self.result.show_content(None, None, "There is no result yet.")

    def _show_outcome(self, panel: Panel, run: Run) -> None:
        colors = theme.colors()
        notes = [
            *run.changes,
            *["Cleared from later requests, to fit the context window."] * self.row.is_cleared,
        ]
        images = sum(block.get("type") == "image" for block in run.returned)
        text = blocks.text_of(run.returned, " ")
        facts = [wording.counted(images, "image")] * bool(images) + [wording.size(_byte_count(run.returned))]
        facts += [] if run.seconds is None else [wording.duration(run.seconds)]
        panel.header.set_spans(
            [
                self._kind("tool_result"),
                Span(
                    wording.outcome_label(run.outcome or ""),
                    colors.error if run.failed else colors.good,
                    theme.font(),
                ),
                Span(
                    "Cleared" if self.row.is_cleared else "Changed for the model" * bool(notes),
                    colors.warning,
                    theme.font(),
                ),
                Span(wording.one_line(text, 200), colors.muted, theme.font()),
            ],
            Span(" · ".join(facts), colors.muted, theme.small_font()),
        )
        panel.show_content(
            run.id,
            lambda: ContentPayload(run.returned, as_sent(run.result, self.row.result_provider)),
            " ".join(notes),
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        card = QPainterPath()
        card.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), CORNER, CORNER)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipPath(card)
            for panel in self._panels:
                if panel.body:
                    top = panel.y() + panel.header.height()
                    painter.fillRect(
                        0, top, self.width(), panel.geometry().bottom() - top + 2, QColor(colors.panel)
                    )
                    painter.fillRect(0, top, self.width(), 1, QColor(colors.line))
                if panel is self.result:
                    painter.fillRect(0, panel.y() - 1, self.width(), 1, QColor(colors.line))
            painter.setClipping(False)
            painter.setPen(QColor(colors.line))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPath(card)


def _byte_count(content: list[blocks.Block]) -> int:
    text = blocks.text_of(content).encode(errors="replace")
    return len(text) + sum(len(to_wire(block)) for block in content if block.get("type") != "text")
