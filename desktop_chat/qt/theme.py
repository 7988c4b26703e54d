"""Colours, fonts and icons, in light and dark and at any zoom."""

import re
from functools import cache
from string import Template
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QGuiApplication,
    QIcon,
    QPalette,
    QPixmap,
    QPixmapCache,
    QSyntaxHighlighter,
)
from PySide6.QtWidgets import QAbstractButton, QApplication, QPlainTextEdit

from desktop_chat.config.paths import resource
from desktop_chat.qt.keyboard import mark_mouse_focus
from desktop_chat.qt.zoom import LEVELS, change_level, level, scaled

MIN_POINT_SIZE = 10.0


class Colors(NamedTuple):
    page: str = "#ffffff"
    chrome: str = "#f5f5f3"
    panel: str = "#f9f9f7"
    raised: str = "#ffffff"
    bubble: str = "#f0f0ed"
    hover: str = "#ebebe8"
    selected: str = "#e2e7f8"
    highlight: str = "#c5d2fa"
    match: str = "#ffd666"
    line: str = "#e2e2df"
    edge: str = "#cfcfcb"
    text: str = "#151514"
    muted: str = "#636361"
    faint: str = "#858581"
    accent: str = "#2f54d4"
    button: str = "#3558d6"
    button_hover: str = "#2a49b8"
    good: str = "#17733a"
    warning: str = "#8a5a00"
    warning_fill: str = "#fff6e2"
    warning_line: str = "#e5b04c"
    error: str = "#bd2826"
    error_fill: str = "#fdf2f1"
    error_line: str = "#efc4c1"
    keyword: str = "#8430b5"
    number: str = "#a34d00"


LIGHT = Colors()
DARK = Colors(
    page="#1c1c1e",
    chrome="#242427",
    panel="#222225",
    raised="#29292c",
    bubble="#303034",
    hover="#35353a",
    selected="#2c3554",
    highlight="#3a4c88",
    match="#6f5410",
    line="#36363a",
    edge="#4a4a50",
    text="#ececea",
    muted="#a8a8ac",
    faint="#818187",
    accent="#93abff",
    button="#4265e0",
    button_hover="#3558d6",
    good="#66cf8c",
    warning="#edbd5e",
    warning_fill="#342c1b",
    warning_line="#8a6c2a",
    error="#ff9089",
    error_fill="#332223",
    error_line="#633636",
    keyword="#d3a0f7",
    number="#f2ae72",
)


def colors() -> Colors:
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT


@cache
def _fixed_family() -> str:
    return QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()


def font(scale: float = 1.0, *, bold: bool = False, mono: bool = False) -> QFont:
    base = QApplication.font()
    chosen = QFont(base)
    if mono:
        chosen.setFamily(_fixed_family())
    chosen.setPointSizeF(base.pointSizeF() * scale)
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return chosen


def body_font() -> QFont:
    return font(1.08)


def small_font(*, bold: bool = False) -> QFont:
    return font(0.9, bold=bold)


def code_font() -> QFont:
    return font(0.95, mono=True)


def icon(name: str, color: str | None = None) -> QIcon:
    color = color or colors().muted
    pixmap = QPixmap()
    if not QPixmapCache.find(name + color, pixmap):
        pixmap.loadFromData(
            resource(f"icons/{name}.svg").read_bytes().replace(b"currentColor", color.encode())
        )
        QPixmapCache.insert(name + color, pixmap)
    return QIcon(pixmap)


def set_icon(button: QAbstractButton, name: str) -> None:
    """Unlike a plain `setIcon`, this follows a change between light and dark."""
    button.setProperty("icon_name", name)
    button.setIcon(icon(name))


class Theme(QObject):
    """Applies the user's choice, and follows the system while that is "system"."""

    changed = Signal()
    """The window must then take a new `style_sheet`."""

    def __init__(self, app: QApplication, choice: str, zoom: float = 1.0) -> None:
        super().__init__()
        self._app = app
        self._choice = choice
        self._applied: Colors | None = None
        app.setStyle("Fusion")
        base = app.font()
        base.setPointSizeF(max(base.pointSizeF() / level(), MIN_POINT_SIZE) * _allowed(zoom))
        app.setFont(base)
        app.setProperty("zoom", _allowed(zoom))
        app.styleHints().colorSchemeChanged.connect(self._follow_system)
        app.focusChanged.connect(mark_mouse_focus)
        self.choose(choice)

    @property
    def zoom(self) -> float:
        return level()

    def set_zoom(self, zoom: float) -> None:
        """1.0 is the system's size. A value beyond the range is brought into it."""
        if _allowed(zoom) != self.zoom:
            change_level(self._app, _allowed(zoom))
            self.changed.emit()

    def zoom_in(self) -> None:
        self.set_zoom(next((step for step in LEVELS if step > self.zoom), self.zoom))

    def zoom_out(self) -> None:
        self.set_zoom(next((step for step in reversed(LEVELS) if step < self.zoom), self.zoom))

    def choose(self, choice: str) -> None:
        self._choice = choice
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        # This also darkens the title bar, where the platform allows it.
        self._app.styleHints().setColorScheme(schemes.get(choice, Qt.ColorScheme.Unknown))
        self._follow_system(self._app.styleHints().colorScheme())

    def _follow_system(self, scheme: Qt.ColorScheme) -> None:
        is_dark = self._choice == "dark" or (self._choice == "system" and scheme == Qt.ColorScheme.Dark)
        chosen = DARK if is_dark else LIGHT
        if chosen is not self._applied:
            self._applied = chosen
            self._app.setPalette(_palette(chosen))
            _recolour(self._app)
            self.changed.emit()


def _allowed(zoom: float) -> float:
    return max(LEVELS[0], min(zoom, LEVELS[-1]))


def style_sheet() -> str:
    """For the window. Under an application's sheet, a new widget is restyled each time that it is nested."""
    sheet = resource("style.qss").read_text(encoding="utf-8")
    sheet = re.sub(r"scaled\((\d+)\)", lambda length: f"{scaled(int(length[1]))}px", sheet)
    code = code_font()
    return Template(sheet).safe_substitute(
        colors()._asdict(),
        icons=resource("icons").as_posix(),
        code_family=code.family(),
        code_size=code.pointSizeF(),
    )


def _recolour(app: QApplication) -> None:
    """What keeps the colours that it was first drawn in."""
    for widget in app.allWidgets():
        if isinstance(widget, QAbstractButton) and (name := widget.property("icon_name")):
            set_icon(widget, name)
        elif isinstance(widget, QPlainTextEdit):
            for highlighter in widget.findChildren(QSyntaxHighlighter):
                # Or the editor would report an edit.
                was_blocked = widget.blockSignals(True)
                highlighter.rehighlight()
                widget.blockSignals(was_blocked)


def _palette(chosen: Colors) -> QPalette:
    palette = QPalette(QColor(chosen.raised), QColor(chosen.page))
    role = QPalette.ColorRole
    for color, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)),
        (chosen.page, (role.Base,)),
        (chosen.highlight, (role.Highlight,)),
        (chosen.accent, (role.Link, role.LinkVisited, role.Accent)),
        (chosen.muted, (role.PlaceholderText,)),
    ):
        for one in roles:
            palette.setColor(one, QColor(color))
    return palette
