"""Makes the rows' widgets, and uses them again: a new one costs several times as much as a refilled one."""

from collections import defaultdict
from typing import Any

from PySide6.QtWidgets import QWidget

from desktop_chat.qt.transcript import rows
from desktop_chat.qt.transcript.call_widget import CallWidget
from desktop_chat.qt.transcript.footer_widget import FooterWidget
from desktop_chat.qt.transcript.notice_widget import NoticeWidget
from desktop_chat.qt.transcript.row_widget import RowHost, RowWidget
from desktop_chat.qt.transcript.small_widgets import (
    AttachmentsWidget,
    CodeHeadWidget,
    FoldWidget,
    NoteWidget,
)
from desktop_chat.qt.transcript.text_widget import TextWidget

SPARES_OF_A_KIND = 12
OUT_OF_SIGHT = -1_000_000
"""Where a widget waits for its place, so that nothing in view has to be painted again."""

_WIDGETS: dict[type[rows.Row], type[RowWidget[Any]]] = {
    rows.TextRow: TextWidget,
    rows.CallRow: CallWidget,
    rows.FoldRow: FoldWidget,
    rows.NoteRow: NoteWidget,
    rows.NoticeRow: NoticeWidget,
    rows.FooterRow: FooterWidget,
    rows.CodeHeadRow: CodeHeadWidget,
    rows.AttachmentsRow: AttachmentsWidget,
}


class Stock:
    def __init__(self, host: RowHost, parent: QWidget) -> None:
        self._host, self._parent = host, parent
        self._spares: dict[type[rows.Row], list[RowWidget[Any]]] = defaultdict(list)

    def take(self, row: rows.Row, width: int) -> RowWidget[Any]:
        spares = self._spares[type(row)]
        if widget := next((spare for spare in reversed(spares) if spare.update_to(row)), None):
            spares.remove(widget)
        else:
            widget = _WIDGETS[type(row)](row, self._host, self._parent)
        widget.setGeometry(0, OUT_OF_SIGHT, width, widget.height())
        widget.show()
        return widget

    def add_spare(self, row: rows.Row, width: int) -> RowWidget[Any]:
        widget = _WIDGETS[type(row)](row, self._host, self._parent)
        widget.resize(width, widget.height_for(width))
        self.give_back(widget)
        return widget

    def give_back(self, widget: RowWidget[Any]) -> None:
        widget.hide()
        spares = self._spares[type(widget.row)]
        if not widget.is_reusable:
            widget.deleteLater()
            return
        spares.append(widget)
        if len(spares) > SPARES_OF_A_KIND:
            spares.pop(0).deleteLater()

    def clear(self) -> None:
        """Spares keep the fonts, colours and highlighting that they were made with."""
        for spares in self._spares.values():
            while spares:
                spares.pop().deleteLater()
