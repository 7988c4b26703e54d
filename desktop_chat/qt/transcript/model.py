"""A conversation's rows, built an entry at a time as they are asked for."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from desktop_chat.conversation.events import BranchChanged, Event, MessageAdded, ReplyGrew, RunChanged
from desktop_chat.qt.transcript.entries import Entry
from desktop_chat.qt.transcript.rows import CallRow, Panels, Row, TextRow
from desktop_chat.workspace.chat import Chat

UNBUILT_ENTRY_HEIGHT = 90
MAX_BUILT_ENTRIES = 400


class Place(NamedTuple):
    entry: int
    row: int


class TranscriptModel:
    def __init__(self, chat: Chat, panels: Panels) -> None:
        self.chat = chat
        self.panels = panels
        self._measured: dict[str, int] = {}
        self.reset()

    def reset(self) -> None:
        self._entries: dict[int, Entry] = {}
        self._rows: dict[int, list[Row]] = {}
        self._entry_heights = [UNBUILT_ENTRY_HEIGHT] * (len(self.chat.conversation.branch) + 1)
        self._trim = self.chat.conversation.trim

    @property
    def tail(self) -> int:
        return len(self._entry_heights) - 1

    def apply(self, event: Event) -> None:
        """Forgets the rows that the event outdates."""
        match event:
            case BranchChanged():
                self.reset()
            case ReplyGrew():
                self._rows.pop(self.tail, None)
            case MessageAdded(message) if message.trim:
                self.reset()
            case MessageAdded() | RunChanged():
                missing = len(self.chat.conversation.branch) - self.tail
                self._entry_heights += [0] * missing
                for index in range(self.tail - 3, self.tail + 1):
                    self._rows.pop(index, None)
            case _:
                self.outdate()

    def outdate(self) -> None:
        self._rows.clear()

    def rows(self, entry: int) -> list[Row]:
        if entry not in self._rows:
            if entry not in self._entries:
                if len(self._entries) >= MAX_BUILT_ENTRIES:
                    self._entries.clear()
                    self._rows.clear()
                self._entries[entry] = Entry(self.chat, entry, self.panels)
            self._rows[entry] = self._entries[entry].build(self._trim)
        return self._rows[entry]

    def forwards(self, start: Place) -> Iterator[tuple[Place, Row]]:
        for entry in range(start.entry, self.tail + 1):
            rows = self.rows(entry)
            for index in range(start.row if entry == start.entry else 0, len(rows)):
                yield Place(entry, index), rows[index]

    def backwards(self, before: Place | None = None) -> Iterator[tuple[Place, Row]]:
        """The rows before a place, or from the very end."""
        for entry in range(min(before.entry, self.tail) if before else self.tail, -1, -1):
            rows = self.rows(entry)
            count = min(before.row, len(rows)) if before and entry == before.entry else len(rows)
            for index in reversed(range(count)):
                yield Place(entry, index), rows[index]

    def record_heights(self, heights: dict[str, int], entries: range) -> None:
        self._measured.update(heights)
        for entry in entries:
            self._entry_heights[entry] = sum(map(self._height, self.rows(entry)))

    def _height(self, row: Row) -> int:
        """Rows that were never on screen are guessed; only the scroll bar depends on it."""
        if row.key not in self._measured:
            text = row.chunk.text if isinstance(row, TextRow) else ""
            lines = max(1, text.strip().count("\n") + 1, len(text) // 100)
            self._measured[row.key] = row.gap + (60 if isinstance(row, CallRow) else 20 * lines)
        return self._measured[row.key]

    @property
    def height(self) -> int:
        return sum(self._entry_heights)

    def top_of(self, place: Place) -> int:
        rows_above = self.rows(place.entry)[: place.row]
        return sum(self._entry_heights[: place.entry]) + sum(map(self._height, rows_above))

    def place_at(self, y: int) -> tuple[Place, int]:
        """The row at this height, and how far into it."""
        entry, bottom = next(
            ((entry, bottom) for entry, bottom in enumerate(accumulate(self._entry_heights)) if bottom > y),
            (self.tail, self.height),
        )
        heights = list(map(self._height, self.rows(entry)))
        assumed = max(1, self._entry_heights[entry])
        inside = (y - bottom + assumed) * sum(heights) // assumed
        for index, height in enumerate(heights):
            if inside < height:
                return Place(entry, index), inside
            inside -= height
        return Place(entry, len(heights)), 0
