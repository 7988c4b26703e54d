"""Draws one chunk of text. The view handles the mouse, so that a selection can span rows."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QPainter,
    QPaintEvent,
    QPalette,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QScrollBar, QWidget

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import theme
from desktop_chat.qt.markdown.documents import least_width
from desktop_chat.qt.transcript.row_widget import RowHost, RowWidget
from desktop_chat.qt.transcript.rows import TextRow

BUBBLE_SHARE = 0.8
CORNER = 8
BAR_HEIGHT = 12


def draw_card_part(
    painter: QPainter, area: QRectF, fill: str, line: str, *, top: bool, bottom: bool, corner: int = CORNER
) -> None:
    """A card that spans several rows: the ends that continue are drawn outside the widget."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(line))
    painter.setBrush(QColor(fill))
    beyond = 2 * corner
    painter.drawRoundedRect(
        area.adjusted(0.5, 0.5 if top else -beyond, -0.5, -0.5 if bottom else beyond), corner, corner
    )


class TextWidget(RowWidget[TextRow]):
    _bar: QScrollBar | None = None

    def __init__(self, row: TextRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self.document = host.documents.create()
        self.document.setParent(self)
        self._selection: tuple[int, int] | None = None
        self._corner = QPointF()
        self._overflow = 0
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.refill()

    def update_to(self, row: TextRow) -> bool:
        if row != self.row:
            self.row = row
            self.refill()
        return True

    def refill(self) -> None:
        self.host.documents.fill(self.document, self.row.chunk)
        self._least_width = least_width(self.row.chunk)
        self.setAccessibleName(well_formed(self.row.chunk.text))
        self.forget_height()
        self.update()

    def _lay_out(self, width: int) -> int:
        chunk, document = self.row.chunk, self.document
        left, right, top, bottom = 0.0, 0, 0, 0
        if self.row.style == "prompt":
            document.setTextWidth(width * BUBBLE_SHARE - 28)
            is_alone = chunk.is_first and chunk.is_last
            used = math.ceil(document.idealWidth()) + 1 if is_alone else document.textWidth()
            left, right, top, bottom = width - used - 14, 14, 9 * chunk.is_first, 9 * chunk.is_last
        elif chunk.kind == "code":
            left, right, bottom = 12, 12, 10 * chunk.is_last
        elif self.row.style == "aside":
            left = 16
        room = width - left - right
        document.setTextWidth(max(room, self._least_width))
        self._corner = QPointF(left, top)
        self._overflow = max(0, math.ceil(document.size().width() - room)) if chunk.kind == "table" else 0
        has_bar = self._overflow > 1 and chunk.is_last
        if has_bar and self._bar is None:
            # A sibling, because this widget lets the mouse through.
            self._bar = QScrollBar(Qt.Orientation.Horizontal, self.parentWidget())
            self._bar.valueChanged.connect(self.scroll_sideways)
            self.destroyed.connect(self._bar.deleteLater)
        if self._bar:
            self._bar.setVisible(has_bar)
            self._bar.setRange(0, self._overflow)
            self._bar.setPageStep(width)
            self.show_side_offset()
        return math.ceil(document.size().height()) + top + bottom + BAR_HEIGHT * has_bar

    @property
    def _origin(self) -> QPointF:
        return self._corner - QPointF(self.side_offset, 0)

    @property
    def _table_key(self) -> str:
        return f"{self.row.key.rpartition('/')[0]}#{self.row.chunk.block}"

    @property
    def side_offset(self) -> int:
        return self._overflow and min(self._overflow, self.host.panels.side_offsets.get(self._table_key, 0))

    def scroll_sideways(self, offset: int) -> None:
        if self._overflow:
            self.host.panels.side_offsets[self._table_key] = max(0, min(offset, self._overflow))
            self.host.scrolled_sideways.emit()

    def show_side_offset(self) -> None:
        if self._bar:
            self._bar.setValue(self.side_offset)
        self.update()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize) and self._bar:
            self._bar.setGeometry(
                self.x(), self.geometry().bottom() - BAR_HEIGHT + 2, self.width(), BAR_HEIGHT - 1
            )
        elif event.type() == QEvent.Type.Hide and self._bar:
            self._bar.hide()
        return super().event(event)

    def offset_at(self, point: QPointF) -> int:
        inside = point - self._origin
        if inside.y() < 0:
            return 0
        if inside.y() > self.document.size().height():
            return self.document.characterCount() - 1
        return max(0, self.document.documentLayout().hitTest(inside, Qt.HitTestAccuracy.FuzzyHit))

    def link_at(self, point: QPointF) -> str:
        return self.document.documentLayout().anchorAt(point - self._origin)

    def set_selection(self, selection: tuple[int, int] | None) -> None:
        if selection != self._selection:
            self._selection = selection
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, chunk, area = theme.colors(), self.row.chunk, QRectF(self.rect())
        with QPainter(self) as painter:
            if self.row.style == "prompt":
                area.setLeft(self._origin.x() - 14)
                draw_card_part(
                    painter,
                    area,
                    colors.bubble,
                    colors.bubble,
                    top=chunk.is_first,
                    bottom=chunk.is_last,
                    corner=12,
                )
            elif chunk.kind == "code":
                draw_card_part(painter, area, colors.panel, colors.line, top=False, bottom=chunk.is_last)
            elif self.row.style == "aside":
                painter.fillRect(3, 0, 2, self.height(), QColor(colors.line))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.translate(self._origin)
            context = QAbstractTextDocumentLayout.PaintContext()
            palette = QPalette(self.palette())
            palette.setColor(
                QPalette.ColorRole.Text, QColor(colors.muted if self.row.style == "aside" else colors.text)
            )
            context.palette = palette
            context.clip = QRectF(event.rect()).translated(-self._origin)
            if self._selection:
                selection = QAbstractTextDocumentLayout.Selection()
                selection.cursor = cursor_over(self.document, *self._selection)
                selection.format.setBackground(QColor(colors.highlight))
                context.selections = [selection]
            self.document.documentLayout().draw(painter, context)


def cursor_over(document: QTextDocument, start: int, end: int) -> QTextCursor:
    last = document.characterCount() - 1
    cursor = QTextCursor(document)
    cursor.setPosition(min(start, last))
    cursor.setPosition(min(end, last), QTextCursor.MoveMode.KeepAnchor)
    return cursor
