"""The attachments of the message that is being written."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from desktop_chat.conversation.attachments import Attachment
from desktop_chat.qt import controls
from desktop_chat.qt.attachments.cards import GAP, cards_for
from desktop_chat.qt.scroll_page import ScrollPage
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.attaching import read_attachment
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
lazy from desktop_chat.qt.attachments.preview import show_preview

MOST_LINES = 2


class Tray(QWidget):
    changed = Signal()

    def __init__(self, chat: Callable[[], Chat], tasks: Tasks) -> None:
        super().__init__()
        self.readings = 0
        self._chat, self._tasks = chat, tasks
        self._shown: list[Attachment] = []
        self._in_order = asyncio.Lock()
        self._area = ScrollPage("Attachments")
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._cards = cards_for([], self._preview)
        self.note = controls.label(small=True, wrap=True)
        self.setLayout(controls.column(self._area, self.note, margins=(0, 3, 0, 0), spacing=4))
        self.tell("")

    def choose(self) -> None:
        dialog = QFileDialog(self.window(), "Attach images, PDFs or text files")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: self.attach(list(map(Path, names))))
        controls.open_dialog(dialog)

    def attach(self, sources: Sequence[Path | QImage]) -> None:
        self.readings += 1
        self.tell("Reading…", "muted")
        self._tasks.start(self._read(self._chat(), sources))
        self.changed.emit()

    async def _read(self, chat: Chat, sources: Sequence[Path | QImage]) -> None:
        """They go to the conversation that they were meant for, even if another is open by then."""
        refusals, outbox = [], chat.outbox
        try:
            async with self._in_order:
                for source in sources:
                    file = source if isinstance(source, Path) else await asyncio.to_thread(_pasted, source)
                    try:
                        attachment = await read_attachment(chat, file, outbox.draft_attachments)
                        outbox.attach([*outbox.draft_attachments, attachment])
                    except ChatError as error:
                        refusals.append(str(error))
                    self.refresh()
        finally:
            self.readings -= 1
            self.tell(
                " ".join(refusals[:3]) + f" {len(refusals) - 3} more were refused." * (len(refusals) > 3)
            )
            self.changed.emit()
        await chat.commit()

    def tell(self, text: str, tone: str = "error") -> None:
        self.note.setText(text)
        controls.restyle(self.note, "tone", tone)
        self.note.setVisible(bool(text))
        self._fit()

    def refresh(self) -> None:
        if (attachments := self._chat().outbox.draft_attachments) != self._shown:
            self._shown = attachments
            self._cards = cards_for(attachments, self._preview, self._remove)
            self._area.put(page := controls.holder(self._cards))
            for widget in (page, self._area.viewport()):
                widget.setAutoFillBackground(False)
        self._fit()

    def _fit(self) -> None:
        line = self._cards.minimumSize().height() + GAP
        most = max(1, min(MOST_LINES, self.window().height() // (5 * line))) * line - GAP
        self._area.setFixedHeight(
            min(self._cards.heightForWidth(self.width() - 2 * self._area.frameWidth()), most)
            + 2 * self._area.frameWidth()
        )
        self._area.setVisible(bool(self._shown))
        self.setVisible(bool(self._shown or self.note.text()))

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def _remove(self, index: int) -> None:
        chat = self._chat()
        chat.outbox.attach([*self._shown[:index], *self._shown[index + 1 :]])
        self._tasks.start(chat.commit())
        self.tell("")
        self.changed.emit()

    def _preview(self, attachment: Attachment) -> None:
        show_preview(attachment, self, self._tasks)


def _pasted(image: QImage) -> tuple[str, bytes]:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return "Pasted image.png", bytes(buffer.data().data())
