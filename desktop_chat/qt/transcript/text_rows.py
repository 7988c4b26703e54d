"""The rows of one run of text, kept so that streaming only remakes the last."""

from functools import partial

from desktop_chat.qt.markdown.chunks import Chunk, Chunker, Kind
from desktop_chat.qt.transcript.rows import CodeHeadRow, Row, Style, TextRow

PARAGRAPH_GAP = 10
HEADING_GAP = 16


class TextRows:
    def __init__(self, key: str, kind: Kind, style: Style, gap: int) -> None:
        self._key, self._kind, self._style, self._gap = key, kind, style, gap
        self._restart()

    def _restart(self) -> None:
        self._text = ""
        self._chunker = Chunker(self._kind)
        self._settled: list[Row] = []
        self._settled_chunks = 0
        self._tail: list[Chunk] = []

    def rows(self, text: str) -> list[Row]:
        if not text.startswith(self._text):
            self._restart()
        self._text = text
        self._tail = self._chunker.extend_to(text)
        settled = self._chunker.settled
        self._settled += self._rows_of(settled[self._settled_chunks :], self._settled_chunks)
        self._settled_chunks = len(settled)
        return self._settled + self._rows_of(self._tail, len(settled))

    def _rows_of(self, chunks: list[Chunk], first_number: int) -> list[Row]:
        rows: list[Row] = []
        for number, chunk in enumerate(chunks, first_number):
            key = f"{self._key}/{number}"
            gap = HEADING_GAP if chunk.text.startswith("#") and chunk.kind == "prose" else PARAGRAPH_GAP
            gap = self._gap if number == 0 else gap if chunk.is_first else 0
            if chunk.kind == "code" and chunk.is_first:
                rows.append(
                    CodeHeadRow(f"{key}/head", gap, chunk.context[:30], partial(self._code, chunk.block))
                )
                gap = 0
            rows.append(TextRow(key, gap, chunk, self._style))
        return rows

    def _code(self, block: int) -> str:
        chunks = (*self._chunker.settled, *self._tail)
        return "".join(chunk.text for chunk in chunks if chunk.block == block).removesuffix("\n")
