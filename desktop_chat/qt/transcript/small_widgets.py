"""The widgets of the one-line rows."""

from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from desktop_chat.conversation.attachments import Attachment, attachments_of
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls, theme
from desktop_chat.qt.attachments.cards import cards_for
from desktop_chat.qt.transcript.panel_header import PanelHeader, Span
from desktop_chat.qt.transcript.row_widget import RowHost, RowWidget
from desktop_chat.qt.transcript.rows import AttachmentsRow, CodeHeadRow, FoldRow, FooterRow, NoteRow
from desktop_chat.qt.transcript.text_widget import draw_card_part


class FoldWidget(RowWidget[FoldRow]):
    def __init__(self, row: FoldRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self.header = PanelHeader(padding=2, inset=5)
        self.header.clicked.connect(lambda: host.toggle(row.key))
        self.setLayout(controls.row(self.header))
        self._show(row)

    def update_to(self, row: FoldRow) -> bool:
        if row != self.row:
            self._show(row)
        return True

    def _show(self, row: FoldRow) -> None:
        self.row = row
        self.header.setChecked(row.is_open)
        self.header.set_spans([Span(row.title, theme.colors().muted, theme.small_font())])

    def headers(self) -> list[QAbstractButton]:
        return [self.header]


class NoteWidget(RowWidget[NoteRow]):
    def __init__(self, row: NoteRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self.setLayout(controls.column(controls.label(row.text, "muted", small=True, wrap=True)))


class AttachmentsWidget(RowWidget[AttachmentsRow]):
    def __init__(self, row: AttachmentsRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self.setLayout(cards_for(attachments_of(row.message), self._preview, query=host.query))

    def _preview(self, attachment: Attachment) -> None:
        from desktop_chat.qt.attachments.preview import show_preview

        show_preview(attachment, self, self.host.tasks, self.host.query)


class CodeHeadWidget(RowWidget[CodeHeadRow]):
    def __init__(self, row: CodeHeadRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        language = controls.label(row.language, "muted", small=True)
        copy = controls.copy_button(lambda: self.row.code(), "Copy code", icon="copy")
        self.setLayout(controls.row(language, None, copy, margins=(12, 5, 6, 1)))

    def update_to(self, row: CodeHeadRow) -> bool:
        is_same = row == self.row
        self.row = row
        return is_same

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        with QPainter(self) as painter:
            draw_card_part(painter, QRectF(self.rect()), colors.panel, colors.line, top=True, bottom=False)


class FooterWidget(RowWidget[FooterRow]):
    def __init__(self, row: FooterRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        message = row.message
        facts = controls.ElidedLabel("muted")
        facts.setFont(theme.small_font())
        facts.setText(well_formed(row.facts))
        facts.setContentsMargins(0, 0, 6, 0)
        changers: list[QWidget] = []
        if message.is_prompt:
            changers.append(
                controls.flat_button(
                    "Edit on a new branch", lambda: host.edit_requested.emit(message.id), icon="edit"
                )
            )
        elif message.role == "assistant":
            changers.append(
                controls.flat_button(
                    "Retry on a new branch", lambda: host.retry_requested.emit(message.id), icon="retry"
                )
            )
        if len(row.siblings) > 1:
            changers.append(self._switcher())
        for widget in changers:
            widget.setEnabled(not row.is_locked)
        copy = (
            [controls.copy_button(lambda: row.copied, "Copy message", icon="copy")]
            if row.copied.strip()
            else []
        )
        items = [facts, *copy, *changers]
        if message.reply and message.reply.attempt:
            inspect = partial(host.inspect_requested.emit, ("request", message.reply.attempt))
            items.insert(1 + len(copy), controls.flat_button("Inspect the request", inspect, icon="inspect"))
        self.setLayout(controls.row(*([None, *items] if message.is_prompt else [*items, None]), spacing=0))

    def _switcher(self) -> QWidget:
        siblings = self.row.siblings
        index = siblings.index(self.row.message.id)
        earlier = controls.flat_button(
            "Previous branch", lambda: self.host.branch_chosen.emit(siblings[index - 1]), icon="left"
        )
        later = controls.flat_button(
            "Next branch", lambda: self.host.branch_chosen.emit(siblings[index + 1]), icon="right"
        )
        earlier.setEnabled(index > 0)
        later.setEnabled(index + 1 < len(siblings))
        compare = controls.flat_button(
            "Compare", partial(self.host.compare_requested.emit, siblings[index - 1 if index else 1])
        )
        switcher = QWidget()
        switcher.setLayout(
            controls.row(
                earlier,
                controls.label(f"{index + 1} / {len(siblings)}", "muted", small=True),
                later,
                compare,
                spacing=0,
            )
        )
        return switcher
