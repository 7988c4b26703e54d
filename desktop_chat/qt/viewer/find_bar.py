"""The field and buttons for finding text, in a panel or in a conversation."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from desktop_chat.qt import controls


class SearchField(QLineEdit):
    """Escape is its own, and so never stops a turn."""

    escaped = Signal()
    stepped = Signal(int)
    arrowed = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(placeholderText=name, maxLength=300)
        self.setAccessibleName(name)

    def event(self, event: QEvent) -> bool:
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if is_escape and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Escape:
                self.escaped.emit()
            case Qt.Key.Key_Return | Qt.Key.Key_Enter:
                self.stepped.emit(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
            case Qt.Key.Key_Up | Qt.Key.Key_Down as key:
                self.arrowed.emit(1 if key == Qt.Key.Key_Down else -1)
            case _:
                super().keyPressEvent(event)

    def take_focus(self) -> None:
        self.setFocus()
        self.selectAll()


class FindBar(QWidget):
    def __init__(self, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.query = query = SearchField(name)
        query.arrowed.connect(query.stepped)
        self.found = controls.label("", "muted", small=True)
        self.setLayout(
            controls.row(
                query,
                self.found,
                controls.flat_button("Previous match", lambda: query.stepped.emit(-1), icon="left"),
                controls.flat_button("Next match", lambda: query.stepped.emit(1), icon="right"),
                controls.flat_button("Close find", query.escaped.emit, icon="close"),
                spacing=6,
            )
        )

    def show_count(self, index: int, count: int) -> None:
        place = f"{index + 1:,} of {count:,}" if index >= 0 else f"{count:,} found"
        self.found.setText(place if count else "No match" * bool(self.query.text()))
