"""Pieces that the inspector's pages share."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QTabBar, QWidget

from desktop_chat.qt import controls

MARGINS = (16, 10, 14, 10)


def tab_bar(names: Iterable[str]) -> QTabBar:
    bar = QTabBar(expanding=False, drawBase=False)
    for name in names:
        bar.addTab(name)
    return bar


def facts(pairs: Iterable[tuple[str, str | QWidget | None]]) -> QFormLayout:
    """Names and values in two columns. Empty values are left out."""
    form = QFormLayout()
    form.setContentsMargins(0, 0, 0, 0)
    form.setHorizontalSpacing(14)
    form.setVerticalSpacing(4)
    for name, value in pairs:
        if isinstance(value, QWidget):
            form.addRow(controls.label(name, "muted", small=True), controls.row(value, None))
        elif value:
            form.addRow(
                controls.label(name, "muted", small=True), controls.label(value, small=True, wrap=True)
            )
    return form


def page(*items: controls.Item, spacing: int = 8) -> QWidget:
    widget = QWidget()
    widget.setLayout(controls.column(*items, margins=MARGINS, spacing=spacing))
    return widget


def remark(text: str) -> QWidget:
    label = controls.label(text, "muted", wrap=True)
    label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
    return page(None, label, None)


class Tabs(QWidget):
    """Each page is built when it is chosen."""

    def __init__(self, pages: dict[str, Callable[[], QWidget]], current: str) -> None:
        super().__init__()
        self._pages = list(pages.values())
        self._shown: QWidget | None = None
        self.bar = tab_bar(pages)
        self.bar.setCurrentIndex(list(pages).index(current) if current in pages else 0)
        self.bar.currentChanged.connect(self._show)
        self._layout = controls.column(self.bar)
        self.setLayout(self._layout)
        self._show(self.bar.currentIndex())

    def _show(self, index: int) -> None:
        if self._shown:
            self._shown.hide()
            self._shown.deleteLater()
        self._shown = self._pages[index]()
        self._layout.addWidget(self._shown, 1)
