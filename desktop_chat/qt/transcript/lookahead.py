"""Lays out the text just beyond the view between frames, so that scrolling to it only has to paint."""

from itertools import chain, islice

from PySide6.QtCore import QObject, QTimer

from desktop_chat.qt.transcript.model import Place
from desktop_chat.qt.transcript.rows import TextRow
from desktop_chat.qt.transcript.scroller import Scroller

ROWS_AHEAD = 4


class Lookahead(QObject):
    def __init__(self, view: Scroller) -> None:
        super().__init__(view)
        self._view = view
        self._soon = QTimer(self, singleShot=True, interval=1)
        self._soon.timeout.connect(self._prepare_one)
        view.laid_out.connect(lambda: view.position.is_following or self._soon.start())

    def _prepare_one(self) -> None:
        view = self._view
        if view.model is None or not view.shown:
            return
        (first, widget), (last, _) = view.shown[0], view.shown[-1]
        sides = view.model.backwards(first), view.model.forwards(Place(last.entry, last.row + 1))
        for _, row in chain.from_iterable(islice(side, ROWS_AHEAD) for side in sides):
            if isinstance(row, TextRow) and not view.stock.has(row):
                view.stock.prepare(row, widget.width())
                self._soon.start()
                return
