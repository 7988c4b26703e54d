"""Files dropped on the window. The upper part opens them as logs, and the lower part attaches them."""

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QDropEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from desktop_chat.qt import theme
from desktop_chat.qt.composer.editor import files_in

LOG_SUFFIXES = {".json", ".jsonl", ".ndjson", ".gz", ".sse", ".zip", ".bin"}
NEVER_LOGS = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".pdf"}


class DropZones(QWidget):
    opened = Signal(object)
    attached = Signal(list)

    def __init__(self, area: QWidget, composer: QWidget) -> None:
        super().__init__(area)
        self._area, self._composer = area, composer
        self._border = 0
        self._attaches = False
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def accept_drops_on(self, widget: QWidget) -> None:
        widget.setAcceptDrops(True)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self.hide()
        if not (isinstance(event, QDropEvent) and isinstance(watched, QWidget)):
            return False
        if not (paths := files_in(event.mimeData())):
            return False
        self._border = self._border_for({path.suffix.lower() for path in paths})
        y = self._area.mapFromGlobal(watched.mapToGlobal(event.position())).y()
        self._attaches = self._composer.isVisible() and max(0, y) >= self._border
        event.acceptProposedAction()
        self.setGeometry(self._area.rect())
        self.setVisible(event.type() != QEvent.Type.Drop)
        self.raise_()
        self.update()
        if event.type() == QEvent.Type.Drop and self._attaches:
            self.attached.emit(paths)
        elif event.type() == QEvent.Type.Drop:
            for path in paths:
                self.opened.emit(path)
        return True

    def _border_for(self, suffixes: set[str]) -> int:
        """The likelier meaning gets the larger part."""
        if not self._composer.isVisible():
            return self._area.height()
        if suffixes <= LOG_SUFFIXES:
            return self._composer.mapTo(self._area, self._composer.rect().topLeft()).y() - 24
        return 0 if suffixes <= NEVER_LOGS else self._area.height() // 5

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        zones = (
            ("Open as a log", 0, self._border, not self._attaches),
            ("Attach to the message", self._border, self.height(), self._attaches),
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor(colors.page))
            painter.setFont(theme.font(1.2, bold=True))
            for text, top, bottom, is_chosen in (zone for zone in zones if zone[2] > zone[1]):
                area = QRectF(0, top, self.width(), bottom - top).adjusted(14, 10, -14, -10)
                painter.setPen(
                    QPen(QColor(colors.accent if is_chosen else colors.edge), 1.5, Qt.PenStyle.DashLine)
                )
                painter.setBrush(QColor(colors.selected if is_chosen else colors.panel))
                painter.drawRoundedRect(area, 12, 12)
                painter.setPen(QColor(colors.text if is_chosen else colors.muted))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
