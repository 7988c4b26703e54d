"""Lays out only the rows in view. The position is a row and an offset, so rows elsewhere cannot move it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QWidget

from desktop_chat.qt.transcript import rows
from desktop_chat.qt.transcript.model import Place, TranscriptModel
from desktop_chat.qt.transcript.row_widget import RowHost, RowWidget
from desktop_chat.qt.transcript.stock import OUT_OF_SIGHT, Stock
from desktop_chat.qt.transcript.text_widget import TextWidget
from desktop_chat.qt.zoom import scaled

COLUMN_WIDTH = 760
SIDE_MARGIN = 24
BOTTOM_MARGIN = 16
LINE_STEP = 28


@dataclass
class Position:
    anchor: Place = field(default=Place(0, 0))
    offset: int = 0
    """How much of the anchor row is above the top edge."""
    is_following: bool = True
    """Whether the end is in view, and stays there as it grows."""


class Shown(NamedTuple):
    place: Place
    widget: RowWidget[Any]


class Scroller(QAbstractScrollArea):
    laid_out = Signal()

    def __init__(self, host: RowHost) -> None:
        super().__init__()
        # The first widget that PySide has not made itself costs it 10 ms of looking for its class.
        self.setViewport(QWidget())
        # Only an opaque widget is scrolled by moving its pixels.
        self.viewport().setAutoFillBackground(True)
        self.host = host
        self.stock = Stock(host, self.viewport())
        host.setParent(self)
        self.model: TranscriptModel | None = None
        self.position = Position()
        self.shown: list[Shown] = []
        self.is_held = False
        """While text is being selected, a growing reply must not move it."""
        self._widgets: dict[str, RowWidget[Any]] = {}
        self.usual_milliseconds = 0.0
        """A moving average of what a layout takes."""
        self._heights: dict[str, int] = {}
        self._pending = QTimer(self, singleShot=True, interval=0)
        self._pending.timeout.connect(self.lay_out)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().actionTriggered.connect(self._follow_scroll_bar)
        self.verticalScrollBar().sliderReleased.connect(self.lay_out_soon)
        host.row_resized.connect(self.lay_out_soon)

    def lay_out_soon(self, milliseconds: int = 0) -> None:
        if not self._pending.isActive() or milliseconds < self._pending.remainingTime():
            self._pending.start(milliseconds)

    def drop_widgets(self, which: Callable[[RowWidget[Any]], bool] = lambda widget: True) -> None:
        self.shown = [item for item in self.shown if not which(item.widget)]
        for key in [key for key, widget in self._widgets.items() if which(widget)]:
            self._drop(key)

    def scroll_by(self, pixels: int) -> None:
        if pixels < 0 or not self.position.is_following:
            self.scroll_to(self.position.anchor, self.position.offset + pixels)

    def scroll_to(self, anchor: Place, offset: int = 0) -> None:
        self.position = Position(anchor, offset, is_following=False)
        self.lay_out()

    def scroll_to_end(self) -> None:
        self.position.is_following, self.is_held = True, False
        self.lay_out()

    def widget_at(self, place: Place) -> RowWidget[Any] | None:
        return next((widget for shown, widget in self.shown if shown == place), None)

    def bring_into_view(self, place: Place) -> None:
        self.lay_out()
        if widget := self.widget_at(place):
            self.reveal(widget)
        else:
            self.scroll_to(place, -self.viewport().height() // 3)

    def reveal(self, widget: QWidget, part: QRect | None = None) -> None:
        """Scrolls as little as it can. Of something too tall, the top is shown."""
        part = part or widget.rect()
        top = widget.mapTo(self.viewport(), part.topLeft()).y() - 8
        overhang = top + part.height() + 16 - self.viewport().height()
        if top < 0 or overhang > 0:
            self.scroll_by(min(top, overhang) if top >= 0 else top)

    def lay_out(self) -> None:
        model = self.model
        if model is None or not self.isVisible():
            return
        self._heights, start = {}, time.perf_counter()
        is_held = self.is_held and bool(self.shown)
        placed = None if self.position.is_following and not is_held else self._rows_from_anchor(model)
        self.position.is_following = placed is None
        placed = placed or self._rows_from_end(model)
        self._pending.stop()
        self._place(placed)
        if placed:
            entries = range(
                placed[0][0].entry, (model.tail if self.position.is_following else placed[-1][0].entry) + 1
            )
            model.record_heights(self._heights, entries)
        self._update_scroll_bar(model)
        self.usual_milliseconds += ((time.perf_counter() - start) * 1000 - self.usual_milliseconds) / 10
        self.laid_out.emit()

    def _rows_from_anchor(self, model: TranscriptModel) -> list[tuple[Place, rows.Row]] | None:
        """None if the end comes into view."""
        position = self.position
        for place, row in model.backwards(position.anchor) if position.offset < 0 else ():
            position.anchor, position.offset = place, position.offset + self._measure(row)
            if position.offset >= 0:
                break
        position.offset = max(0, position.offset)
        placed: list[tuple[Place, rows.Row]] = []
        bottom = -position.offset
        for place, row in model.forwards(position.anchor):
            if bottom >= self.viewport().height():
                return placed
            if bottom <= 0:
                placed, position.anchor, position.offset = [], place, -bottom
            placed.append((place, row))
            bottom += self._measure(row)
        return placed if bottom + BOTTOM_MARGIN > self.viewport().height() else None

    def _rows_from_end(self, model: TranscriptModel) -> list[tuple[Place, rows.Row]]:
        placed = []
        top = self.viewport().height() - BOTTOM_MARGIN
        for place, row in model.backwards():
            placed.append((place, row))
            top -= self._measure(row)
            self.position.anchor = place
            if top <= 0:
                break
        self.position.offset = max(0, -top)
        return placed[::-1]

    @property
    def _column(self) -> tuple[int, int]:
        """Left edge and width, centred as if there were no scroll bar."""
        width = min(scaled(COLUMN_WIDTH), self.width() - 2 * SIDE_MARGIN)
        return (self.width() - width + 1) // 2, width

    def _measure(self, row: rows.Row) -> int:
        if row.key not in self._heights:
            widget = self._widgets.get(row.key)
            if widget is not None and not (type(widget.row) is type(row) and widget.update_to(row)):
                self._drop(row.key)
                widget = None
            width = self._column[1]
            if widget is None:
                widget = self._widgets[row.key] = self.stock.take(row, width)
            elif widget.width() != width:
                widget.resize(width, widget.height())
            self._heights[row.key] = row.gap + widget.height_for(width)
        return self._heights[row.key]

    def _place(self, placed: list[tuple[Place, rows.Row]]) -> None:
        (left, width), top = self._column, -self.position.offset
        self.shown = [Shown(place, self._widgets[row.key]) for place, row in placed]
        areas = []
        for _, row in placed:
            height = self._heights[row.key]
            areas.append((self._widgets[row.key], QRect(left, top + row.gap, width, height - row.gap)))
            top += height
        shifts = (area.y() - widget.y() for widget, area in areas if widget.y() != OUT_OF_SIGHT)
        if shift := next(shifts, 0):
            self.viewport().scroll(0, shift)
        for widget, area in areas:
            widget.setGeometry(area)
        for key in self._widgets.keys() - {row.key for _, row in placed}:
            self._drop(key)

    def _drop(self, key: str) -> None:
        widget = self._widgets.pop(key)
        focused = QApplication.focusWidget()
        if focused and widget.isAncestorOf(focused):
            self.setFocus()
            self.setProperty("by_mouse", focused.property("by_mouse"))
        self.stock.give_back(widget)

    def _update_scroll_bar(self, model: TranscriptModel) -> None:
        bar, position = self.verticalScrollBar(), self.position
        if bar.isSliderDown():
            return
        above = model.top_of(position.anchor) + position.offset if self.shown else 0
        below = (
            0
            if position.is_following
            else max(1, model.height + BOTTOM_MARGIN - self.viewport().height() - above)
        )
        bar.setRange(0, above + below)
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(LINE_STEP)
        bar.setValue(above)
        bar.setEnabled(above + below > 0)

    def _follow_scroll_bar(self) -> None:
        bar = self.verticalScrollBar()
        wanted = bar.sliderPosition()
        if wanted >= bar.maximum():
            self.scroll_to_end()
        elif self.model and (wanted == 0 or abs(wanted - bar.value()) > self.viewport().height()):
            self.scroll_to(*self.model.place_at(wanted))
        else:
            self.scroll_by(wanted - bar.value())

    def wheelEvent(self, event: QWheelEvent) -> None:
        sideways = event.angleDelta().x() or event.angleDelta().y() * bool(
            event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        )
        if abs(sideways) >= abs(event.angleDelta().y()) and sideways:
            for _, widget in self.shown:
                if isinstance(widget, TextWidget) and widget.geometry().contains(event.position().toPoint()):
                    self.host.scroll_sideways(widget.block_key, widget.side_offset - sideways // 2)
            return
        lines = event.angleDelta().y() / 120 * QApplication.wheelScrollLines()
        self.scroll_by(-(event.pixelDelta().y() or round(lines * LINE_STEP)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.lay_out()

    def showEvent(self, event: QEvent) -> None:
        self.lay_out()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """The rows are moved by `lay_out`."""
