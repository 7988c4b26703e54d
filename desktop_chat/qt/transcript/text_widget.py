"""Draws one chunk of text. The view handles the mouse, so that a selection can span rows."""

import math
import re
from html import unescape
from itertools import islice
from typing import cast

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QPainter,
    QPaintEvent,
    QPalette,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QWidget

from desktop_chat.conversation.folding import Folded
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import theme
from desktop_chat.qt.controls import utf16_length
from desktop_chat.qt.markdown.documents import least_width
from desktop_chat.qt.transcript.row_widget import RowHost, RowWidget
from desktop_chat.qt.transcript.rows import TextRow

BUBBLE_SHARE = 0.8
CORNER = 8
BAR_HEIGHT = 11
MOST_MARKS = 500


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
    def __init__(self, row: TextRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self.document = host.documents.create()
        self.document.setParent(self)
        self._selection: tuple[int, int] | None = None
        self._corner = QPointF()
        self.overflow = 0
        self.side_offset = 0
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.refill()

    def update_to(self, row: TextRow) -> bool:
        if row.key != self.row.key:
            self._selection, self.side_offset = None, 0
        if row != self.row:
            self.row = row
            self.refill()
        return True

    @property
    def is_reusable(self) -> bool:
        return True

    def restyle(self) -> None:
        self.host.documents.style(self.document)
        self.refill()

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
            left, right, bottom = 12, 12, 12 * chunk.is_last
        elif self.row.style == "aside":
            left = 16
        # The chunk above has drawn this rule already.
        top -= chunk.kind == "table" and not chunk.is_first
        room = width - left - right
        document.setTextWidth(max(room, self._least_width))
        self._corner = QPointF(left, top)
        tables = document.rootFrame().childFrames() if chunk.kind == "table" else []
        # Not the right edge, as Qt puts a table's rectangle where its first cell's text begins.
        widths = [document.documentLayout().frameBoundingRect(table).width() for table in tables]
        overflow = math.ceil(max(widths, default=document.size().width() * (chunk.kind == "code")) - room)
        self.overflow = overflow if overflow > 1 else 0
        # Code has room for the bar in its margin.
        bottom += BAR_HEIGHT * bool(self.overflow and chunk.is_last and chunk.kind == "table")
        return math.ceil(document.size().height()) + top + bottom

    @property
    def _origin(self) -> QPointF:
        return self._corner - QPointF(self.side_offset, 0)

    @property
    def block_key(self) -> str:
        """The same for all chunks of a table or a code block."""
        return f"{self.row.key.rpartition('/')[0]}#{self.row.chunk.block}"

    def set_side_offset(self, offset: int) -> None:
        if offset != self.side_offset:
            self.side_offset = offset
            self.update()

    def _matches(self) -> list[tuple[int, int]]:
        if not self.host.query:
            return []
        text = self.document.toPlainText()
        spans = islice(Folded(text).spans(self.host.query), MOST_MARKS)
        return [(utf16_length(text[:start]), utf16_length(text[:end])) for start, end in spans]

    def show_match(self, index: int) -> QRect:
        """Scrolls sideways to it, and returns the line that it is in."""
        start = self._matches()[min(index, MOST_MARKS - 1)][0]
        block = self.document.findBlock(start)
        corner = self.document.documentLayout().blockBoundingRect(block).topLeft()
        line = block.layout().lineForTextPosition(start - block.position())
        if self.overflow:
            x = corner.x() + cast(tuple[float, int], line.cursorToX(start - block.position()))[0]
            self.host.scroll_sideways(self.block_key, round(x) - self.width() // 2)
        return QRect(0, round(self._corner.y() + corner.y() + line.y()), self.width(), round(line.height()))

    def links(self) -> list[str]:
        return list(map(unescape, re.findall(r'<a href="([^"]*)"', self.document.toHtml())))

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
            if chunk.kind == "code":
                painter.setClipRect(self.rect().adjusted(6, 0, -6, 0))
            painter.translate(self._origin)
            context = QAbstractTextDocumentLayout.PaintContext()
            palette = QPalette()
            palette.setColor(
                QPalette.ColorRole.Text, QColor(colors.muted if self.row.style == "aside" else colors.text)
            )
            context.palette = palette
            context.clip = QRectF(event.rect()).translated(-self._origin)
            marks = [
                (
                    span,
                    colors.match if self.host.current_match == (self.row.key, index) else colors.highlight,
                )
                for index, span in enumerate(self._matches())
            ]
            marks += [(self._selection, colors.highlight)] if self._selection else []
            context.selections = [self._mark(span, color) for span, color in marks]
            self.document.documentLayout().draw(painter, context)

    def _mark(self, span: tuple[int, int], color: str) -> QAbstractTextDocumentLayout.Selection:
        selection = QAbstractTextDocumentLayout.Selection()
        selection.cursor = cursor_over(self.document, *span)
        selection.format.setBackground(QColor(color))
        selection.format.setForeground(QColor(theme.colors().text))
        return selection


def cursor_over(document: QTextDocument, start: int, end: int) -> QTextCursor:
    last = document.characterCount() - 1
    cursor = QTextCursor(document)
    cursor.setPosition(min(start, last))
    cursor.setPosition(min(end, last), QTextCursor.MoveMode.KeepAnchor)
    return cursor
