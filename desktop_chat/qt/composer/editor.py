"""The text box: Enter sends, Shift+Enter breaks the line."""

from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, Qt, QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QGuiApplication, QImage, QInputMethodEvent, QKeyEvent, QKeySequence

from desktop_chat.qt import theme
from desktop_chat.qt.fitted_editor import FittedEditor

MAX_LINES = 10
BLINK_MILLISECONDS = 4000
SYSTEM_FLASH_TIME = -1


def files_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class MessageEditor(FittedEditor):
    submitted = Signal()
    paged = Signal(int)
    files_pasted = Signal(list)
    focus_changed = Signal(bool)

    def __init__(self) -> None:
        super().__init__("", "Message", lines=(1, MAX_LINES), padding=12)
        self._is_composing = False
        self.setProperty("kind", "bare")
        self.setFont(theme.body_font())
        self.setPlaceholderText("Message Claude")
        self.textChanged.connect(self._follow_direction)
        self._resting = QTimer(self, singleShot=True, interval=BLINK_MILLISECONDS)
        self._resting.timeout.connect(lambda: QGuiApplication.styleHints().setCursorFlashTime(0))
        self.cursorPositionChanged.connect(self._blink)
        self.focus_changed.connect(self._blink)

    def _blink(self) -> None:
        """Only for a while: a blinking cursor is nearly all that an idle window would spend."""
        hints = QGuiApplication.styleHints()
        if hints.cursorFlashTime() == 0:
            hints.setCursorFlashTime(SYSTEM_FLASH_TIME)
        (self._resting.start if self.hasFocus() else self._resting.stop)()

    def set_text(self, text: str) -> None:
        self.setPlainText(text)
        self.moveCursor(self.textCursor().MoveOperation.End)

    def event(self, event: QEvent) -> bool:
        # With nothing to undo here, the key is the menu's, which undoes a delete.
        is_undo = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo)
        if event.type() == QEvent.Type.ShortcutOverride and is_undo and not self.document().isUndoAvailable():
            return False
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.focus_changed.emit(event.type() == QEvent.Type.FocusIn)
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Files are for the window to take."""
        if files_in(event.mimeData()):
            event.ignore()
        else:
            super().dragEnterEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasImage() or source.hasUrls() or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if paths := files_in(source):
            self.files_pasted.emit(paths)
        # Office programs put a picture of the copied text beside it, and browsers an image's address.
        elif source.hasImage() and (not source.text().strip() or source.hasUrls()):
            self.files_pasted.emit([QImage(source.imageData())])
        else:
            super().insertFromMimeData(source)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._is_composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        pages: dict[int, int] = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}
        if event.key() in pages and not event.modifiers() and not self.verticalScrollBar().maximum():
            self.paged.emit(pages[event.key()])
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
            self.ensureCursorVisible()
        elif not self._is_composing:
            self.submitted.emit()

    def _follow_direction(self) -> None:
        """A plain text box orders right-to-left text by itself, but leaves it on the left."""
        is_reversed = self.document().firstBlock().textDirection() == Qt.LayoutDirection.RightToLeft
        side = Qt.AlignmentFlag.AlignRight if is_reversed else Qt.AlignmentFlag.AlignLeft
        option = self.document().defaultTextOption()
        if option.alignment() != side:
            option.setAlignment(side)
            self.document().setDefaultTextOption(option)
