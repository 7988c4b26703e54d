"""Starts Qt and the event loop, and shuts both down once everything is saved."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from desktop_chat import __version__
from desktop_chat.config.paths import home_folder, resource
from desktop_chat.qt.event_loop import qt_runner
from desktop_chat.qt.handover import ACTIVATION_TOKEN, Inbox, Target
from desktop_chat.qt.notifications.notifier import Notifier
from desktop_chat.qt.reception import Reception
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.theme import Theme
from desktop_chat.qt.window import MainWindow
from desktop_chat.store.database import StoreError
from desktop_chat.tools.environment import stop_inheriting_credentials
from desktop_chat.workspace import preload
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.desk import Desk
from desktop_chat.workspace.errors import EXPECTED_ERRORS
from desktop_chat.workspace.logs import start_logging
from desktop_chat.workspace.workspace import Workspace
lazy from desktop_chat.qt.backups.rescue import tell_and_offer_backup
lazy from desktop_chat.qt.quitting import save_or_ask

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
GIL_SWITCH_SECONDS = 0.0001
"""Short, so that the window draws while a thread imports or parses."""


class Application(QApplication):
    def __init__(self) -> None:
        # macOS repeats the process's arguments as FileOpen events, and Qt drops only those that it knows.
        super().__init__(["desktop-chat", *sys.orig_argv])
        self.setApplicationName("Desktop Chat")
        self.setDesktopFileName("desktop-chat")
        self.setApplicationVersion(__version__)
        self.setQuitOnLastWindowClosed(False)
        self.setWindowIcon(QIcon(str(resource("icons/app.svg"))))
        self._early_files: list[Path] = []
        self._open_file: Callable[[Path], None] = self._early_files.append

    def open_files_with(self, open_file: Callable[[Path], None]) -> None:
        """For what Finder and the Dock send, which can come before there is a window."""
        self._open_file = open_file
        while self._early_files:
            open_file(self._early_files.pop(0))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._open_file(Path(event.file()))
            return True
        return super().event(event)


def run(target: Target = None) -> int:
    # Qt would abort, and blame a missing library.
    if sys.platform == "linux" and not any(map(os.environ.get, DISPLAY_VARIABLES)):
        print("Error: There is no display for the window. --help lists the text commands.", file=sys.stderr)
        return 2
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    # Or the event loop would begin by searching the modules for garbage.
    gc.freeze()
    stop_inheriting_credentials()
    app = cache(Application)
    while True:
        try:
            folder = home_folder()
            with closing(Inbox(folder)) as inbox:
                if inbox.claim_or_hand_over(target):
                    with qt_runner(app()) as runner:
                        return runner.run(_main(app(), folder, inbox, target))
            return 0
        except EXPECTED_ERRORS as error:
            print(f"Error: {error}", file=sys.stderr)
            if isinstance(error, ChatError):
                return 2
            problem = str(error)
        with qt_runner(app()) as runner:
            if not runner.run(tell_and_offer_backup(problem)):
                return 2


async def _main(app: Application, folder: Path, inbox: Inbox, target: Target) -> int:
    start_logging(folder)
    workspace = Workspace(folder)
    is_loss_accepted = False
    try:
        settings = workspace.accounts.settings
        desk = Desk(workspace, target if isinstance(target, str) else None)
        tasks = Tasks()
        report_errors_to(tasks)
        window = MainWindow(workspace, desk, Theme(app, settings.theme, settings.zoom), tasks)
        window.show()
        # All this lives as long as the process, so no collection needs to look at it.
        gc.freeze()
        if isinstance(target, Path | bytes):
            window.open_file(target)
        present = partial(present_window, window)
        app.open_files_with(present)
        reception = Reception(inbox, present, window.closing, tasks)
        notifier = Notifier(workspace, window, present, tasks)
        notifier.is_on = lambda: workspace.accounts.settings.notifications
        insisted = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM) if sys.platform != "win32" else ():
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: (insisted if window.closing.is_set() else window.closing).set()
            )
        QTimer.singleShot(100, window, reception.start)
        QTimer.singleShot(100, window, lambda: tasks.start(_after_first_paint(workspace, window, tasks)))
        await window.closing.wait()
        notifier.stop()
        await window.save()
        is_loss_accepted = not await save_or_ask(workspace, window.page.chat, window, insisted)
        window.hide()
    finally:
        try:
            await workspace.close()
        except StoreError as error:
            if not is_loss_accepted:
                raise
            print(f"Error: {error} The latest changes are lost.", file=sys.stderr)
    return int(is_loss_accepted)


def present_window(window: MainWindow, target: Target, token: str = "") -> None:
    """Brings the window forward on the target. An unknown id raises ChatError and changes nothing."""
    if isinstance(target, str):
        window.navigator.open(target)
    elif target is not None:
        window.open_file(target)
    if token:
        # Qt reads it from the environment, and removes it there.
        os.putenv(ACTIVATION_TOKEN, token)
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    (QApplication.activeModalWidget() or window).activateWindow()


async def _after_first_paint(workspace: Workspace, window: MainWindow, tasks: Tasks) -> None:
    workspace.recover()
    for name in ("desktop_chat.qt.markdown.html", "desktop_chat.qt.inspector.inspector", "filelock"):
        await preload.load(name)
    workspace.toolbox.start()
    composer = window.page.composer
    # The SDK takes half a second and 40 MB, so it loads while the first message is being typed.
    composer.editor.textChanged.connect(lambda: composer.editor.document().isEmpty() or warm_up())

    @cache
    def warm_up() -> None:
        composer.model_picker.fetch_models()
        tasks.start(preload.load("desktop_chat.conversation.validation"))

    rehearsal = await preload.load("desktop_chat.qt.rehearsal")
    await rehearsal.rehearse(window, workspace)


def report_errors_to(tasks: Tasks) -> None:
    """An exception in a slot or a callback is logged and shown, and the app lives on."""

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        tasks.report(context.get("exception") or RuntimeError(context["message"]))

    sys.excepthook = lambda kind, error, traceback: tasks.report(error)
    asyncio.get_running_loop().set_exception_handler(handle)
