"""Checks a screen as someone meets it who has no mouse, no sight or a small display."""

import asyncio

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QRadioButton,
    QScrollArea,
    QTabBar,
    QTextEdit,
    QWidget,
)

from tests.support.contrast import ratio
from tests.support.window import until

SMALL_SCREEN = QSize(800, 600)
MOST_TAB_STOPS = 500
_TEXT_BOXES = (QLineEdit, QPlainTextEdit, QTextEdit, QAbstractSpinBox)
_CONTROLS = (*_TEXT_BOXES, QAbstractButton, QAbstractItemView, QComboBox, QTabBar)
# The buttons and editors inside these are worked through their owner's keys.
_OWNERS = (QLineEdit, QAbstractSpinBox, QComboBox, QTabBar)


async def audit(screen):
    """Returns what is wrong with a visible window, dialog or part of one. Leaves its window at 800x600."""
    window = screen.window()
    window.resize(SMALL_SCREEN)
    window.activateWindow()
    await until(window.isActiveWindow)
    await _drawn()
    faults = _size_faults(screen)
    controls = _controls_in(screen)
    faults += [
        f"{_described(control)} has no accessible name" for control in controls if not name_of(control)
    ]
    for modifier, key in (
        (Qt.KeyboardModifier.NoModifier, "Tab"),
        (Qt.KeyboardModifier.ShiftModifier, "Shift+Tab"),
    ):
        stops = tab_stops(controls[0], modifier) if controls else []
        if stops and stops[-1] is not controls[0]:
            faults.append(f"{key} is trapped in {_described(stops[-1])}")
        else:
            faults += [f"{key} misses {_described(c)}" for c in controls if not _is_reached(c, stops)]
    return faults + [f"{_described(c)} does not show its focus" for c in controls if not _shows_focus(c)]


def name_of(widget):
    """As a screen reader gets it."""
    # On Linux Qt gives a combo box's value as its name, which would hide a missing one.
    if isinstance(widget, QComboBox):
        return widget.accessibleName()
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name).strip()


def tab_stops(start, modifier=Qt.KeyboardModifier.NoModifier):
    """Presses Tab until the focus is somewhere for the second time. Without a trap, that is `start`."""
    start.setFocus(Qt.FocusReason.TabFocusReason)
    stops = []
    while len(stops) < MOST_TAB_STOPS:
        before = QApplication.focusWidget()
        QTest.keyClick(before, Qt.Key.Key_Backtab if modifier.value else Qt.Key.Key_Tab, modifier)
        stops.append(QApplication.focusWidget())
        if stops[-1] is start or stops[-1] in stops[:-1]:
            break
    return stops


async def _drawn():
    for _ in range(4):
        await asyncio.sleep(0.001)


def _described(widget):
    return f"{type(widget).__name__} “{widget.text() if isinstance(widget, QLabel) else name_of(widget)}”"


def _visible_in(screen):
    return [w for w in screen.findChildren(QWidget) if w.isVisible() and w.window() is screen.window()]


def _controls_in(screen):
    def is_control(widget):
        if isinstance(widget, QHeaderView) or isinstance(widget.parent(), _OWNERS) or widget.focusProxy():
            return False
        scrolls = isinstance(widget, QScrollArea) and widget.verticalScrollBar().maximum() > 0
        return isinstance(widget, _CONTROLS) or scrolls or widget.focusPolicy() & Qt.FocusPolicy.TabFocus

    return [widget for widget in _visible_in(screen) if widget.isEnabled() and is_control(widget)]


def _is_reached(control, stops):
    # Arrow keys move within a group of radio buttons.
    group = control.group() if isinstance(control, QRadioButton) else None
    return any(one in stops for one in (group.buttons() if group else [control]))


def _shows_focus(control):
    """Focus must change more pixels than a text cursor does, into a colour of 3:1 against the page."""
    control.setFocus(Qt.FocusReason.TabFocusReason)
    # The box around a borderless editor may show the focus for it.
    is_bare = isinstance(control, _TEXT_BOXES) and control.property("kind") == "bare"
    drawn = control.parentWidget() if is_bare else control
    focused = drawn.grab().toImage()
    control.clearFocus()
    plain = drawn.grab().toImage()
    if focused == plain:
        return False
    needed = 3 * control.fontMetrics().height() if isinstance(control, _TEXT_BOXES) else 8
    page = control.window().palette().window().color().name()
    size = focused.bytesPerLine()
    after, before = bytes(focused.constBits()), bytes(plain.constBits())
    for y in range(focused.height()):
        if after[y * size : (y + 1) * size] != before[y * size : (y + 1) * size]:
            changed = (x for x in range(focused.width()) if focused.pixel(x, y) != plain.pixel(x, y))
            needed -= sum(ratio(focused.pixelColor(x, y).name(), page) >= 3 for x in changed)
            if needed <= 0:
                return True
    return False


def _size_faults(screen):
    window = screen.window()
    least = window.minimumSizeHint().expandedTo(window.size())
    if least.width() > SMALL_SCREEN.width() or least.height() > SMALL_SCREEN.height():
        return [f"It needs {least.width()}x{least.height()}"]
    return [f"{_described(widget)} is cut off" for widget in _visible_in(screen) if _is_cut_off(widget)]


def _is_cut_off(widget):
    """Sideways only, as pages scroll up and down."""
    if not isinstance(widget, (*_CONTROLS, QLabel)) or isinstance(widget.parent(), _OWNERS):
        return False
    if isinstance(widget, QAbstractButton | QLabel) and widget.width() < _least_width(widget):
        return True
    parent = widget.parentWidget()
    while parent:
        area = QRect(widget.mapTo(parent, QPoint()), widget.size())
        if area.left() < 0 or area.right() >= parent.width():
            return True
        parent = None if parent.isWindow() else parent.parentWidget()
    return False


def _least_width(widget):
    is_fixed = widget.minimumWidth() == widget.maximumWidth()
    return (
        0
        if is_fixed or (isinstance(widget, QLabel) and widget.wordWrap())
        else widget.minimumSizeHint().width()
    )
