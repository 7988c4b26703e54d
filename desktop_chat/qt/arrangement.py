"""The window's size and columns: kept across restarts, and worked from the keyboard."""

from functools import partial

import msgspec
from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtWidgets import QApplication, QSplitter

from desktop_chat.qt.chat_page import ChatPage
from desktop_chat.qt.inspector.dock import InspectorDock
from desktop_chat.qt.sidebar.sidebar import Sidebar
from desktop_chat.qt.zoom import scaled
from desktop_chat.store.store import Store

SIDEBAR_WIDTH = 236


class _Saved(msgspec.Struct):
    geometry: str
    columns: list[int]
    """Without the inspector."""
    hides_sidebar: bool = False
    inspector: int = 0
    """Its width, if it is open."""


class Arrangement:
    def __init__(self, columns: QSplitter, sidebar: Sidebar, page: ChatPage, dock: InspectorDock) -> None:
        self._columns, self._sidebar, self._page, self._dock = columns, sidebar, page, dock

    def restore(self, store: Store) -> None:
        saved = msgspec.convert(store.state("window"), _Saved | None)
        self._columns.setSizes(saved.columns if saved else [scaled(SIDEBAR_WIDTH), 864])
        if saved:
            self._columns.window().restoreGeometry(QByteArray(bytes.fromhex(saved.geometry)))
            self._sidebar.setHidden(saved.hides_sidebar)
            if saved.inspector:
                # After the first paint, which it would delay.
                QTimer.singleShot(0, self._columns, partial(self._dock.open, saved.inspector))

    async def save(self, store: Store) -> None:
        window, sidebar = self._columns.window(), self._sidebar
        width = sidebar.width() if sidebar.isVisible() else scaled(SIDEBAR_WIDTH)
        saved = _Saved(
            bytes(window.saveGeometry().data()).hex(),
            [width, window.width() - width],
            sidebar.isHidden() and not self._dock.hides_sidebar,
            self._dock.width,
        )
        await store.save_state("window", saved)

    def resize_panel(self, direction: int) -> None:
        """The inspector while it is open, or else the sidebar."""
        sizes, step = self._columns.sizes(), direction * scaled(40)
        sizes[2 if self._dock.width else 0] += step
        sizes[1] -= step
        self._columns.setSizes(sizes)

    def focus_next_area(self) -> None:
        sidebar, page = self._sidebar, self._page
        inspector = [self._dock.inspector.tabs] if self._dock.inspector else []
        areas = [sidebar.list, sidebar.search.list, page.transcript, page.composer.editor, *inspector]
        shown, focused = [area for area in areas if area.isVisible()], QApplication.focusWidget()
        index = next((i for i, area in enumerate(shown) if focused and area.isAncestorOf(focused)), -1)
        if shown:
            shown[(index + 1) % len(shown)].setFocus(Qt.FocusReason.TabFocusReason)
