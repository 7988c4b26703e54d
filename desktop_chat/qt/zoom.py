"""The zoom level, and carrying a change of it to the widgets that already exist.

Give a widget a `theme` font, and a fixed size from font metrics or `scaled`. It then follows the zoom with no
code of its own. Margins, and a minimum or maximum alone, stay, so that a small window keeps its room.
"""

from collections.abc import Callable, Iterator

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QAbstractButton, QApplication, QTableView, QWidget

LEVELS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)

Length = tuple[str, int, Callable[[int], object]]
"""A name, the present value, and how to set it."""


def level() -> float:
    app = QApplication.instance()
    return float((app and app.property("zoom")) or 1.0)


def scaled(pixels: int) -> int:
    """A length that was chosen at 100%."""
    return round(pixels * level())


def change_level(app: QApplication, new: float) -> None:
    old = level()
    app.setProperty("zoom", new)
    widgets = app.allWidgets()
    # Read first, as a child's font changes with its parent's.
    fonts = [
        (widget, QFont(widget.font()))
        for widget in widgets
        if widget.testAttribute(Qt.WidgetAttribute.WA_SetFont)
    ]
    # Lengths before fonts, so that a widget which fits itself to its text has the last word.
    for widget in widgets:
        _scale_lengths(widget, old, new)
    app.setFont(_grown(app.font(), new / old))
    for widget, font in fonts:
        widget.setFont(_grown(font, new / old))
        # A style sheet keeps the font that it first saw here, and would put it back. Qt has no API for this.
        widget.setProperty("_q_styleSheetWidgetFont", widget.font())


def _grown(font: QFont, ratio: float) -> QFont:
    font.setPointSizeF(font.pointSizeF() * ratio)
    return font


def _lengths(widget: QWidget) -> Iterator[Length]:
    if not widget.isWindow():
        if widget.minimumWidth() == widget.maximumWidth():
            yield "width", widget.minimumWidth(), widget.setFixedWidth
        if widget.minimumHeight() == widget.maximumHeight():
            yield "height", widget.minimumHeight(), widget.setFixedHeight
    if isinstance(widget, QAbstractButton) and not widget.icon().isNull():
        yield "icon", widget.iconSize().width(), lambda side: widget.setIconSize(QSize(side, side))
    if isinstance(widget, QTableView):
        for name, header in (("rows", widget.verticalHeader()), ("columns", widget.horizontalHeader())):
            yield name, header.defaultSectionSize(), header.setDefaultSectionSize


def _scale_lengths(widget: QWidget, old: float, new: float) -> None:
    if isinstance(widget, QTableView):
        # Qt's own least height follows the font, and rows that it has raised never come down.
        widget.verticalHeader().setMinimumSectionSize(0)
    for name, value, change in _lengths(widget):
        # The unrounded length at 100% is kept, or zooming in and out would add up rounding errors.
        key = f"unzoomed {name}"
        base = widget.property(key)
        if base is None or round(base * old) != value:
            base = value / old
            widget.setProperty(key, base)
        change(round(base * new))
