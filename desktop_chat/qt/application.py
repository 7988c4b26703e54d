"""Starts Qt and the event loop, and shuts both down once everything is saved."""

import asyncio
import signal
import sys
from functools import cache
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from desktop_chat import __version__
from desktop_chat.config.paths import home_folder, resource
from desktop_chat.qt.event_loop import qt_runner
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.theme import Theme
from desktop_chat.qt.window import MainWindow
from desktop_chat.workspace import preload
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.desk import Desk
from desktop_chat.workspace.errors import EXPECTED_ERRORS
from desktop_chat.workspace.logs import start_logging
from desktop_chat.workspace.workspace import Workspace

GIL_SWITCH_SECONDS = 0.0005
"""Short, so that the window draws while a thread imports or parses."""


def run(target: str | Path | bytes | None = None) -> int:
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    app = QApplication(["desktop-chat"])
    app.setApplicationName("Desktop Chat")
    app.setApplicationVersion(__version__)
    app.setQuitOnLastWindowClosed(False)
    app.setWindowIcon(QIcon(str(resource("icons/app.svg"))))
    with qt_runner(app) as runner:
        try:
            runner.run(_main(app, target))
        except EXPECTED_ERRORS as error:
            print(f"Error: {error}", file=sys.stderr)
            if not isinstance(error, ChatError):
                box = QMessageBox(QMessageBox.Icon.Critical, "Desktop Chat", str(error))
                box.setTextFormat(Qt.TextFormat.PlainText)
                box.exec()
            return 2
    return 0


async def _main(app: QApplication, target: str | Path | bytes | None) -> None:
    """The target is a conversation's id, a log's path, or a log's bytes."""
    folder = home_folder()
    start_logging(folder)
    workspace = Workspace(folder)
    try:
        desk = Desk(workspace, target if isinstance(target, str) else None)
        tasks = Tasks()
        report_errors_to(tasks)
        window = MainWindow(workspace, desk, Theme(app, workspace.accounts.settings.theme), tasks)
        window.show()
        if isinstance(target, Path | bytes):
            window.opener.open(target)
        for number in (signal.SIGINT, signal.SIGTERM) if sys.platform != "win32" else ():
            asyncio.get_running_loop().add_signal_handler(number, window.closing.set)
        QTimer.singleShot(100, window, lambda: tasks.start(_after_first_paint(workspace, window, tasks)))
        await window.closing.wait()
        await window.save()
        window.hide()
    finally:
        await workspace.close()


async def _after_first_paint(workspace: Workspace, window: MainWindow, tasks: Tasks) -> None:
    workspace.recover()
    await preload.load("desktop_chat.qt.markdown.html")
    await preload.load("desktop_chat.qt.inspector.inspector")
    workspace.toolbox.start()
    composer = window.page.composer
    # The SDK takes over a second and 50 MB, so it loads while the first message is being typed.
    composer.editor.textChanged.connect(lambda: composer.editor.document().isEmpty() or warm_up())

    @cache
    def warm_up() -> None:
        composer.model_picker.fetch_models()
        tasks.start(preload.load("desktop_chat.conversation.validation"))


def report_errors_to(tasks: Tasks) -> None:
    """An exception in a slot or a callback is logged and shown, and the app lives on."""

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        tasks.report(context.get("exception") or RuntimeError(context["message"]))

    sys.excepthook = lambda kind, error, traceback: tasks.report(error)
    asyncio.get_running_loop().set_exception_handler(handle)
