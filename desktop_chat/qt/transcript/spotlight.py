"""Brings a match into view: opens what hides it, scrolls to it and marks it."""

from bisect import bisect_left

from desktop_chat.conversation.blocks import is_server_result
from desktop_chat.conversation.folding import Folded
from desktop_chat.qt.transcript.call_widget import CallWidget
from desktop_chat.qt.transcript.entries import block_key
from desktop_chat.qt.transcript.model import Place
from desktop_chat.qt.transcript.rows import AttachmentsRow, CallRow, FoldRow, Row, TextRow
from desktop_chat.qt.transcript.scroller import Scroller
from desktop_chat.qt.transcript.text_widget import TextWidget
lazy from desktop_chat.conversation.passages import Passage


class Spotlight:
    def __init__(self, view: Scroller) -> None:
        self._view, self._host = view, view.host
        self._opened: str | None = None
        """A panel that only the last match has opened, and that the next one closes again."""
        self._searched: str | None = None

    def clear(self) -> None:
        """What was opened for the last match stays open."""
        self._opened = None
        if self._host.query:
            self._begin("")
            self._view.lay_out()

    def _begin(self, query: str) -> None:
        host = self._host
        if self._searched:
            host.panels.viewer(self._searched).query = None
        if self._opened:
            host.panels.set_open(self._opened, False)
        host.query, host.current_match, host.marked_key = query, None, None
        self._rebuild(self._searched or self._opened)
        self._opened = self._searched = None

    def _rebuild(self, panel: str | None) -> None:
        """Text only needs painting again. Panels and attachments read the query when they are made."""
        if self._view.model and panel:
            self._view.model.outdate()
        self._view.drop_widgets(
            lambda widget: (
                isinstance(widget.row, AttachmentsRow) or str(panel).startswith(f"{widget.row.key}/")
            )
        )
        self._view.viewport().update()

    def show(self, passage: Passage, query: str, occurrence: int) -> None:
        self._begin(query)
        rows = self._rows_of(passage)
        if not rows:
            self._view.lay_out()
            return
        place, first = rows[0]
        if isinstance(first, FoldRow):
            self._open(first.key)
            rows = self._rows_of(passage)
        if isinstance(first, CallRow):
            self._show_in_panel(place, first, passage, occurrence)
        elif not self._show_in_text(rows, occurrence):
            self._mark(place, first)

    def _rows_of(self, passage: Passage) -> list[tuple[Place, Row]]:
        model = self._view.model
        if model is None:
            return []
        conversation, position = model.chat.conversation, passage.position
        is_stored = passage.message in conversation.branch
        message = (
            conversation.message(passage.message) if is_stored else model.chat.journal.streaming_message()
        )
        if message is None or message.id != passage.message or position >= len(message.content):
            return []
        if call := conversation.calls_answered_in(message).get(position):
            message, position = conversation.message(call[0]), call[1]
        key, block = block_key(message, position), message.content[position]
        entry = bisect_left(conversation.branch, message.id)
        # A server's result is shown with its call, which a paused reply may have made earlier.
        first = max(0, entry - 2) if is_server_result(block) else entry
        return [
            (Place(at, index), row)
            for at in range(first, entry + 1)
            for index, row in enumerate(model.rows(at))
            if f"{row.key}/".startswith(f"{key}/")
            or (isinstance(row, CallRow) and row.server_result is block)
        ]

    def _open(self, key: str) -> None:
        if not self._host.panels.is_open(key):
            self._opened = key
            self._host.panels.set_open(key, True)
            self._rebuild(key)

    def _mark(self, place: Place, row: Row) -> None:
        self._host.marked_key = row.key
        self._view.bring_into_view(place)

    def _show_in_panel(self, place: Place, row: CallRow, passage: Passage, occurrence: int) -> None:
        is_result = passage.kind == "result" and row.is_call
        key = f"{row.key}/{'result' if is_result else 'use'}"
        if passage.kind == "call":
            # The tool's name is in the header.
            occurrence -= Folded(passage.text.partition("\n")[0]).count(self._host.query)
        self._open(key)
        if occurrence >= 0:
            state, self._searched = self._host.panels.viewer(key), key
            state.view, state.query, state.match, state.has_bar = "Text", self._host.query, occurrence, False
            self._rebuild(key)
        self._mark(place, row)
        if isinstance(card := self._view.widget_at(place), CallWidget):
            self._view.reveal(card.result if is_result and card.result else card.use)

    def _show_in_text(self, rows: list[tuple[Place, Row]], occurrence: int) -> bool:
        """Matches were counted in the Markdown, and it may show fewer: then the last one stands in."""
        documents, found = self._host.documents, None
        document = documents.create()
        for place, row in rows:
            if isinstance(row, TextRow):
                if count := documents.count_in(document, row.chunk, self._host.query):
                    found = place, row.key, min(occurrence, count - 1)
                if (occurrence := occurrence - count) < 0:
                    break
        if found is None:
            return False
        place, key, index = found
        self._host.current_match = key, index
        self._view.bring_into_view(place)
        if isinstance(widget := self._view.widget_at(place), TextWidget):
            self._view.reveal(widget, widget.show_match(index))
        return True
