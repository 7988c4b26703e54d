"""WCAG AA: 4.5:1 for text, and 3:1 for focus rings and for whatever alone shows a control or a state."""

import re

import pytest

from desktop_chat.config.paths import resource
from desktop_chat.qt.theme import DARK, LIGHT, Colors
from tests.support.contrast import ratio

SURFACES = ["page", "chrome", "panel", "raised"]
ROWS = [*SURFACES, "hover", "selected"]
TINTS = ["bubble", "warning_fill", "error_fill"]
TEXT = {
    "text": [*ROWS, *TINTS, "highlight", "match"],
    "muted": [*ROWS, *TINTS],
    "accent": [*ROWS, *TINTS],
    "good": [*ROWS, "bubble", "warning_fill"],
    "warning": [*ROWS, *TINTS],
    "error": [*ROWS, *TINTS],
    "keyword": [*ROWS, "bubble"],
    "number": [*ROWS, "bubble"],
    "white": ["button", "button_hover"],
}
MARKS = {
    # Focus rings, the bar beside a selected row, progress, and the outline of a request's wait.
    "accent": [*ROWS, *TINTS, "highlight"],
    # The lower edge of a field or a chosen view, an empty tick box, a scroll bar.
    "faint": [*SURFACES, "hover", "warning_fill"],
    # The focus ring of a primary button.
    "text": ["button"],
    "arrow": [*ROWS],
}
# These only repeat what words or another mark already show.
DECORATION = {"line", "edge", "warning_line", "error_line"}
SHEET = resource("style.qss").read_text(encoding="utf-8")

both_themes = pytest.mark.parametrize("colors", [LIGHT, DARK], ids=["light", "dark"])


def too_faint(colors, pairs, least):
    arrow = re.search(r'stroke="(#\w+)"', resource("icons/menu-arrow.svg").read_text(encoding="utf-8"))[1]
    named = {**colors._asdict(), "white": "#ffffff", "arrow": arrow}
    ratios = {(ink, fill): ratio(named[ink], named[fill]) for ink, fills in pairs.items() for fill in fills}
    return {pair: round(value, 2) for pair, value in ratios.items() if value < least}


def test_the_ratio_agrees_with_known_values():
    assert ratio("#000000", "#ffffff") == pytest.approx(21)
    assert ratio("#ffffff", "#767676") == pytest.approx(4.54, abs=0.005)


@both_themes
def test_text_is_readable_on_every_fill_that_it_meets(colors):
    assert too_faint(colors, TEXT, 4.5) == {}


@both_themes
def test_rings_and_marks_stand_out(colors):
    assert too_faint(colors, MARKS, 3) == {}


def test_no_colour_is_left_unchecked():
    checked = {name for pairs in (TEXT, MARKS) for ink, fills in pairs.items() for name in (ink, *fills)}
    assert set(Colors._fields) - checked == DECORATION


def test_the_style_sheet_uses_only_checked_pairs():
    for selector, body in re.findall(r"([^{}]+)\{([^{}]*)\}", SHEET):
        if ":disabled" in selector:
            continue
        ink, fill, ring = (
            found and found[1]
            for found in (
                re.search(rf"(?<![\w-]){name}: \$?(\w+)", body)
                for name in ("color", "background", "border-color")
            )
        )
        assert ink is None or (ink in TEXT and fill in (None, "transparent", *TEXT[ink])), selector
        assert ":focus" not in selector or ring in ("accent", "text"), selector
