"""The one-line head of a collapsible panel."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QToolButton

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls, theme
from desktop_chat.qt.keyboard import clicks_on_enter
from desktop_chat.qt.lettering import draw_line, width_of
from desktop_chat.qt.transcript.row_widget import draw_triangle
from desktop_chat.qt.zoom import scaled


class Span(NamedTuple):
    text: str
    color: str
    font: QFont
    min_width: int = 0


class PanelHeader(QAbstractButton):
    """Checked means open."""

    def __init__(self, *, padding: int = 6, inset: int = 14) -> None:
        super().__init__()
        self._spans: list[Span] = []
        self._trailing: Span | None = None
        self._padding, self._inset = padding, inset
        self._link: QToolButton | None = None
        self._address = ""
        self.setCheckable(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def set_spans(self, spans: list[Span], trailing: Span | None = None) -> None:
        self._spans = [span._replace(text=well_formed(span.text)) for span in spans if span.text]
        self._trailing = trailing and trailing._replace(text=well_formed(trailing.text))
        self.setAccessibleName(" ".join(span.text for span in (*self._spans, self._trailing) if span))
        self.update()

    def set_link(self, text: str, address: str) -> None:
        """A button at the right end. An empty address has none."""
        self._address = address
        if address and self._link is None:
            self._link = controls.flat_button(text, lambda: controls.open_link(self._address), kind="link")
            self._link.setParent(self)
        if self._link:
            self._link.setText(text)
            self._place_link()
            self._link.setVisible(bool(address))
            self._link.setToolTip(controls.plain_tooltip(address[:500]))

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 2 * self._padding)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_link()

    def _place_link(self) -> None:
        if self._link:
            self._link.adjustSize()
            self._link.move(self.width() - self._link.width() - 8, (self.height() - self._link.height()) // 2)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.setProperty("by_mouse", False)
        if event.key() == (Qt.Key.Key_Left if self.isChecked() else Qt.Key.Key_Right):
            self.click()
        elif event.key() == Qt.Key.Key_Space:
            super().keyPressEvent(event)
        elif not clicks_on_enter(self, event):
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        with QPainter(self) as painter:
            draw_triangle(
                painter, QPointF(self._inset, self.height() / 2), colors.muted, is_open=self.isChecked()
            )
            if self.hasFocus() and not self.property("by_mouse"):
                painter.setPen(QColor(colors.accent))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            left, right = self._inset + scaled(11), self.width() - 12
            right -= self._link.width() + 2 if self._link and self._address else 0
            # One baseline for all the fonts.
            metrics = self.fontMetrics()
            baseline = (self.height() - metrics.height()) // 2 + metrics.ascent()

            def draw(span: Span, left: int) -> int:
                painter.setPen(QColor(span.color))
                return draw_line(painter, span.text, span.font, left, baseline, right - left)

            if self._trailing:
                width = min(width_of(self._trailing.text, self._trailing.font) + 2, right // 2)
                draw(self._trailing, right - width)
                right -= width + 12
            for span in self._spans:
                left += max(draw(span, left) + 8, span.min_width)
