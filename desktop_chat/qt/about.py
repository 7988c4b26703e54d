"""The version, and the licences of what the app is built on."""

import asyncio

from PySide6.QtWidgets import QApplication, QDialog, QLabel, QWidget

from desktop_chat import __version__
from desktop_chat.config.licences import notices
from desktop_chat.qt import controls, theme
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.state import Reading
from desktop_chat.qt.viewer.text_pages import TextPages
from desktop_chat.qt.zoom import scaled


def show_about(parent: QWidget, tasks: Tasks) -> None:
    dialog, pages = QDialog(parent), TextPages(Reading(is_expanded=True), fills=True)
    dialog.setWindowTitle("About Desktop Chat")
    pages.editor.setAccessibleName("Third-party licences")
    pages.set_text("Reading the licences…", is_json=False)

    async def fill() -> None:
        pages.set_text(await asyncio.to_thread(notices), is_json=False)

    filling = tasks.start(fill())
    dialog.finished.connect(lambda: filling.cancel())
    name = controls.label(f"Desktop Chat {__version__}")
    name.setFont(theme.font(1.3, bold=True))
    motto = controls.label("A chat for Claude in which every tool call can be seen.", "muted")
    logo = QLabel(pixmap=QApplication.windowIcon().pixmap(scaled(48)))
    heading = controls.row(logo, controls.column(name, motto, spacing=2), None, spacing=14)
    buttons = controls.row(
        controls.copy_button(lambda: pages.text, "Copy the licences"),
        None,
        controls.button("Close", dialog.reject),
    )
    dialog.setLayout(controls.column(heading, pages, buttons, margins=(20, 18, 20, 16), spacing=12))
    controls.size_dialog(dialog, 720, 520)
    controls.open_dialog(dialog)
