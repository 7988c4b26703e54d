"""A call as a card: one collapsible panel for its tool_use, and one for its tool_result."""

from functools import partial
from typing import Any

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QToolButton, QWidget

from desktop_chat.conversation.blocks import is_server_call
from desktop_chat.conversation.dialects import as_received, as_sent
from desktop_chat.conversation.runs import Run
from desktop_chat.qt import controls, theme
from desktop_chat.qt.transcript.call_headers import block_header, plain_result, result_header, use_header
from desktop_chat.qt.transcript.panel import Panel
from desktop_chat.qt.transcript.row_widget import BoxedRow, RowHost
from desktop_chat.qt.transcript.rows import CallRow
from desktop_chat.qt.transcript.text_widget import CORNER
from desktop_chat.qt.viewer.payload import (
    ArgumentsPayload,
    ContentPayload,
    LogPayload,
    Payload,
    ServerPayload,
)
lazy from desktop_chat.qt.debug.pause_editor import PauseEditor

BRANCHING = "branching"


def _notes(*texts: str) -> list[controls.Item]:
    return (
        [controls.label(" ".join(filter(None, texts)), "warning", small=True, wrap=True)]
        if any(texts)
        else []
    )


class CallWidget(BoxedRow[CallRow]):
    def __init__(self, row: CallRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self._arguments: ArgumentsPayload | None = None
        self.use = Panel(host)
        self.result = Panel(host) if row.is_call else None
        self._panels = [panel for panel in (self.use, self.result) if panel]
        self.setLayout(controls.column(*self._panels, margins=(1, 1, 1, 1), spacing=1))
        for header in self.headers():
            header.pressed.connect(self._select)
        self._clock = QTimer(self, interval=100)
        self._clock.timeout.connect(self._show_result)
        self._refresh()

    def headers(self) -> list[QAbstractButton]:
        return [panel.header for panel in self._panels if not panel.isHidden()]

    @property
    def is_reusable(self) -> bool:
        return not self._clock.isActive() and not any(panel.body for panel in self._panels)

    def update_to(self, row: CallRow) -> bool:
        if row.is_call != self.row.is_call:
            return False
        if row != self.row or any(panel.is_open != (panel.body is not None) for panel in self._panels):
            self.row = row
            self._refresh()
        return True

    def restyle(self) -> None:
        self._refresh()

    def _select(self) -> None:
        if self.row.run:
            self.host.selected.emit(("call", self.row.run.id))

    def _refresh(self) -> None:
        run = self.row.run
        self.use.key = f"{self.row.key}/use"
        self.use.is_paused = bool(run and run.state == "held" and run.outcome is None)
        if self.result:
            self.result.key = f"{self.row.key}/result"
            self.result.is_paused = bool(run and run.state == "held" and run.outcome)
            if self.use.is_paused or self.result.isHidden():
                self.result.setHidden(self.use.is_paused)
        self._show_use()
        self._show_result()
        # Not by building the body again, which is slow, and would lose the reader's selection.
        for button in self.findChildren(QToolButton, BRANCHING):
            button.setVisible(self.row.can_branch)
        self.forget_height()
        self.update()

    def _show_use(self) -> None:
        row, panel, run = self.row, self.use, self.row.run
        if self.result is None:
            panel.header.set_spans(*block_header(row))
            panel.show_body(row.block, lambda: [panel.view(self._whole_block())])
            return
        panel.header.set_spans(*use_header(row))
        panel.header.setToolTip(controls.plain_tooltip(str(row.block.get("id", ""))[:200]))
        if run and panel.is_paused:
            panel.show_body(("paused", run.id), partial(self._pause_editor, run))
            return
        had_viewer = panel.viewer
        panel.show_body(run and (run.id, run.has_edited_arguments), self._use_body)
        if had_viewer and panel.viewer is had_viewer and run is None:
            had_viewer.set_payload(self._written())

    def _raw_block(self) -> Any:
        return self.row.raw_block or as_received(self.row.block, self.row.provider)

    def _whole_block(self) -> Payload:
        block = self.row.block
        content = {"image": [block], "tool_result": block.get("content")}.get(str(block.get("type")))
        return ContentPayload(content, self._raw_block()) if content else Payload(self._raw_block())

    def _written(self) -> Payload:
        """Kept while it is the same, as the body is built again at each step of a run."""
        row, kept = self.row, self._arguments
        new = ArgumentsPayload(row.block.get("input"), row.fragment, self._raw_block())
        self._arguments = kept if kept and kept.value is new.value and kept.raw == new.raw else new
        return self._arguments

    def _use_body(self) -> list[controls.Item]:
        panel, run, written = self.use, self.row.run, self._written()
        buttons = self._buttons(run, {"Run again": "run-again", "Edit and branch": "edit-arguments"})
        if run and run.has_edited_arguments:
            told = "The model was told." if run.reports_edit else "The model was not told."
            as_run = panel.view(ArgumentsPayload(run.arguments, None, written.raw), *buttons)
            return [
                *_notes("Run with your arguments.", told),
                as_run,
                *panel.extra("As the model wrote them", written),
            ]
        if is_server_call(self.row.block):
            remote = (
                "This runs on the model's server, so it cannot be paused, changed or run again from here."
            )
            return [controls.label(remote, "muted", small=True, wrap=True), panel.view(written)]
        broken = "These arguments are cut off or malformed. The model is sent empty ones in their place."
        return [*_notes(broken * bool(run and self.row.fragment is not None)), panel.view(written, *buttons)]

    def _show_result(self) -> None:
        row, panel, run = self.row, self.result, self.row.run
        if panel is None:
            return
        (self._clock.start if run and run.state == "running" else self._clock.stop)()
        panel.header.set_spans(*result_header(row))
        panel.header.set_link(
            "Open the page" if row.server_result else "Open the article", plain_result(row)[1]
        )
        if run and panel.is_paused:
            panel.show_body(("paused", run.id), partial(self._pause_editor, run))
        elif run and run.state == "done":
            panel.show_body((run.id, row.is_cleared), partial(self._result_body, panel, run))
        elif server := row.server_result:
            panel.show_body(server, lambda: [panel.view(ServerPayload(server))])
        elif run and run.log:
            tail = run.log[-2000:]
            panel.show_body(
                tail,
                lambda: [
                    controls.label("Log so far", "muted", small=True),
                    controls.label(tail, small=True, wrap=True),
                ],
            )
        else:
            panel.show_body(None, lambda: [controls.label("There is no result yet.", "muted", small=True)])

    def _result_body(self, panel: Panel, run: Run) -> list[controls.Item]:
        stand_in = {
            "Supplied": "You supplied this; the tool did not run.",
            "Stubbed": "A stub gave this; the tool did not run.",
        }
        cleared = "Cleared from later requests, to fit the context window." * self.row.is_cleared
        notes = _notes(
            "You edited this result." if run.edit else stand_in.get(run.stand_in, ""), *run.changes, cleared
        )
        payload = ContentPayload(
            run.content, self.row.raw_result or as_sent(run.result, self.row.result_provider)
        )
        viewer = panel.view(payload, *self._buttons(run, {"Edit and branch": "edit-result"}))
        items = [*notes, viewer]
        if run.edit:
            caption = f"As {run.stand_in.lower() or 'returned'} ({run.edit.original_outcome})"
            items += panel.extra(caption, ContentPayload(run.returned, run.returned))
        return items + (panel.extra("Log", LogPayload(run.log)) if run.log else [])

    def _buttons(self, run: Run | None, verbs: dict[str, str]) -> list[QWidget]:
        if run is None:
            return []
        inspect = controls.flat_button("Inspect", partial(self.host.inspect_requested.emit, ("call", run.id)))
        branching = [controls.flat_button(text, partial(self._act, verb)) for text, verb in verbs.items()]
        for button in branching:
            button.setObjectName(BRANCHING)
        return [inspect, *branching]

    def _act(self, verb: str) -> None:
        self.host.call_action.emit(verb, self.row.run)

    def _pause_editor(self, run: Run) -> list[controls.Item]:
        assert self.row.draft
        return [PauseEditor(run, self.row.draft, self.row.schema, self.host)]

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, run = theme.colors(), self.row.run
        card = QPainterPath()
        card.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), CORNER, CORNER)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipPath(card)
            for panel in (panel for panel in self._panels if not panel.isHidden()):
                top, body = panel.y() - 1, panel.y() + panel.header.height()
                if panel.is_paused:
                    painter.fillRect(0, top, self.width(), body - top, QColor(colors.warning_fill))
                if panel.body:
                    painter.fillRect(
                        0, body, self.width(), panel.geometry().bottom() - body + 2, QColor(colors.panel)
                    )
                    painter.fillRect(0, body, self.width(), 1, QColor(colors.line))
                if panel is self.result:
                    painter.fillRect(0, top, self.width(), 1, QColor(colors.line))
            painter.setClipping(False)
            is_marked = run is not None and run.id == self.host.marked_run
            painter.setPen(
                QColor(
                    colors.warning_line
                    if run and run.state == "held"
                    else colors.accent
                    if is_marked
                    else colors.line
                )
            )
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPath(card)
