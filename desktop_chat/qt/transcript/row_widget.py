"""What every row's widget shares."""

from PySide6.QtCore import QEvent, QObject, QPointF, Signal
from PySide6.QtGui import QColor, QPainter, Qt
from PySide6.QtWidgets import QAbstractButton, QLayout, QWidget

from desktop_chat.qt.markdown.documents import Documents
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.transcript.rows import Panels, Row
from desktop_chat.qt.zoom import level


class RowHost(QObject):
    """What rows can use, and what they can ask for."""

    row_resized = Signal()
    scrolled_sideways = Signal()
    panel_toggled = Signal(str)
    remedy_chosen = Signal(object)
    stop_requested = Signal()
    branch_chosen = Signal(int)
    retry_requested = Signal(int)
    edit_requested = Signal(int)
    compare_requested = Signal(int)
    call_action = Signal(str, object)
    selected = Signal(object)
    inspect_requested = Signal(object)

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.tasks = tasks
        self.documents = Documents(tasks)
        self.documents.setParent(self)
        self.panels = Panels()
        self.marked_key: str | None = None
        self.marked_run: int | None = None
        """The one that is selected in the inspector."""
        self.query = ""
        """What is being found in the conversation."""
        self.current_match: tuple[str, int] | None = None
        """A row's key, and which of its matches."""

    def scroll_sideways(self, block_key: str, offset: int) -> None:
        self.panels.side_offsets[block_key] = max(0, offset)
        self.scrolled_sideways.emit()

    def toggle(self, key: str) -> None:
        self.panels.set_open(key, not self.panels.is_open(key))
        self.panel_toggled.emit(key)


class RowWidget[R: Row](QWidget):
    def __init__(self, row: R, host: RowHost, parent: QWidget) -> None:
        super().__init__(parent)
        self.row = row
        self.host = host
        self._size = (0, 0)

    def update_to(self, row: R) -> bool:
        """Shows the row if this widget can. Otherwise the view takes another."""
        return row == self.row

    @property
    def is_reusable(self) -> bool:
        """Whether it may be given the row of another key, with nothing left over from this one."""
        return False

    def restyle(self) -> None:
        """Follows a change of zoom or theme. Only a reusable one is asked: the others are made again."""
        self.forget_height()

    def height_for(self, width: int) -> int:
        if width != self._size[0]:
            height = self._lay_out(width)
            self._size = (width, height)
        return self._size[1]

    def forget_height(self) -> None:
        self._size = (0, 0)

    def _lay_out(self, width: int) -> int:
        """Returns the height."""
        raise NotImplementedError

    def headers(self) -> list[QAbstractButton]:
        """The buttons that open and close its panels, which the arrow keys move between."""
        return []


class BoxedRow[R: Row](RowWidget[R]):
    """Made of other widgets, in a layout."""

    def _lay_out(self, width: int) -> int:
        # Innermost first. Left to itself, Qt passes a change up one level for each turn of the event loop.
        for inner in reversed(self.findChildren(QLayout)):
            inner.activate()
        layout = self.layout()
        assert layout
        return layout.heightForWidth(width) if layout.hasHeightForWidth() else layout.sizeHint().height()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.forget_height()
            self.host.row_resized.emit()
        return super().event(event)


def draw_triangle(painter: QPainter, centre: QPointF, color: str, *, is_open: bool) -> None:
    corners = ((-3.5, -2), (3.5, -2), (0, 3)) if is_open else ((-2, -3.5), (-2, 3.5), (3, 0))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(color))
    painter.drawPolygon([centre + QPointF(*corner) * level() for corner in corners])
