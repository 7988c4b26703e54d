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
        widget = self._spare_for(row) or _WIDGETS[type(row)](row, self._host, self._parent)
        widget.setGeometry(0, OUT_OF_SIGHT, width, widget.height())
        widget.show()
        return widget

    def has(self, row: rows.Row) -> bool:
        return any(spare.row == row for spare in self._spares[type(row)])

    def prepare(self, row: rows.Row, width: int) -> RowWidget[Any]:
        """Lays a spare out for a row that will soon be wanted: a new one, while there is room for more."""
        is_full = len(self._spares[type(row)]) == SPARES_OF_A_KIND
        widget = (is_full and self._spare_for(row)) or _WIDGETS[type(row)](row, self._host, self._parent)
        widget.resize(width, widget.height_for(width))
        self.give_back(widget)
        return widget

    def _spare_for(self, row: rows.Row) -> RowWidget[Any] | None:
        """The one that shows it already, or else the one that has waited longest."""
        spares = self._spares[type(row)]
        for spare in sorted(spares, key=lambda spare: spare.row != row):
            if spare.update_to(row):
                spares.remove(spare)
                return spare
        return None

    def give_back(self, widget: RowWidget[Any]) -> None:
        # A button that is held down would be released on another row.
        is_kept = widget.is_reusable and not widget.underMouse()
        widget.hide()
        spares = self._spares[type(widget.row)]
        if not is_kept:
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
