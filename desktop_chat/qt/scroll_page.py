"""A page that scrolls when the window is too small for it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QWidget


class ScrollPage(QScrollArea):
    """Holds one page at a time. Tab stops here while there is more to see, so that keys can scroll."""

    def __init__(self, name: str, page: QWidget | None = None) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(name)
        self.setProperty("kind", "page")
        for bar in (self.verticalScrollBar(), self.horizontalScrollBar()):
            bar.rangeChanged.connect(self._follow_range)
        self._follow_range()
        if page:
            self.put(page)

    def put(self, widget: QWidget) -> None:
        # Deleted later, as one of its own buttons may be what replaces it.
        if old := self.takeWidget():
            old.setParent(self)
            old.deleteLater()
        self.setWidget(widget)

    def _follow_range(self) -> None:
        scrolls = self.verticalScrollBar().maximum() or self.horizontalScrollBar().maximum()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if scrolls else Qt.FocusPolicy.NoFocus)
