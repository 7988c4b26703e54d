"""Cuts Markdown into chunks of bounded size, reading each line once however often the text grows."""

import copy
import re
from typing import Literal, NamedTuple

Kind = Literal["prose", "code", "table", "plain"]

MAX_CHARACTERS = 3000
MAX_LINES = 60
MAX_COLUMNS = 60
"""A wider table stays text, as a few characters could ask for thousands of empty cells."""
COMFORTABLE_LINES = 20
"""Past this, a chunk ends at the next natural break."""

_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)")
_LIST_ITEM = re.compile(r"([-*+]|\d{1,9}[.)])\s")
_TABLE_RULE = re.compile(r" {0,3}(?=.*\|)(?=.*-)[-|: \t]+\s*$")


class Chunk(NamedTuple):
    kind: Kind
    text: str
    block: int = 0
    """Chunks of one code block or table share this number."""
    is_first: bool = True
    is_last: bool = True
    context: str = ""
    """A code block's language, or a table's header and first rows."""


class Chunker:
    def __init__(self, kind: Kind = "prose") -> None:
        self.settled: list[Chunk] = []
        """The chunks that no further text can change."""
        self._read = 0
        self._kind = kind
        self._lines: list[str] = []
        self._size = 0
        self._block = 0
        self._is_first = True
        self._context = ""
        self._fence = ""
        self._indent = 0
        self._may_continue = False

    def extend_to(self, text: str) -> list[Chunk]:
        """Takes the whole text so far, and returns the unsettled chunks at its end."""
        while True:
            limit = self._read + MAX_CHARACTERS
            end = text.find("\n", self._read, limit) + 1
            if not end and len(text) <= limit:
                break
            end = end or text.rfind(" ", self._read + MAX_CHARACTERS // 2, limit) + 1 or limit
            self._add(text[self._read : end])
            self._read = end
        trial = copy.copy(self)
        trial.settled, trial._lines = [], [*self._lines]
        if self._read < len(text):
            trial._add(text[self._read :])
        trial._cut(is_last=True)
        return trial.settled

    def _add(self, line: str) -> None:
        if self._kind == "code":
            stripped = line.strip()
            is_closing = stripped.startswith(self._fence) and not stripped.strip(self._fence[0])
            if is_closing and _indent_of(line) < self._indent + 4:
                self._begin("prose")
                return
        elif self._kind == "table" and "|" not in line:
            self._begin("prose")
        if self._kind == "prose" and self._starts_block(line):
            return
        if self._is_full(line) or self._is_natural_break(line):
            self._cut(is_last=self._kind == "prose")
        if self._kind == "prose" and not self._lines:
            if not line.strip():
                return
            # What continues a list item from another chunk would otherwise read as indented code.
            self._indent = _indent_of(line) if self._may_continue else 0
        self._lines.append(line[min(self._indent, _indent_of(line)) :] if self._indent else line)
        self._size += len(line)

    def _starts_block(self, line: str) -> bool:
        if fence := _FENCE.match(line):
            self._begin("code", context=fence[3], indent=len(fence[1]))
            self._fence = fence[2]
            return True
        header = self._lines[-1] if self._lines else ""
        if "|" in header and _TABLE_RULE.match(line) and _columns(header) == _columns(line) < MAX_COLUMNS:
            self._lines.pop()
            self._begin("table")
            self._lines += [header.lstrip(), line]
            return True
        return False

    def _is_full(self, line: str) -> bool:
        limit = COMFORTABLE_LINES if self._kind == "table" else MAX_LINES
        return bool(self._lines) and (len(self._lines) >= limit or self._size + len(line) > MAX_CHARACTERS)

    def _is_natural_break(self, line: str) -> bool:
        if not self._lines or line[0].isspace():
            return False
        follows_blank = not self._lines[-1].strip()
        is_long = len(self._lines) >= COMFORTABLE_LINES
        if self._kind != "prose":
            # Cutting code between definitions keeps strings and comments whole for the highlighter.
            return is_long and follows_blank
        if _LIST_ITEM.match(line) and _LIST_ITEM.match(self._lines[0]):
            return is_long
        return follows_blank or self._indent > 0

    def _begin(self, kind: Kind, context: str = "", indent: int = 0) -> None:
        self._cut(is_last=True)
        self._kind, self._context, self._indent = kind, context, indent
        self._block += 1

    def _cut(self, *, is_last: bool) -> None:
        text = "".join(self._lines)
        if self._kind == "table" and self._is_first:
            self._context = text
        if text.strip() or self._kind != "prose":
            self.settled.append(Chunk(self._kind, text, self._block, self._is_first, is_last, self._context))
        self._may_continue = self._kind == "prose" or self._indent > 0
        self._lines, self._size, self._is_first = [], 0, is_last


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _columns(line: str) -> int:
    return line.replace("\\|", "").strip().strip("|").count("|")
