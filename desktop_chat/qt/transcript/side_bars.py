"""Scroll bars for wide tables and code. Each stays in view for as long as its block does."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QScrollBar

from desktop_chat.qt.transcript.scroller import Scroller
from desktop_chat.qt.transcript.text_widget import BAR_HEIGHT, TextWidget


class SideBars(QObject):
    def __init__(self, view: Scroller) -> None:
        super().__init__(view)
        self.bars: dict[str, QScrollBar] = {}
        self._view = view
        view.laid_out.connect(self._place)
        view.host.scrolled_sideways.connect(self._place)

    def scroll_by(self, pixels: int) -> None:
        for bar in self.bars.values():
            bar.setValue(bar.value() + pixels)

    def _place(self) -> None:
        view, blocks = self._view, dict[str, list[TextWidget]]()
        for _, widget in view.shown:
            if isinstance(widget, TextWidget) and widget.row.chunk.kind in ("code", "table"):
                blocks.setdefault(widget.block_key, []).append(widget)
        wide = {key: parts for key, parts in blocks.items() if any(part.overflow for part in parts)}
        for key in self.bars.keys() - wide.keys():
            self.bars[key].hide()
            self.bars.pop(key).deleteLater()
        offsets = view.host.panels.side_offsets
        for key, parts in blocks.items():
            offset = min(offsets.get(key, 0), max(part.overflow for part in parts))
            for part in parts:
                part.set_side_offset(offset)
            if key in wide:
                self._place_bar(key, parts, offset)

    def _place_bar(self, key: str, parts: list[TextWidget], offset: int) -> None:
        viewport, last = self._view.viewport(), parts[-1].geometry()
        if key not in self.bars:
            self.bars[key] = QScrollBar(Qt.Orientation.Horizontal, viewport)
            self.bars[key].setAccessibleName("Scroll sideways")
            self.bars[key].valueChanged.connect(partial(self._view.host.scroll_sideways, key))
        bar = self.bars[key]
        bar.blockSignals(True)
        bar.setRange(0, max(part.overflow for part in parts))
        bar.setPageStep(last.width())
        bar.setValue(offset)
        bar.blockSignals(False)
        bar.setGeometry(
            last.x() + 4, min(last.bottom(), viewport.height()) - BAR_HEIGHT, last.width() - 8, BAR_HEIGHT
        )
        bar.show()
        bar.raise_()
