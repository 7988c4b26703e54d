"""A row that goes on to further lines when it runs out of room."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QLayout, QLayoutItem, QWidget


class Flow(QLayout):
    def __init__(self, *widgets: QWidget, spacing: int = 8, keeps_right: bool = False) -> None:
        super().__init__()
        self._keeps_right = keeps_right
        self._items: list[QLayoutItem] = []
        self.setContentsMargins(0, 0, 0, 0)
        self.setSpacing(spacing)
        for widget in widgets:
            self.addWidget(widget)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for place in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def minimumSize(self) -> QSize:
        size = QSize(0, 0)
        for item in self._items:
            size = size.expandedTo(item.sizeHint())
        return size

    def setGeometry(self, area: QRect) -> None:
        super().setGeometry(area)
        places = self._places(area.width())
        line_ends = {place.top(): place.right() for place in places}
        for item, place in zip(self._shown, places, strict=True):
            spare = area.width() - 1 - line_ends[place.top()] if self._keeps_right else 0
            item.setGeometry(place.translated(area.topLeft() + QPoint(spare, 0)))

    @property
    def _shown(self) -> list[QLayoutItem]:
        return [item for item in self._items if not item.isEmpty()]

    def _places(self, width: int) -> list[QRect]:
        """All lines are as tall as the tallest item."""
        places, corner, height = [], QPoint(), self.minimumSize().height()
        for item in self._shown:
            wanted = item.sizeHint().width()
            if corner.x() and corner.x() + wanted > width:
                corner = QPoint(0, corner.y() + height + self.spacing())
            places.append(QRect(corner, QSize(wanted, height)))
            corner += QPoint(wanted + self.spacing(), 0)
        return places
