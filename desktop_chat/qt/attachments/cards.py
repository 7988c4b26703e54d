"""Small previews, side by side."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QByteArray, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPainterPath, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from desktop_chat.conversation import wording
from desktop_chat.conversation.attachments import Attachment
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls, theme

GAP = 6


class Card(QAbstractButton):
    """A picture, with the name and the facts beside it, or below it if it `is_large`."""

    def __init__(self, attachment: Attachment, *, is_large: bool) -> None:
        super().__init__()
        self._label, self._is_large = attachment.label, is_large
        self._facts = well_formed(f"{self._label.facts} · {wording.size(self._label.size)}")
        self._beginning = well_formed((attachment.text or "")[:400])
        self._is_page = not attachment.is_image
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
        return QSize(11 * line, 8 * line + 14) if self._is_large else QSize(13 * line, 2 * line + 12)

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
                ((self.text(), self.font(), colors.text), (self._facts, theme.small_font(), colors.muted))
            ):
                painter.setFont(font)
                painter.setPen(QColor(color))
                shown = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideMiddle, words.width() - 16)
                painter.drawText(words.left() + 8, words.top() + 6 + index * line + line * 4 // 5, shown)
            painter.setPen(QColor(colors.accent if self.hasFocus() else colors.line))
            painter.drawPath(outline)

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


class Cards(QWidget):
    """They wrap like words."""

    def __init__(self, chosen: Callable[[Attachment], object], *, is_large: bool) -> None:
        super().__init__()
        self.cards: list[Card] = []
        self._chosen, self._is_large = chosen, is_large
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def set_attachments(
        self, attachments: Sequence[Attachment], remove: Callable[[int], object] | None = None
    ) -> None:
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = [Card(attachment, is_large=self._is_large) for attachment in attachments]
        for index, (card, attachment) in enumerate(zip(self.cards, attachments, strict=True)):
            card.clicked.connect(partial(self._choose, attachment))
            if remove:
                button = controls.flat_button("Remove", partial(remove, index), icon="close")
                button.setAccessibleName(f"Remove {card.text()}")
                card.setLayout(controls.row(None, button, margins=(0, 0, 3, 0)))
            card.setParent(self)
            card.show()
        self._place()
        self.updateGeometry()

    def _choose(self, attachment: Attachment, _checked: bool = False) -> None:
        self._chosen(attachment)

    def _grid(self, width: int) -> tuple[QSize, int]:
        """The size of a cell, and how many stand in a line."""
        cell = (self.cards[0].sizeHint() if self.cards else QSize(0, 0)) + QSize(GAP, GAP)
        return cell, max(1, (width + GAP) // cell.width())

    def heightForWidth(self, width: int) -> int:
        cell, across = self._grid(width)
        return max(0, -(-len(self.cards) // across) * cell.height() - GAP)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _place(self) -> None:
        cell, across = self._grid(self.width())
        # In the transcript they belong to the user's message, which stands on the right.
        left = (self.width() + GAP - min(across, len(self.cards)) * cell.width()) * self._is_large
        for index, card in enumerate(self.cards):
            line, column = divmod(index, across)
            card.move(left + column * cell.width(), line * cell.height())
            card.resize(card.sizeHint())
