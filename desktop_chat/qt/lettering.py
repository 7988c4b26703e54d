"""Draws one line of text, shortened to fit. Shaping costs more than drawing, so shaped lines are kept."""

import atexit
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QTextLayout, QTextOption

NARROWEST_LETTER = 3


class _Line(NamedTuple):
    layout: QTextLayout
    ascent: float
    width: int


@lru_cache(300)
def _shaped(text: str, font: QFont) -> _Line:
    layout = QTextLayout(text, font)
    option = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
    option.setWrapMode(QTextOption.WrapMode.NoWrap)
    option.setTextDirection(Qt.LayoutDirection.LayoutDirectionAuto)
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    line = layout.createLine()
    layout.endLayout()
    return _Line(layout, line.ascent(), round(line.naturalTextWidth()))


@lru_cache(100)
def _shortened(text: str, font: QFont, room: int) -> _Line:
    most = room // NARROWEST_LETTER
    start = text if len(text) <= most else text[:most] + "…"
    return _shaped.__wrapped__(QFontMetrics(font).elidedText(start, Qt.TextElideMode.ElideRight, room), font)


def width_of(text: str, font: QFont) -> int:
    return _shaped(text, font).width


def draw_line(painter: QPainter, text: str, font: QFont, left: int, baseline: int, room: int) -> int:
    """In the painter's colour. Returns the width that it took."""
    if room < NARROWEST_LETTER:
        return 0
    text = text.replace("\n", " ")
    line = _shaped(text, font)
    if line.width > room:
        line = _shortened(text, font, room)
    line.layout.draw(painter, QPointF(left, baseline - line.ascent))
    return line.width


# Qt's fonts must go before its application does.
atexit.register(_shaped.cache_clear)
atexit.register(_shortened.cache_clear)
