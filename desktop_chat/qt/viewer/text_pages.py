"""Read-only text of any size. Qt is slow on long texts and long lines, so it gets one page, lines broken."""

import math
import re
from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent, QSyntaxHighlighter, QTextCursor, QTextDocument, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.wording import counted, has_more
from desktop_chat.qt import controls, theme
from desktop_chat.qt.controls import utf16_length
from desktop_chat.qt.viewer.state import Reading

PAGE_CHARACTERS = 50_000
PAGE_LINES = 2000
PREVIEW_CHARACTERS = 900
PREVIEW_LINES = 10
MAX_HEIGHT = 420
MAX_COLOURED_CHARACTERS = 10_000

_LONG_LINE = re.compile(r"(?m)^[^\n]{3001,}")
_JSON_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]|\\.)*+"?)(?P<key>\s*:)?|-?\d[\d.eE+-]*|true|false|null')


class JsonColours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        colors = theme.colors()
        for match in _JSON_TOKEN.finditer(text):
            color = colors.keyword if match["key"] else colors.good if match["string"] else colors.number
            start = match.start() if text.isascii() else utf16_length(text[: match.start()])
            self.setFormat(start, utf16_length(match["string"] or match[0]), QColor(color))


def _end_of(text: str, start: int, characters: int, lines: int) -> int:
    piece = text[start : start + characters]
    *kept, rest = piece.split("\n", lines)
    is_whole = start + len(piece) == len(text) and len(kept) < lines
    keeps_rest = is_whole or (len(kept) < lines and len(rest) > characters // 2)
    return start + len(piece) - (0 if keeps_rest else len(rest))


def _displayed(text: str) -> str:
    def broken(line: re.Match[str]) -> str:
        return "\n".join(line[0][start : start + 3000] for start in range(0, len(line[0]), 3000))

    return _LONG_LINE.sub(broken, well_formed(text).replace("\r\n", "\n"))


class _Editor(QPlainTextEdit):
    reflowed = Signal()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.reflowed.emit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.reflowed.emit()


class _Footer(QWidget):
    def __init__(self, expand: Callable[[], None], turn_page: Callable[[int], None]) -> None:
        super().__init__()
        self._more = controls.flat_button("", expand, kind="link")
        self._previous = controls.flat_button("Previous page", lambda: turn_page(-1), kind="link")
        self._next = controls.flat_button("Next page", lambda: turn_page(1), kind="link")
        self._place = controls.label("", "muted", small=True)
        self.setLayout(controls.row(self._more, self._previous, self._next, None, self._place))

    def offer_all(self, text: str) -> None:
        lines = text.count("\n") + 1
        amount = counted(lines, "line") if lines > PREVIEW_LINES else counted(len(text), "character")
        self._more.setText(f"Show all {amount}")
        self._show_parts(is_paged=False)

    def offer_pages(self, start: int, end: int, length: int) -> None:
        self._place.setText(f"Characters {start + 1:,} to {end:,} of {length:,}")
        self._previous.setEnabled(start > 0)
        self._next.setEnabled(end < length)
        self._show_parts(is_paged=True)

    def _show_parts(self, *, is_paged: bool) -> None:
        self._more.setVisible(not is_paged)
        for widget in (self._place, self._previous, self._next):
            widget.setVisible(is_paged)
        self.show()


class TextPages(QWidget):
    def __init__(self, reading: Reading, *, fills: bool) -> None:
        super().__init__()
        self._fills = fills
        self.text = ""
        self._is_json = False
        self._reading = reading
        self._starts = [0]
        self.editor = _Editor()
        self.editor.setProperty("kind", "bare")
        self.editor.setReadOnly(True)
        self.editor.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.editor.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.editor.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.editor.setAccessibleName("Content")
        self.editor.setTabChangesFocus(True)
        self.editor.document().setDocumentMargin(2)
        self.editor.reflowed.connect(self._fit_height)
        self.editor.reflowed.connect(self._restore_line)
        self.editor.verticalScrollBar().actionTriggered.connect(self._remember_line)
        # Not the document's child: with `setDocument`, PySide would make each own the other, and hang.
        self._colours = JsonColours(self.editor)
        self._layout = controls.column(self.editor, spacing=2)
        self.setLayout(self._layout)

    @cached_property
    def _footer(self) -> _Footer:
        """Made on first use, as most texts are short."""
        footer = _Footer(self._expand, lambda by: self._show(self._reading.page + by))
        self._layout.addWidget(footer)
        return footer

    def set_text(self, text: str, *, is_json: bool) -> None:
        self.text, self._is_json = text, is_json
        controls.restyle(self.editor, "face", "code" if is_json else "")
        self._starts, page, line = [0], 0, self._reading.line
        while page < self._reading.page and self._page_end(page) < len(text):
            page += 1
        self._show(page)
        self._reading.line = line
        self._restore_line()

    def _remember_line(self) -> None:
        self._reading.line = self.editor.verticalScrollBar().sliderPosition()

    def _restore_line(self) -> None:
        if self._reading.line:
            self.editor.verticalScrollBar().setValue(self._reading.line)

    def select(self, start: int, end: int) -> None:
        """Shows the page with this range of the text, and selects it."""
        self._reading.is_expanded = True
        page = 0
        while self._page_end(page) <= start:
            page += 1
        self._show(page)
        cursor = QTextCursor(self.editor.document())
        for offset, mode in (
            (start, QTextCursor.MoveMode.MoveAnchor),
            (end, QTextCursor.MoveMode.KeepAnchor),
        ):
            before = self.text[self._starts[page] : min(offset, self._page_end(page))]
            cursor.setPosition(
                min(utf16_length(_displayed(before)), self.editor.document().characterCount() - 1), mode
            )
        self.editor.setTextCursor(cursor)
        self.editor.centerCursor()

    def _page_end(self, page: int) -> int:
        if page + 1 == len(self._starts):
            self._starts.append(_end_of(self.text, self._starts[page], PAGE_CHARACTERS, PAGE_LINES))
        return self._starts[page + 1]

    def _expand(self) -> None:
        self._reading.is_expanded = True
        self._show(0)
        self.editor.setFocus()

    def _show(self, page: int) -> None:
        self._reading.page, self._reading.line = page, 0
        start, end = self._starts[page], self._page_end(page)
        preview_end = _end_of(self.text, 0, PREVIEW_CHARACTERS, PREVIEW_LINES)
        is_preview = not self._reading.is_expanded and has_more(self.text, preview_end)
        shown = self.text[:preview_end].rstrip() + " …" if is_preview else self.text[start:end]
        document: QTextDocument | None = self.editor.document()
        self._colours.setDocument(None)
        self.editor.setPlainText(_displayed(shown).removesuffix("\n"))
        if self._is_json and self.text.startswith(("{", "[")) and len(shown) <= MAX_COLOURED_CHARACTERS:
            self._colours.setDocument(document)
        if is_preview:
            self._footer.offer_all(self.text)
        elif page > 0 or end < len(self.text):
            self._footer.offer_pages(start, end, len(self.text))
        elif "_footer" in vars(self):
            self._footer.hide()
        self._fit_height()

    def _fit_height(self) -> None:
        if self._fills:
            return
        document = self.editor.document()
        height, block = 6.0, document.begin()
        while block.isValid() and height < MAX_HEIGHT:
            height += document.documentLayout().blockBoundingRect(block).height()
            block = block.next()
        policy = Qt.ScrollBarPolicy
        self.editor.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if height >= MAX_HEIGHT else policy.ScrollBarAlwaysOff
        )
        fitted = min(math.ceil(height), MAX_HEIGHT)
        if fitted != self.editor.maximumHeight():
            self.editor.setFixedHeight(fitted)
