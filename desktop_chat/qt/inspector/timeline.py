"""The list of requests and calls, each with its bar."""

import time
from typing import Any

from PySide6.QtCore import QAbstractListModel, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFrame,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from desktop_chat.conversation import wording
from desktop_chat.conversation.timeline import Key, Step, turns_of
from desktop_chat.qt import controls, theme
from desktop_chat.qt.inspector.waterfall import Axis, active_span, pause_spans
from desktop_chat.qt.lettering import draw_line, width_of
from desktop_chat.qt.table import Index
from desktop_chat.qt.zoom import scaled


def title_of(step: Step) -> str:
    if step.kind == "call":
        return wording.one_line(step.name, 130)
    return f"{'Sample' if step.is_sample else 'Request'} {step.id}"


def _outcome(step: Step, now: float) -> str:
    span = active_span(step, now)
    if (
        step.status in ("paused", "waiting")
        or span is None
        or (step.ended is None and step.status != "running")
    ):
        return "reused" if step.is_reused and step.status != "paused" else step.status
    return wording.duration(span[1] - span[0])


class _Model(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.steps)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        step = self.steps[index.row()]
        return f"{title_of(step)}, {step.status}, {_outcome(step, time.time())}"


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model
        self.set_turns([])

    def set_turns(self, turns: list[list[Step]]) -> None:
        self._turns = {id(step): turn for turn in turns for step in turn}
        self.advance()

    def advance(self) -> None:
        self._now = time.time()
        self._axes: dict[int, Axis] = {}

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colors, area, step = theme.colors(), option.rect, self._model.steps[index.row()]
        turn = self._turns[id(step)]
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(colors.selected))
            painter.fillRect(area.x(), area.y(), 2, area.height(), QColor(colors.accent))
        if index.row() and self._turns[id(self._model.steps[index.row() - 1])] is not turn:
            painter.fillRect(area.x(), area.y(), area.width(), 1, QColor(colors.line))
        is_call, name_end = step.kind == "call", int(area.width() * 0.44)
        font, left = (theme.code_font(), 28) if is_call else (theme.font(), 16)
        mark = " ✕" if step.has_failed else " ❚❚" if step.status == "paused" else ""
        metrics, left = QFontMetrics(font), area.x() + left
        baseline = area.y() + (area.height() - metrics.height() + 1) // 2 + metrics.ascent()
        painter.setPen(QColor(colors.error if step.has_failed else colors.text))
        left += draw_line(
            painter, title_of(step), font, left, baseline, name_end - left - width_of(mark, font)
        )
        draw_line(painter, mark, font, left, baseline, area.width())
        painter.setFont(theme.small_font())
        painter.setPen(QColor(colors.muted))
        painter.drawText(
            area.adjusted(0, 0, -14, 0),
            Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight,
            _outcome(step, self._now),
        )
        lane = QRectF(name_end + 8, 0, max(0, area.width() - name_end - scaled(68) - 22), scaled(9))
        lane.moveTop(area.y() + (area.height() - lane.height()) // 2)
        self._paint_bars(painter, lane, step, turn)
        painter.restore()

    def _paint_bars(self, painter: QPainter, lane: QRectF, step: Step, turn: list[Step]) -> None:
        colors = theme.colors()
        if id(turn) not in self._axes:
            self._axes[id(turn)] = Axis(turn, self._now)
        axis = self._axes[id(turn)]
        bars = [(*span, colors.warning_fill, colors.warning) for span in pause_spans(step, self._now)]
        span = active_span(step, self._now)
        solid = colors.error if step.has_failed else colors.accent if step.kind == "request" else colors.good
        if span and step.kind == "request":
            # Pale while it waits for the first token, solid while it streams.
            bars += [
                (*span, colors.error_line if step.has_failed else colors.highlight, solid),
                (step.started or span[1], span[1], solid, solid),
            ]
        elif not step.is_reused and (span or step.has_failed):
            bars.append((*(span or (step.queued, step.queued)), solid, solid))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for start, end, color, outline in bars:
            left, right = (lane.x() + lane.width() * axis.place(moment) for moment in (start, end))
            painter.setPen(QColor(outline))
            painter.setBrush(QColor(color))
            bar = QRectF(round(left), lane.y(), max(3, round(right) - round(left)), lane.height())
            painter.drawRoundedRect(bar.adjusted(0.5, 0.5, -0.5, -0.5), 2, 2)


class Timeline(QTableView):
    """A table, as a list view would ask about every row to lay itself out."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model()
        self._model.setParent(self)
        self._delegate = _Delegate(self._model)
        self._is_syncing = False
        self._why_empty = controls.placeholder(self)
        self.setAccessibleName("Timeline")
        self.setModel(self._model)
        self.setItemDelegate(self._delegate)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + scaled(9))
        self.selectionModel().selectionChanged.connect(self._tell)

    @property
    def steps(self) -> list[Step]:
        return self._model.steps

    def show_steps(self, steps: list[Step], shown: list[Step], selected: Key | None) -> None:
        """`steps` set the scale, also where the filter hides them."""
        bar = self.verticalScrollBar()
        was_at_end, scrolled = bar.value() == bar.maximum(), bar.value()
        self._delegate.set_turns(turns_of(steps))
        self._why_empty.setText("Nothing matches the filter." if steps else "No requests or calls yet.")
        self._why_empty.setVisible(not shown)
        self._model.beginResetModel()
        self._model.steps = shown
        self._model.endResetModel()
        self.select(selected)
        self.updateGeometries()
        bar.setValue(bar.maximum() if was_at_end else scrolled)

    def updateGeometries(self) -> None:
        """The newest step stays in view when the list gets less room, or its rows get taller."""
        bar = self.verticalScrollBar()
        was_at_end = bar.value() == bar.maximum()
        super().updateGeometries()
        if was_at_end:
            bar.setValue(bar.maximum())

    def advance(self) -> None:
        self._delegate.advance()
        self.viewport().update()

    def select(self, key: Key | None) -> None:
        row = next(
            (row for row, step in enumerate(self.steps) if key and step.id == key[1] and step.kind == key[0]),
            -1,
        )
        self._is_syncing = True
        self.clearSelection()
        self.setCurrentIndex(self._model.index(row))
        self._is_syncing = False

    def _tell(self) -> None:
        if not self._is_syncing and (indexes := self.selectedIndexes()):
            self.chosen.emit(self.steps[indexes[0].row()])
