"""Turns a chunk into a Qt text document."""

import asyncio
from functools import cached_property
from html import escape

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import (
    QFontMetrics,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextLength,
    QTextOption,
    QTextTable,
)
lazy from pygments.lexer import Lexer

from desktop_chat.conversation.folding import Folded, markdown_forms
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import theme
from desktop_chat.qt.markdown.chunks import Chunk
from desktop_chat.qt.tasks import Tasks
lazy from desktop_chat.qt.markdown.code import highlighted, load_lexer
lazy from desktop_chat.qt.markdown.html import Parser

_STYLE = """
p, ul, ol, pre, blockquote {{ margin-top: 6px; margin-bottom: 0; }}
li {{ margin-top: 3px; }}
h1 {{ font-size: x-large; }} h2 {{ font-size: large; }} h3, h4, h5, h6 {{ font-size: medium; }}
h1, h2, h3, h4, h5, h6 {{ font-weight: 600; margin-top: 8px; margin-bottom: 0; }}
a {{ color: {c.accent}; text-decoration: none; }}
blockquote {{ color: {c.muted}; margin-left: 16px; margin-right: 0; font-style: italic; }}
code {{ font-family: '{mono}'; font-size: {mono_size}pt; background-color: {c.bubble}; }}
pre {{ font-family: '{mono}'; white-space: pre-wrap; }}
table {{ border-collapse: collapse; }}
th, td {{ border: 1px solid {c.line}; padding: 5px 10px; }}
th {{ background-color: {c.panel}; font-weight: 600; }}
hr {{ background-color: {c.line}; }}
.comment {{ color: {c.muted}; }} .keyword {{ color: {c.keyword}; }} .name {{ color: {c.accent}; }}
.string {{ color: {c.good}; }} .number {{ color: {c.number}; }} .deleted {{ color: {c.error}; }}
"""


def _column_widths(table: Chunk, widest: int) -> list[int]:
    """In characters, padding included, judged by the table's first rows."""
    header, _, *rows = (line.strip().strip("|").split("|") for line in table.context.split("\n"))
    return [
        min(widest, max(len(row[index].strip()) for row in (header, *rows) if index < len(row))) + 5
        for index in range(len(header))
    ]


def least_width(chunk: Chunk) -> int:
    """Narrower than this, a table scrolls sideways rather than break its words."""
    if chunk.kind != "table":
        return 0
    return sum(width - 2 for width in _column_widths(chunk, 16)) * QFontMetrics(
        theme.body_font()
    ).horizontalAdvance("0")


class Documents(QObject):
    lexer_loaded = Signal()
    """Code that was drawn plain can now be highlighted."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._lexers: dict[str, Lexer | None] = {}

    @cached_property
    def _parser(self) -> Parser:
        return Parser()

    def create(self) -> QTextDocument:
        document = QTextDocument()
        document.setUndoRedoEnabled(False)
        document.setDocumentMargin(0)
        document.setIndentWidth(24)
        self.style(document)
        option = document.defaultTextOption()
        option.setTabStopDistance(32)
        document.setDefaultTextOption(option)
        return document

    def style(self, document: QTextDocument) -> None:
        """The present colours and sizes, for what it is filled with from now on."""
        code = theme.code_font()
        document.setDefaultStyleSheet(
            _STYLE.format(c=theme.colors(), mono=code.family(), mono_size=code.pointSizeF())
        )

    def fill(self, document: QTextDocument, chunk: Chunk) -> None:
        text = well_formed(chunk.text).replace("\r\n", "\n").removesuffix("\n")
        # Or each step below would lay the text out again.
        document.setLayoutEnabled(False)
        option = document.defaultTextOption()
        modes = QTextOption.WrapMode
        option.setWrapMode(modes.NoWrap if chunk.kind == "code" else modes.WrapAtWordBoundaryOrAnywhere)
        document.setDefaultTextOption(option)
        document.setDefaultFont(theme.code_font() if chunk.kind == "code" else theme.body_font())
        match chunk.kind:
            case "plain":
                document.setPlainText(text)
            case "code":
                # Qt drops one line break at each end of a pre.
                document.setHtml(f"<pre>\n{self._code(text, chunk.context.lower())}\n</pre>")
            case "table":
                self._fill_table(document, chunk, text)
            case "prose":
                document.setHtml(self._parser.html(text))
        first = QTextBlockFormat()
        first.setTopMargin(0)
        QTextCursor(document).mergeBlockFormat(first)
        document.setLayoutEnabled(True)

    def count_in(self, scratch: QTextDocument, chunk: Chunk, query: str) -> int:
        """How often the chunk shows this text. Only one that may do so is rendered."""
        if not any(form.count(query) for form in markdown_forms(chunk.text)):
            return 0
        self.fill(scratch, chunk)
        return Folded(scratch.toPlainText()).count(query)

    def _fill_table(self, document: QTextDocument, chunk: Chunk, text: str) -> None:
        header, rule, *_ = well_formed(chunk.context).split("\n")
        document.setHtml(self._parser.html(text if chunk.is_first else f"{header}\n{rule}\n{text}"))
        table = next(iter(document.rootFrame().childFrames()), None)
        if not isinstance(table, QTextTable) or (chunk.is_first and chunk.is_last):
            return
        if not chunk.is_first:
            table.removeRows(0, 1)
        # The chunks of one table line up because all take their widths from its first rows.
        weights = _column_widths(chunk, 40)[: table.columns()]
        layout = table.format()
        layout.setColumnWidthConstraints(
            [
                QTextLength(QTextLength.Type.PercentageLength, 100 * weight / sum(weights))
                for weight in weights
            ]
        )
        table.setFormat(layout)

    def _code(self, code: str, language: str) -> str:
        if language and language not in self._lexers:
            self._lexers[language] = None
            self._tasks.start(self._load_lexer(language))
        lexer = self._lexers.get(language)
        if lexer is None:
            return escape(code)
        return highlighted(code, lexer)

    async def _load_lexer(self, language: str) -> None:
        def load() -> Lexer | None:
            # Named in the thread, so that Pygments is imported there.
            return load_lexer(language)

        self._lexers[language] = await asyncio.to_thread(load)
        if self._lexers[language]:
            self.lexer_loaded.emit()
