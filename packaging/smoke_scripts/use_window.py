"""Runs inside the frozen app. Takes a turn in the real window, opens a log, and prints what it saw."""

import asyncio
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from desktop_chat.qt.application import run  # isort: skip
from PySide6.QtGui import QGuiApplication, QImageReader
from PySide6.QtWidgets import QAbstractButton

from desktop_chat.cli.own_tools import entries_for, start_tools
from desktop_chat.config.licences import notices
from desktop_chat.qt import theme
from desktop_chat.qt.transcript.text_widget import TextWidget
from desktop_chat.qt.window import MainWindow

seen: dict[str, bool] = {}
using: list[asyncio.Task[None]] = []


async def comes_true(condition: Callable[[], object]) -> bool:
    for _ in range(600):
        if condition():
            return True
        await asyncio.sleep(0.1)
    return False


async def use(window: MainWindow) -> None:
    page, keyword = window.page, theme.colors().keyword
    try:
        seen["platform"] = QGuiApplication.platformName() == os.environ["QT_QPA_PLATFORM"]
        seen["shown"] = await comes_true(window.windowHandle().isExposed)
        # Child processes take other paths under Qt's event loop, above all on Windows.
        toolbox, here = window._workspace.toolbox, Path(__file__).parent
        toolbox.allows_all = True
        entries = entries_for((here / "my tools.py",), (here / "mcp.json",), "")
        await start_tools(toolbox, [entry for entry in entries if entry.name != "shell"])
        window.navigator.new_chat()
        page.composer.editor.set_text("Go")
        page.composer.send()
        seen["highlighted code"] = await comes_true(
            lambda: any(keyword in text.document.toHtml() for text in page.findChildren(TextWidget))
        )
        seen["tool panel"] = any("OK 42" in b.accessibleName() for b in page.findChildren(QAbstractButton))
        formats = {bytes(name.data()) for name in QImageReader.supportedImageFormats()}
        seen["icons and pictures"] = not theme.icon("plus").isNull() and {b"jpeg", b"gif", b"webp"} <= formats
        window.opener.open(Path(sys.argv[1]))
        seen["log with its problems"] = await comes_true(lambda: window.dock.width)
        seen["licences"] = "GNU LESSER GENERAL PUBLIC LICENSE" in notices()
        seen["no error"] = window.banner.isHidden()
    finally:
        window.close()


def show_and_use(window: MainWindow) -> None:
    window.setVisible(True)
    using.append(asyncio.create_task(use(window)))


MainWindow.show = show_and_use  # type: ignore[method-assign, assignment]
code = run()
using[0].result()
print(json.dumps(seen))
sys.exit(code)
