"""Lines that begin with + or -, in colour."""

from PySide6.QtGui import QColor, QSyntaxHighlighter
from PySide6.QtWidgets import QPlainTextEdit

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import theme

MOST_LINES = 600
LONGEST_LINE = 600


class _Colours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        colors = theme.colors()
        if color := {"+": colors.good, "-": colors.error, "@": colors.accent}.get(text[:1]):
            self.setFormat(0, self.currentBlock().length(), QColor(color))


class DiffView(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setAccessibleName("Differences")
        self.setProperty("face", "code")
        _Colours(self.document())

    def show_diff(self, diff: str) -> None:
        lines = diff.split("\n")
        shown = [line[:LONGEST_LINE] + "…" * (len(line) > LONGEST_LINE) for line in lines[:MOST_LINES]]
        shown += [f"… and {len(lines) - MOST_LINES:,} more lines"] * (len(lines) > MOST_LINES)
        self.setPlainText(well_formed("\n".join(shown)))
