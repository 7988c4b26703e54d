"""A text box that is as tall as its text, within limits."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QPlainTextEdit


class FittedEditor(QPlainTextEdit):
    def __init__(self, text: str, name: str, *, lines: tuple[int, int], padding: int) -> None:
        super().__init__(text)
        self._lines, self._padding = lines, padding
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)
        self._fit_height()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_height()

    def _fit_height(self) -> None:
        least, most = self._lines
        # A plain text document measures its height in lines.
        lines = int(self.document().size().height())
        line_height = self.fontMetrics().lineSpacing() + 1
        self.setFixedHeight(min(max(lines, least), most) * line_height + self._padding)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if lines > most else policy.ScrollBarAlwaysOff
        )
