"""How a conversation is drawn in the list."""

from datetime import date, datetime
from functools import lru_cache

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter
from PySide6.QtWidgets import QLineEdit, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from desktop_chat.conversation.tree import Summary
from desktop_chat.conversation.wording import counted
from desktop_chat.qt import theme
from desktop_chat.qt.lettering import draw_line
from desktop_chat.qt.sidebar.listing import ConversationList
from desktop_chat.qt.table import Index
from desktop_chat.qt.zoom import level

STATUS_NAMES = {"running": "● Running", "paused": "❚❚ Paused", "failed": "✕ Failed"}
KEPT_PICTURES = 48
"""More rows than a tall screen shows."""

Facts = tuple[tuple[str, str], ...]
"""Words and their colours."""


def _when(timestamp: float) -> str:
    moment = datetime.fromtimestamp(timestamp)
    return f"{moment:%H:%M}" if (date.today() - moment.date()).days <= 1 else f"{moment.day} {moment:%b}"


def _facts(summary: Summary, colors: theme.Colors) -> Facts:
    if summary.problems:
        return ("Imported", colors.muted), (counted(summary.problems, "problem"), colors.error)
    facts = []
    if summary.status != "idle":
        status_colors = {"running": colors.accent, "paused": colors.warning, "failed": colors.error}
        facts.append((STATUS_NAMES[summary.status], status_colors[summary.status]))
    elif summary.problems == 0:
        facts.append(("Imported", colors.muted))
    facts.append((counted(summary.calls, "call") if summary.calls else _when(summary.updated), colors.muted))
    if summary.failed_calls:
        facts.append((f"{summary.failed_calls} failed", colors.error))
    return tuple(facts)


def draw_highlight(painter: QPainter, state: QStyle.StateFlag, area: QRect) -> None:
    """Behind a row that is selected, or under the pointer."""
    is_selected = QStyle.StateFlag.State_Selected in state
    if is_selected or QStyle.StateFlag.State_MouseOver in state:
        colors = theme.colors()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colors.selected if is_selected else colors.hover))
        painter.drawRoundedRect(area.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
        if is_selected:
            painter.fillRect(area.left(), area.top() + 7, 2, area.height() - 14, QColor(colors.accent))


@lru_cache(KEPT_PICTURES)
def _picture(
    title: str,
    facts: Facts,
    state: QStyle.StateFlag,
    size: QSize,
    ratio: float,
    colors: theme.Colors,
    zoom: float,
) -> QImage:
    """Kept, as every step of resizing the window paints every row. `zoom` only tells the kept ones apart."""
    # Opaque, or its letters would be smoothed unlike all others.
    picture = QImage(size * ratio, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(ratio)
    picture.fill(QColor(colors.chrome))
    font, small = theme.font(), theme.small_font()
    metrics, left = QFontMetrics(font), 8
    baseline = 6 + metrics.ascent()
    with QPainter(picture) as painter:
        draw_highlight(painter, state, QRect(0, 0, size.width(), size.height()))
        painter.setPen(QColor(colors.text))
        draw_line(painter, title, font, left, baseline, size.width() - 16)
        for text, color in [part for fact in facts for part in ((" · ", colors.muted), fact)][1:]:
            painter.setPen(QColor(color))
            left += draw_line(
                painter, text, small, left, baseline + metrics.height(), size.width() - 7 - left
            )
    return picture


class ConversationDelegate(QStyledItemDelegate):
    def __init__(self, listing: ConversationList) -> None:
        super().__init__(listing)
        self._listing = listing

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        line = option.fontMetrics.height()
        return QSize(0, 2 * line + 14 if self._listing.summary(index) else line + 14)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        # A running turn refreshes the row, which must not undo what has been typed.
        if isinstance(editor, QLineEdit) and not editor.isModified():
            super().setEditorData(editor, index)

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        editor.setGeometry(option.rect.adjusted(0, 1, 0, -1))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colors, area = theme.colors(), option.rect.adjusted(0, 1, 0, -1)
        if summary := self._listing.summary(index):
            facts, ratio = _facts(summary, colors), option.widget.devicePixelRatio()
            picture = _picture(summary.title, facts, option.state, area.size(), ratio, colors, level())
            painter.drawImage(area.topLeft(), picture)
        else:
            painter.save()
            painter.setFont(theme.small_font(bold=True))
            painter.setPen(QColor(colors.muted))
            painter.drawText(area.adjusted(8, 0, 0, -2), Qt.AlignmentFlag.AlignBottom, index.data())
            painter.restore()
