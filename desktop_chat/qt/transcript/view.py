"""The transcript as the window uses it: follows a chat's events, and answers the keyboard."""

import time
from bisect import bisect_left
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from desktop_chat.conversation.events import BranchChanged, Event, ReplyGrew
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.wording import one_line
from desktop_chat.qt import controls, theme
from desktop_chat.qt.fitted_editor import FittedEditor
from desktop_chat.qt.navigator import FRAME_MILLISECONDS
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.transcript.lookahead import Lookahead
from desktop_chat.qt.transcript.memory import Memory
from desktop_chat.qt.transcript.model import Place, TranscriptModel
from desktop_chat.qt.transcript.row_widget import RowHost
from desktop_chat.qt.transcript.rows import CallRow, FoldRow
from desktop_chat.qt.transcript.scroller import LINE_STEP, Scroller
from desktop_chat.qt.transcript.selection import Selection
from desktop_chat.qt.transcript.side_bars import SideBars
from desktop_chat.qt.transcript.spotlight import Spotlight
from desktop_chat.qt.transcript.text_widget import TextWidget
from desktop_chat.qt.zoom import scaled
from desktop_chat.workspace.chat import Chat

KEEP_MILLISECONDS = 2000
LAYOUT_SHARE = 0.03
"""Of the time, while a reply streams."""
MOST_LINKS = 15


class Transcript(Scroller):
    typed = Signal(str)

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(RowHost(tasks))
        self.selection = Selection(self)
        self.spotlight = Spotlight(self)
        self.side_bars = SideBars(self)
        self._lookahead = Lookahead(self)
        self._last_frame = 0.0
        self._memory = Memory()
        self._keeping = QTimer(self, singleShot=True, interval=KEEP_MILLISECONDS)
        self._keeping.timeout.connect(self.keep_view)
        self._jump = controls.flat_button("Jump to the end", self.scroll_to_end, icon="down")
        self._jump.setObjectName("jump")
        # Lying over the viewport, it would keep Qt from scrolling by moving pixels.
        self._jump.setParent(self.viewport())
        self._jump.setFixedSize(scaled(30), scaled(30))
        self._jump.hide()
        self.setAccessibleName("Transcript")
        self.laid_out.connect(self._after_layout)
        self.host.panel_toggled.connect(self._show_toggled)
        self.host.panel_toggled.connect(lambda: self._keeping.start())
        self.verticalScrollBar().valueChanged.connect(
            lambda: self.position.is_following or self._keeping.start()
        )
        self.host.documents.lexer_loaded.connect(self._highlight)

    def show_chat(self, chat: Chat) -> None:
        self.keep_view()
        self.host.panels, self.position = self._memory.recall(chat)
        self.host.marked_key = None
        self.model = TranscriptModel(chat, self.host.panels)
        self.drop_widgets()
        self.selection.clear()
        self.lay_out()

    def keep_view(self) -> None:
        self._keeping.stop()
        if self.model:
            self._memory.keep(self.model.chat, self.host.panels, self.position)
            self.host.tasks.start(self.model.chat.commit())

    def apply(self, event: Event) -> None:
        if self.model is None:
            return
        self.model.apply(event)
        if isinstance(event, BranchChanged):
            self.selection.clear()
        if isinstance(event, ReplyGrew):
            # A slow machine gets fewer frames, and so keeps its time for typing and scrolling.
            frame = min(
                max(self.usual_milliseconds / LAYOUT_SHARE, FRAME_MILLISECONDS), 2 * FRAME_MILLISECONDS
            )
            self.lay_out_soon(max(0, round(frame - (time.monotonic() - self._last_frame) * 1000)))
        else:
            self.lay_out_soon(0 if isinstance(event, BranchChanged) else FRAME_MILLISECONDS)

    def follow(self) -> None:
        """Goes to the end with the next change."""
        self.position.is_following, self.is_held = True, False
        self.lay_out_soon(FRAME_MILLISECONDS)

    def restyle(self) -> None:
        """A paused call's editor is made again, and typing goes on where it was."""
        self._jump.setIcon(theme.icon("down"))
        editor, run, cursor = QApplication.focusWidget(), None, 0
        if isinstance(editor, FittedEditor) and self.isAncestorOf(editor):
            run, cursor = self.paused_run_in_view(), editor.textCursor().position()
        self.drop_widgets(lambda widget: not widget.is_reusable)
        self.stock.clear()
        for _, widget in self.shown:
            widget.restyle()
        self.lay_out()
        if run:
            self.show_call(run.message, run.position)
            self.focus_editor(run, cursor)

    def set_all_open(self, is_open: bool) -> None:
        if self.model:
            self.host.panels.set_all_open(is_open)
            self.model.outdate()
            self.lay_out()

    def _show_toggled(self, key: str) -> None:
        """The clicked header stays under the pointer, unless its body would open out of sight."""
        assert self.model
        self.model.outdate()
        self.scroll_to(self.position.anchor, self.position.offset)
        for _, widget in self.shown:
            if (
                isinstance(widget.row, CallRow)
                and key.startswith(widget.row.key + "/")
                and self.host.panels.is_open(key)
            ):
                self.reveal(widget)
                return

    def mark_run(self, run_id: int | None) -> None:
        self.host.marked_run = run_id
        self.viewport().update()

    def paused_run_in_view(self) -> Run | None:
        self.lay_out()
        focused = QApplication.focusWidget()
        cards = [(widget, widget.row.run) for _, widget in self.shown if isinstance(widget.row, CallRow)]
        paused = [(widget, run) for widget, run in cards if run and run.pause]
        first = next((run for widget, run in paused if widget.y() >= 0), paused[0][1] if paused else None)
        return next((run for widget, run in paused if focused and widget.isAncestorOf(focused)), first)

    def focus_editor(self, run: Run, position: int | None = None) -> None:
        for _, widget in self.shown:
            is_its_card = isinstance(widget.row, CallRow) and widget.row.run and widget.row.run.id == run.id
            if is_its_card and (editor := widget.findChild(FittedEditor)):
                editor.setFocus()
                if position is not None:
                    cursor = editor.textCursor()
                    cursor.setPosition(position)
                    editor.setTextCursor(cursor)

    def show_call(self, reply_id: int, position: int) -> None:
        assert self.model
        entry = bisect_left(self.model.chat.conversation.branch, reply_id)
        runs = (row.run if isinstance(row, CallRow) else None for row in self.model.rows(entry))
        self.bring_into_view(
            Place(entry, next((i for i, run in enumerate(runs) if run and run.position == position), 0))
        )

    def show_block(self, message_id: int, position: int) -> None:
        """Of a message on screen. A result is shown in its call's card."""
        assert self.model
        conversation = self.model.chat.conversation
        calls = conversation.calls_answered_in(conversation.message(message_id))
        message_id, position = calls.get(position, (message_id, position))
        entry = bisect_left(conversation.branch, message_id)
        rows = self.model.rows(entry)
        index = next((i for i, row in enumerate(rows) if row.key.split("/")[1:2] == [str(position)]), 0)
        self.host.marked_key = rows[index].key if rows else None
        self.bring_into_view(Place(entry, index))
        self.viewport().update()

    @property
    def _has_ring(self) -> bool:
        return self.hasFocus() and self.property("by_mouse") is False

    def paintEvent(self, event: QPaintEvent) -> None:
        """The focus ring, and a bar beside the block that a problem is about, or that has the match."""
        color = theme.colors().warning if self.host.query else theme.colors().error
        if self._has_ring:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colors().accent))
                painter.drawRect(self.viewport().rect().adjusted(2, 2, -3, -3))
        for _, widget in self.shown:
            if widget.row.key == self.host.marked_key:
                with QPainter(self.viewport()) as painter:
                    painter.fillRect(widget.x() - 10, widget.y(), 3, widget.height(), QColor(color))

    def show_reply_to(self, message_id: int) -> None:
        assert self.model
        self.bring_into_view(Place(bisect_left(self.model.chat.conversation.branch, message_id) + 1, 0))

    def _highlight(self) -> None:
        self.stock.clear()
        for _, widget in self.shown:
            if isinstance(widget, TextWidget) and widget.row.chunk.kind == "code":
                widget.refill()
        self.lay_out_soon()

    def _after_layout(self) -> None:
        self._last_frame = time.monotonic()
        if self.host.marked_key or self._has_ring:
            self.viewport().update()
        self._jump.setVisible(not self.position.is_following)
        self._jump.move((self.width() - self._jump.width()) // 2, self.height() - self._jump.height() - 10)
        self._jump.raise_()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusNextPrevChild(self, next: bool) -> bool:
        # Widgets are made in the order that they scroll into view, which is not reading order.
        stops = [
            child
            for _, widget in self.shown
            for child in sorted(
                widget.findChildren(QWidget), key=lambda c: c.mapTo(self, c.rect().center()).y() // 12
            )
            if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.focusProxy() is None
        ]
        for earlier, later in pairwise([self, *stops]):
            QWidget.setTabOrder(earlier, later)
        return super().focusNextPrevChild(next)

    def focus_panel(self, step: int) -> None:
        """Moves the focus to the next or previous panel header, in view or not."""
        if self.model is None:
            return
        headers = [(place, header) for place, widget in self.shown for header in widget.headers()][::step]
        focused = QApplication.focusWidget()
        index = next((i for i, (_, header) in enumerate(headers) if _holds(header, focused)), -1)
        if index + 1 < len(headers):
            self._focus(headers[index + 1][1])
            return
        edge = self.shown[-1].place if step > 0 and self.shown else self.position.anchor
        beyond = (
            self.model.forwards(Place(edge.entry, edge.row + 1)) if step > 0 else self.model.backwards(edge)
        )
        target = next((place for place, row in beyond if isinstance(row, CallRow | FoldRow)), None)
        if target:
            self.scroll_to(target, -self.viewport().height() // 2)
            self._focus(next(widget for place, widget in self.shown if place == target).headers()[::step][0])

    def _focus(self, header: QAbstractButton) -> None:
        header.setFocus(Qt.FocusReason.TabFocusReason)
        self.reveal(header)

    def scroll_pages(self, count: int) -> None:
        self.scroll_by(count * (self.viewport().height() - 2 * LINE_STEP))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_on_header = isinstance(QApplication.focusWidget(), QAbstractButton)
        match event.key():
            case _ if event.matches(QKeySequence.StandardKey.Copy):
                self.copy()
            case _ if event.matches(QKeySequence.StandardKey.SelectAll):
                self.selection.select_all()
            case _ if text := controls.typed_text(event):
                self.typed.emit(text)
            case Qt.Key.Key_Up | Qt.Key.Key_Down as key:
                step = 1 if key == Qt.Key.Key_Down else -1
                (self.focus_panel if is_on_header else self.scroll_by)(
                    step * (1 if is_on_header else LINE_STEP)
                )
            case Qt.Key.Key_Left | Qt.Key.Key_Right as key:
                self.side_bars.scroll_by(2 * LINE_STEP * (1 if key == Qt.Key.Key_Right else -1))
            case Qt.Key.Key_PageUp:
                self.scroll_pages(-1)
            case Qt.Key.Key_PageDown:
                self.scroll_pages(1)
            case Qt.Key.Key_Home:
                self.scroll_to(Place(0, 0))
            case Qt.Key.Key_End:
                self.scroll_to_end()
            case _:
                event.ignore()

    def copy(self) -> None:
        if not self.selection.is_empty:
            controls.copy(self.selection.text())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = controls.popup_menu(self)
        controls.add_action(menu, "Copy", self.copy, enabled=not self.selection.is_empty)
        if link := self.selection.link_at(QPointF(event.pos())):
            controls.add_action(menu, "Copy link", lambda: controls.copy(link))
        # The keyboard's way to a link.
        texts = (widget for _, widget in self.shown if isinstance(widget, TextWidget))
        if links := list(dict.fromkeys(link for widget in texts for link in widget.links())):
            opening = menu.addMenu("Open a link in view")
            for address in links[:MOST_LINKS]:
                controls.add_action(
                    opening, controls.literal(one_line(address, 80)), partial(controls.open_link, address)
                )
        menu.addSeparator()
        controls.add_action(menu, "Expand all", lambda: self.set_all_open(True))
        controls.add_action(menu, "Collapse all", lambda: self.set_all_open(False))
        menu.popup(event.globalPos())


def _holds(header: QAbstractButton, focused: QWidget | None) -> bool:
    panel = header.parentWidget()
    return focused is not None and panel is not None and panel.isAncestorOf(focused)
