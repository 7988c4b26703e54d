"""The widgets of the one-line rows."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from desktop_chat.conversation.attachments import Attachment, attachments_of
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls, theme
from desktop_chat.qt.attachments.cards import cards_for
from desktop_chat.qt.transcript.panel_header import PanelHeader, Span
from desktop_chat.qt.transcript.row_widget import BoxedRow, RowHost
from desktop_chat.qt.transcript.rows import AttachmentsRow, CodeHeadRow, FoldRow, NoteRow
from desktop_chat.qt.transcript.text_widget import draw_card_part
lazy from desktop_chat.qt.attachments.preview import show_preview


class FoldWidget(BoxedRow[FoldRow]):
    def __init__(self, row: FoldRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self.header = PanelHeader(padding=2, inset=5)
        self.header.clicked.connect(lambda: host.toggle(self.row.key))
        self.setLayout(controls.row(self.header))
        self._show(row)

    @property
    def is_reusable(self) -> bool:
        return True

    def update_to(self, row: FoldRow) -> bool:
        if row != self.row:
            self._show(row)
        return True

    def restyle(self) -> None:
        super().restyle()
        self._show(self.row)

    def _show(self, row: FoldRow) -> None:
        self.row = row
        self.header.setChecked(row.is_open)
        self.header.set_spans([Span(row.title, theme.colors().muted, theme.small_font())])

    def headers(self) -> list[QAbstractButton]:
        return [self.header]


class NoteWidget(BoxedRow[NoteRow]):
    def __init__(self, row: NoteRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self.setLayout(controls.column(controls.label(row.text, "muted", small=True, wrap=True)))


class AttachmentsWidget(BoxedRow[AttachmentsRow]):
    def __init__(self, row: AttachmentsRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self.setLayout(cards_for(attachments_of(row.message), self._preview, query=host.query))

    def _preview(self, attachment: Attachment) -> None:
        show_preview(attachment, self, self.host.tasks, self.host.query)


class CodeHeadWidget(BoxedRow[CodeHeadRow]):
    def __init__(self, row: CodeHeadRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self._language = controls.label(row.language, "muted", small=True)
        self._copy = controls.copy_button(lambda: self.row.code(), "Copy code", icon="copy")
        self.setLayout(controls.row(self._language, None, self._copy, margins=(12, 5, 6, 1)))

    @property
    def is_reusable(self) -> bool:
        return not controls.is_confirming(self._copy)

    def update_to(self, row: CodeHeadRow) -> bool:
        self.row = row
        self._language.setText(well_formed(row.language))
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        with QPainter(self) as painter:
            draw_card_part(painter, QRectF(self.rect()), colors.panel, colors.line, top=True, bottom=False)
