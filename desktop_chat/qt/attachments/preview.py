"""An attachment at a readable size, as the model gets it."""

import asyncio
import base64
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QWidget

from desktop_chat.config.paths import write_private
from desktop_chat.conversation import wording
from desktop_chat.conversation.attachments import Attachment
from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.payload import ContentPayload
from desktop_chat.qt.viewer.pictures import Picture
from desktop_chat.qt.viewer.state import ViewerState
from desktop_chat.qt.viewer.viewer import Viewer


def show_preview(attachment: Attachment, parent: QWidget, tasks: Tasks, query: str = "") -> None:
    label, dialog = attachment.label, QDialog(parent.window())
    dialog.setWindowTitle(well_formed(label.name))
    body: QWidget
    if attachment.text is None:
        shown = attachment.block["source"]["data"] if attachment.is_image else label.thumbnail
        body = Picture(shown, tasks, QSize(700, 440))
        body.setAlignment(Qt.AlignmentFlag.AlignCenter)
    else:
        payload = ContentPayload([text_block(attachment.text)], attachment.block)
        body = Viewer(payload, ViewerState(query=query or None), tasks, fills=True)

    def save(path: Path) -> None:
        tasks.start(asyncio.to_thread(_write, attachment, path))

    buttons = controls.row(
        controls.label(f"{label.facts} · {wording.size(label.size)}", "muted"),
        None,
        controls.button(
            "Save a copy…",
            lambda: controls.choose_target(dialog, "Save a copy", _file_name(attachment), save),
        ),
        controls.button("Close", dialog.reject),
    )
    layout = controls.column(body, buttons, margins=(18, 18, 18, 16), spacing=12)
    layout.setStretch(0, 1)
    dialog.setLayout(layout)
    controls.size_dialog(dialog, 740, 530)
    controls.open_dialog(dialog)


def _file_name(attachment: Attachment) -> str:
    """Scaling may have changed an image's format."""
    name = Path(Path(well_formed(attachment.label.name)).name or "attachment")
    kind = str(attachment.block["source"]["media_type"]).removeprefix("image/")
    return f"{name.stem}.{kind}" if attachment.is_image else str(name)


def _write(attachment: Attachment, path: Path) -> None:
    data = attachment.block["source"]["data"]
    write_private(path, base64.b64decode(data) if attachment.text is None else data)
