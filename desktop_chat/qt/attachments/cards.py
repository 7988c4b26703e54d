"""Small previews, side by side."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QByteArray, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPainterPath, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from desktop_chat.conversation import wording
from desktop_chat.conversation.attachments import Attachment
from desktop_chat.conversation.folding import Folded
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls, theme
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.keyboard import ToolButton

GAP = 6


class Card(ToolButton):
    """A picture, with the name and the facts beside it, or below it if it `is_large`."""

    def __init__(self, attachment: Attachment, *, is_large: bool) -> None:
        super().__init__()
        self._label, self._is_large = attachment.label, is_large
        self._facts = well_formed(f"{self._label.facts} · {wording.size(self._label.size)}")
        self._beginning = well_formed((attachment.text or "")[:400])
        self._is_page = not attachment.is_image
        self.has_match = False
        self.corner: QWidget | None = None
        self._picture = QPixmap()
        if self._label.thumbnail:
            self._picture.loadFromData(QByteArray.fromBase64(self._label.thumbnail.encode()), "JPEG")
        self.setText(well_formed(self._label.name))
        self.setAccessibleName(f"Attachment {self.text()}, {self._facts}")
        self.setToolTip(controls.plain_tooltip(f"{self.text()}\n{self._facts}"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().height()
        return QSize(11 * line, 8 * line + 14) if self._is_large else QSize(12 * line, 2 * line + 12)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def show_match(self, attachment: Attachment, query: str) -> None:
        """A text's preview moves to the first match."""
        text = attachment.text or ""
        if span := next(Folded(text).spans(query), None):
            self._beginning = well_formed(text[max(span[0] - 8, text.rfind("\n", 0, span[0]) + 1) :][:400])
        self.has_match = bool(span or Folded(self.text()).count(query))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.corner:
            self.corner.adjustSize()
            self.corner.move(
                self.width() - self.corner.width() - 3, (self.height() - self.corner.height()) // 2
            )

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, line = theme.colors(), self.fontMetrics().height()
        outline, words = QPainterPath(), self.rect()
        outline.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        picture = QRect(0, 0, self.height(), self.height())
        if self._is_large:
            picture = QRect(0, 0, self.width(), self.height() - 2 * line - 12)
            words.setTop(picture.bottom())
        else:
            words.adjust(picture.width(), 0, -line, 0)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.fillPath(outline, QColor(colors.panel))
            painter.setClipPath(outline)
            self._draw_picture(painter, picture)
            painter.setClipping(False)
            for index, (text, font, color) in enumerate(
                (
                    (self.text(), self.font(), colors.text),
                    (
                        self._facts if self._fits(words) else well_formed(self._label.facts),
                        theme.small_font(),
                        colors.muted,
                    ),
                )
            ):
                painter.setFont(font)
                painter.setPen(QColor(color))
                shown = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideMiddle, words.width() - 16)
                painter.drawText(words.left() + 8, words.top() + 6 + index * line + line * 4 // 5, shown)
            edge = colors.accent if self.hasFocus() else colors.warning if self.has_match else colors.line
            painter.setPen(QColor(edge))
            painter.drawPath(outline)

    def _fits(self, words: QRect) -> bool:
        return QFontMetrics(theme.small_font()).horizontalAdvance(self._facts) <= words.width() - 16

    def _draw_picture(self, painter: QPainter, area: QRect) -> None:
        painter.fillRect(area, QColor(theme.colors().bubble))
        if self._picture.isNull():
            painter.setFont(theme.font(0.75 if self._is_large else 0.4, mono=True))
            painter.setPen(QColor(theme.colors().muted))
            painter.drawText(area.adjusted(6, 4, -4, -3), Qt.AlignmentFlag.AlignTop, self._beginning)
            return
        whole = self._picture.rect()
        part = QRect(whole.topLeft(), area.size().scaled(whole.size(), Qt.AspectRatioMode.KeepAspectRatio))
        if not self._is_page:
            part.moveCenter(whole.center())
        painter.drawPixmap(area, self._picture, part)


def cards_for(
    attachments: Sequence[Attachment],
    show: Callable[[Attachment], object],
    remove: Callable[[int], object] | None = None,
    query: str = "",
) -> Flow:
    """Small where they can be removed. Otherwise large, and on the right like the user's message."""
    cards = [Card(attachment, is_large=remove is None) for attachment in attachments]
    for index, (card, attachment) in enumerate(zip(cards, attachments, strict=True)):
        card.clicked.connect(lambda _=False, chosen=attachment: show(chosen))
        if query:
            card.show_match(attachment, query)
        if remove:
            button = controls.flat_button("Remove", partial(remove, index), icon="close")
            button.setAccessibleName(f"Remove {card.text()}")
            button.setParent(card)
            card.corner = button
    return Flow(*cards, spacing=GAP, keeps_right=remove is None)
