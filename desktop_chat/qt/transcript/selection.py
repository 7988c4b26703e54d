"""Selecting text with the mouse, across rows. The ends are places in the model, so they outlive widgets."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QCursor, QMouseEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QApplication

from desktop_chat.qt import controls
from desktop_chat.qt.transcript.model import Place
from desktop_chat.qt.transcript.rows import TextRow
from desktop_chat.qt.transcript.scroller import Scroller
from desktop_chat.qt.transcript.text_widget import TextWidget, cursor_over

END = 1 << 30


class Point(NamedTuple):
    place: Place
    offset: int


class Selection(QObject):
    def __init__(self, view: Scroller) -> None:
        super().__init__(view)
        self._view = view
        self._ends: tuple[Point, Point] | None = None
        self._pressed_link = ""
        self._third_click = QTimer(self, singleShot=True)
        self._autoscroll = QTimer(self, interval=30)
        self._autoscroll.timeout.connect(self._scroll_towards_pointer)
        view.viewport().setMouseTracking(True)
        view.viewport().installEventFilter(self)
        view.laid_out.connect(self._show)

    @property
    def is_empty(self) -> bool:
        return self._ends is None or self._ends[0] == self._ends[1]

    def clear(self) -> None:
        self._ends, self._view.is_held = None, False
        self._show()

    def select_all(self) -> None:
        if model := self._view.model:
            self._ends = (Point(Place(0, 0), 0), Point(Place(model.tail, END), END))
            self._show()

    def text(self) -> str:
        model, documents = self._view.model, self._view.host.documents
        if model is None or self._ends is None:
            return ""
        document, pieces = documents.create(), []
        for place, row in model.forwards(min(self._ends).place):
            span = self._span_in(place)
            if span is None:
                break
            if isinstance(row, TextRow):
                documents.fill(document, row.chunk)
                piece = _text_between(document, *span, is_exact=row.chunk.kind in ("code", "plain"))
                pieces += ["\n\n" if row.chunk.is_first else "\n", piece]
        return "".join(pieces[1:]).strip("\n")

    def link_at(self, position: QPointF) -> str:
        widget = self._text_at(position)
        return widget.link_at(position - QPointF(widget.pos())) if widget else ""

    def _span_in(self, place: Place) -> tuple[int, int] | None:
        if self._ends is None:
            return None
        start, end = sorted(self._ends)
        if not start.place <= place <= end.place:
            return None
        return start.offset if place == start.place else 0, end.offset if place == end.place else END

    def _show(self) -> None:
        for place, widget in self._view.shown:
            if isinstance(widget, TextWidget):
                widget.set_selection(self._span_in(place))

    def _text_at(self, position: QPointF) -> TextWidget | None:
        widgets = (widget for _, widget in self._view.shown if widget.geometry().contains(position.toPoint()))
        return next((widget for widget in widgets if isinstance(widget, TextWidget)), None)

    def _point_at(self, position: QPointF) -> Point:
        shown = self._view.shown
        place, widget = next(
            (item for item in shown if position.y() <= item.widget.geometry().bottom()), shown[-1]
        )
        inside = position - QPointF(widget.pos())
        return Point(place, widget.offset_at(inside) if isinstance(widget, TextWidget) else 0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or not self._view.shown:
            return False
        position, is_left = event.position(), event.button() == Qt.MouseButton.LeftButton
        match event.type():
            case QEvent.Type.MouseButtonPress if is_left and self._third_click.isActive():
                self._select(position, QTextCursor.SelectionType.BlockUnderCursor)
            case QEvent.Type.MouseButtonPress if is_left:
                self._press(position, extends=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
            case QEvent.Type.MouseButtonDblClick if is_left:
                self._select(position, QTextCursor.SelectionType.WordUnderCursor)
                self._third_click.start(QApplication.doubleClickInterval())
            case QEvent.Type.MouseMove if self._autoscroll.isActive():
                self._drag_to(position)
            case QEvent.Type.MouseMove:
                self._hover(position)
            case QEvent.Type.MouseButtonRelease if is_left:
                self._autoscroll.stop()
                self._view.is_held = not self.is_empty
                if self.is_empty and self._pressed_link and self._pressed_link == self.link_at(position):
                    controls.open_link(self._pressed_link)
            case _:
                return False
        return True

    def _press(self, position: QPointF, *, extends: bool) -> None:
        point = self._point_at(position)
        self._ends = (self._ends[0] if extends and self._ends else point, point)
        self._pressed_link = self.link_at(position)
        self._autoscroll.start()
        self._view.is_held = True
        self._show()

    def _drag_to(self, position: QPointF) -> None:
        if self._ends:
            self._ends = (self._ends[0], self._point_at(position))
            self._show()

    def _select(self, position: QPointF, unit: QTextCursor.SelectionType) -> None:
        self._pressed_link = ""
        if widget := self._text_at(position):
            place, offset = self._point_at(position)
            cursor = cursor_over(widget.document, offset, offset)
            cursor.select(unit)
            self._ends = (Point(place, cursor.selectionStart()), Point(place, cursor.selectionEnd()))
            self._show()

    def _hover(self, position: QPointF) -> None:
        link, shapes, viewport = self.link_at(position), Qt.CursorShape, self._view.viewport()
        over_text = shapes.IBeamCursor if self._text_at(position) else shapes.ArrowCursor
        viewport.setCursor(shapes.PointingHandCursor if link else over_text)
        viewport.setToolTip(controls.plain_tooltip(link[:500]))

    def _scroll_towards_pointer(self) -> None:
        viewport = self._view.viewport()
        position = viewport.mapFromGlobal(QCursor.pos())
        beyond = min(position.y(), 0) or max(position.y() - viewport.height(), 0)
        if beyond and self._view.shown:
            self._view.scroll_by(max(-120, min(120, beyond)))
            self._drag_to(QPointF(position))


def _text_between(document: QTextDocument, start: int, end: int, *, is_exact: bool) -> str:
    """Lists keep their markers and indents, and a table's row is one line of cells between tabs."""
    lines: list[str] = []
    block = document.findBlock(min(start, document.characterCount() - 1))
    while block.isValid() and block.position() <= end:
        first, last = block.position(), block.position() + block.length() - 1
        text = cursor_over(document, max(start, first), min(end, last)).selectedText().replace("\u2028", "\n")
        if (items := block.textList()) and start <= first and text.strip():
            number = items.itemText(block)
            marker = number if number[:1].isdigit() else "-"
            text = f"{'  ' * (items.format().indent() - 1)}{marker} {text.rstrip()}"
        table = QTextCursor(block).currentTable()
        if table and table.cellAt(first).column() and lines:
            lines[-1] += f"\t{text}"
        elif is_exact or table or text.strip():
            lines.append(text)
        block = block.next()
    return "\n".join(lines)
