"""The menu bar, and with it every keyboard shortcut."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
)

from desktop_chat.config.settings import Theme as ThemeChoice
from desktop_chat.conversation.breakpoints import EVERY_CALL
from desktop_chat.qt import controls
from desktop_chat.qt.chat_page import ChatPage
from desktop_chat.qt.inspector.dock import InspectorDock
from desktop_chat.qt.navigator import Navigator
from desktop_chat.qt.sidebar.sidebar import Sidebar
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.theme import Theme
from desktop_chat.qt.toolbench.actions import ToolActions
from desktop_chat.workspace.workspace import Workspace
lazy from desktop_chat.qt.about import show_about
lazy from desktop_chat.qt.manual import Manual
lazy from desktop_chat.workspace.exports import FORMATS, export_file

Keys = QKeySequence.StandardKey
THEMES: dict[ThemeChoice, str] = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}
RESTYLING_SECONDS = 0.2
"""Saving waits this long, as its thread would fight for the GIL and make a new look take twice as long."""


class Menus(QMenuBar):
    settings_requested = Signal()
    open_requested = Signal()
    paste_requested = Signal()
    export_all_requested = Signal()
    backups_requested = Signal()
    quit_requested = Signal()
    panel_resized = Signal(int)
    next_area_requested = Signal()

    def __init__(
        self,
        workspace: Workspace,
        navigator: Navigator,
        page: ChatPage,
        sidebar: Sidebar,
        dock: InspectorDock,
        tools: ToolActions,
        theme: Theme,
        tasks: Tasks,
    ) -> None:
        super().__init__()
        self._workspace, self._navigator, self._page, self._sidebar = workspace, navigator, page, sidebar
        self._theme, self._tasks = theme, tasks
        self._unsaved_look: dict[str, object] = {}
        self._conditions: list[tuple[QAction, Callable[[], bool]]] = []
        self._file_menu(self.addMenu("&File"))
        self._edit_menu(self.addMenu("&Edit"))
        self._view_menu(self.addMenu("&View"))
        self._conversation_menu(self.addMenu("&Conversation"))
        self._debug_menu(self.addMenu("&Debug"), dock)
        self._tools_menu(self.addMenu("&Tools"), tools)
        self._help_menu(self.addMenu("&Help"))

    def refresh(self) -> None:
        for action, is_possible in self._conditions:
            action.setEnabled(is_possible())
        self._pin.setText("Unp&in" if self._page.chat.conversation.summary.is_pinned else "P&in")
        self._notifications.setChecked(self._workspace.accounts.settings.notifications)
        self._every_call.setChecked(EVERY_CALL in self._page.chat.options.breakpoints)

    def _add(
        self,
        menu: QMenu,
        text: str,
        action: Callable[[], object],
        keys: str | Keys = "",
        when: Callable[[], bool] | None = None,
    ) -> QAction:
        item = controls.add_action(menu, text, action)
        item.setShortcuts(
            QKeySequence.keyBindings(keys) if isinstance(keys, Keys) else [QKeySequence(keys)] * bool(keys)
        )
        if when:
            self._conditions.append((item, when))
        return item

    def _is_saved(self) -> bool:
        return self._page.chat.is_saved

    def _is_idle(self) -> bool:
        return self._is_saved() and not self._page.chat.is_running

    def _file_menu(self, menu: QMenu) -> None:
        self._add(menu, "&New chat", self._navigator.new_chat, Keys.New)
        composer = self._page.composer
        self._add(menu, "&Attach files…", composer.tray.choose, "Ctrl+U", lambda: not composer.isHidden())
        self._add(menu, "&Open a log…", self.open_requested.emit, Keys.Open)
        self._add(menu, "Open from the &clipboard", self.paste_requested.emit, "Ctrl+Shift+V")
        exports = menu.addMenu("&Export as")
        exports.aboutToShow.connect(partial(self._fill_exports, exports))
        self._conditions.append((exports.menuAction(), self._is_saved))
        self._add(menu, "Export e&verything…", self.export_all_requested.emit)
        self._add(menu, "&Backups…", self.backups_requested.emit)
        menu.addSeparator()
        self._add(menu, "S&pending…", self._page.open_spending)
        self._add(menu, "&Settings…", self.settings_requested.emit, "Ctrl+,").setMenuRole(
            QAction.MenuRole.PreferencesRole
        )
        menu.addSeparator()
        self._add(menu, "&Quit", self.quit_requested.emit, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _edit_menu(self, menu: QMenu) -> None:
        self._add(
            menu,
            "&Undo delete",
            self._navigator.undo_delete,
            Keys.Undo,
            when=lambda: self._workspace.can_undo_delete,
        )
        menu.addSeparator()
        self._add(menu, "Cu&t", partial(self._edit_focused, "cut"), Keys.Cut)
        self._add(menu, "&Copy", partial(self._edit_focused, "copy"), Keys.Copy)
        self._add(menu, "&Paste", partial(self._edit_focused, "paste"), Keys.Paste)
        self._add(menu, "Select &all", partial(self._edit_focused, "selectAll"), Keys.SelectAll)
        menu.addSeparator()
        finding = self._page.finding
        self._add(menu, "&Find in this conversation", finding.begin, Keys.Find, self._is_saved)
        self._add(menu, "Find &next", partial(finding.step, 1), Keys.FindNext, self._is_saved)
        self._add(menu, "Find p&revious", partial(finding.step, -1), Keys.FindPrevious, self._is_saved)
        self._add(menu, "&Search all conversations", self._sidebar.begin_search, "Ctrl+K")

    def _edit_focused(self, verb: str) -> None:
        focused = QApplication.focusWidget()
        if isinstance(focused, QLineEdit | QPlainTextEdit):
            getattr(focused, verb)()
        elif verb == "copy":
            getattr(focused, "copy", self._page.transcript.copy)()
        elif verb == "paste" and not self._page.composer.isHidden():
            self._page.composer.editor.setFocus()
            self._page.composer.editor.paste()
        elif verb == "selectAll":
            self._page.transcript.selection.select_all()

    def _view_menu(self, menu: QMenu) -> None:
        transcript = self._page.transcript
        self._add(menu, "&Expand all panels", partial(transcript.set_all_open, True), "Ctrl+Shift+E")
        self._add(menu, "&Collapse all panels", partial(transcript.set_all_open, False), "Ctrl+Shift+C")
        self._add(menu, "&Previous panel", partial(transcript.focus_panel, -1), "Alt+Up")
        self._add(menu, "&Next panel", partial(transcript.focus_panel, 1), "Alt+Down")
        self._add(menu, "Go to the &message box", self._page.composer.editor.setFocus, "Ctrl+L")
        self._add(menu, "&Go to the next area", self.next_area_requested.emit, "F6")
        menu.addSeparator()
        self._add(menu, "Show or hide the &sidebar", self._sidebar.toggle, "Ctrl+Shift+S")
        self._add(menu, "&Wider side panel", partial(self.panel_resized.emit, 1), "Ctrl+]")
        self._add(menu, "N&arrower side panel", partial(self.panel_resized.emit, -1), "Ctrl+[")
        menu.addSeparator()
        larger = self._add(menu, "Zoom &in", partial(self._zoom, self._theme.zoom_in), Keys.ZoomIn)
        # On many keyboards + needs Shift.
        larger.setShortcuts([*larger.shortcuts(), QKeySequence("Ctrl+=")])
        smaller = self._add(menu, "&Zoom out", partial(self._zoom, self._theme.zoom_out), Keys.ZoomOut)
        for action in (larger, smaller):
            # A held key would pass every level before one was painted.
            action.setAutoRepeat(False)
        self._add(menu, "Act&ual size", partial(self._zoom, partial(self._theme.set_zoom, 1)), "Ctrl+0")
        menu.addSeparator()
        self._notifications = self._add(menu, "N&otify me in the background", self._toggle_notifications)
        self._notifications.setCheckable(True)
        themes, group = menu.addMenu("&Theme"), QActionGroup(self)
        for choice, name in THEMES.items():
            is_chosen = choice == self._workspace.accounts.settings.theme
            group.addAction(
                controls.add_action(themes, name, partial(self._choose_theme, choice), checked=is_chosen)
            )

    def _zoom(self, change: Callable[[], None]) -> None:
        change()
        self._save_look(zoom=self._theme.zoom)

    async def _save(self, **changes: object) -> None:
        await self._workspace.accounts.change_settings(lambda old: replace(old, **changes))

    def _save_look(self, **changes: object) -> None:
        async def save_later() -> None:
            await asyncio.sleep(RESTYLING_SECONDS)
            look, self._unsaved_look = self._unsaved_look, {}
            await self._save(**look)

        if not self._unsaved_look:
            self._tasks.start(save_later())
        self._unsaved_look |= changes

    def _toggle_notifications(self) -> None:
        self._tasks.start(self._save(notifications=self._notifications.isChecked()))

    def _choose_theme(self, choice: ThemeChoice) -> None:
        self._theme.choose(choice)
        self._save_look(theme=choice)

    def _conversation_menu(self, menu: QMenu) -> None:
        page = self._page
        self._add(
            menu,
            "&Stop",
            lambda: page.chat.stop(),
            "Esc",
            lambda: page.chat.is_running or page.chat.is_paused,
        )
        self._add(
            menu,
            "Retry &turn",
            page.retry_turn,
            "Ctrl+R",
            self._is_idle,
        )
        self._add(menu, "Retry turn &with…", page.retry_turn_with, "Ctrl+Shift+R", self._is_idle)
        self._add(menu, "S&hort answers on or off", page.composer.short_button.click)
        self._add(menu, "&Options…", page.open_options, "Ctrl+Shift+O").setMenuRole(QAction.MenuRole.NoRole)
        menu.addMenu(page.composer.model_picker.presets)
        self._add(menu, "Choose the &model", page.composer.model_picker.showMenu, "Ctrl+Shift+M")
        menu.addSeparator()
        self._add(menu, "&Previous conversation", partial(self._sidebar.step, -1), "Ctrl+PgUp")
        self._add(menu, "&Next conversation", partial(self._sidebar.step, 1), "Ctrl+PgDown")
        menu.addSeparator()
        self._pin = self._add(
            menu, "P&in", lambda: self._navigator.toggle_pin(page.chat.id), "Ctrl+Shift+P", self._is_saved
        )
        self._add(menu, "&Rename", lambda: self._sidebar.rename(page.chat.id), "F2", self._is_saved)
        self._add(menu, "&Delete", lambda: self._navigator.delete(page.chat.id), when=self._is_saved)

    def _debug_menu(self, menu: QMenu, dock: InspectorDock) -> None:
        page, debug = self._page, self._page.debug
        self._add(menu, "Show or hide the &inspector", dock.toggle, "Ctrl+I")
        self._add(menu, "Next &failed call", lambda: dock.open().choose_next_failure(), "F8", self._is_saved)
        menu.addSeparator()
        self._add(menu, "&Run", partial(debug.proceed, "proceed"), "F5", lambda: page.chat.is_paused)
        self._add(menu, "S&tep", partial(debug.proceed, "step"), "F10", lambda: page.chat.is_paused)
        menu.addSeparator()
        self._every_call = self._add(menu, "&Pause before every call", debug.toggle_every_call, "F9")
        self._every_call.setCheckable(True)
        rules = QMenu(page.breakpoints_button)
        rules.addAction(self._every_call)
        rules.addAction(self._add(menu, "Add a &breakpoint…", debug.add_breakpoint, "Ctrl+B"))
        rules.addAction(self._add(menu, "St&ub a tool…", debug.add_stub))
        page.breakpoints_button.setMenu(rules)
        menu.addSeparator()
        self._add(menu, "&Sample this turn's first request…", debug.sample, when=self._is_idle)
        self._add(menu, "Replay with today's t&ools", debug.replay, when=self._is_idle)
        self._add(menu, "&Compare branches…", debug.compare, when=self._is_saved)

    def _tools_menu(self, menu: QMenu, tools: ToolActions) -> None:
        menu.addMenu(tools.adding)
        self._add(
            menu,
            "&Choose this conversation's tools",
            self._page.composer.tool_picker.showMenu,
            "Ctrl+Shift+T",
        )
        bench = self._add(menu, "Tool &bench", tools.open_bench, "Ctrl+T")
        self._page.composer.tool_picker.more = [tools.adding.menuAction(), bench]

    def _help_menu(self, menu: QMenu) -> None:
        self._add(menu, "&Manual", self._manual, Keys.HelpContents)
        self._add(menu, "Try the &sample", self._navigator.start_sample)
        self._add(menu, "Open the &data folder", partial(controls.open_own_file, self._workspace.folder))
        self._add(menu, "&About Desktop Chat", self._about).setMenuRole(QAction.MenuRole.AboutRole)

    def _manual(self) -> None:
        controls.open_dialog(Manual(self._tasks, self.window()))

    def _about(self) -> None:
        show_about(self.window(), self._tasks)

    def _fill_exports(self, menu: QMenu) -> None:
        """On first use, as the formats would slow the launch."""
        if menu.isEmpty():
            for name, kind in FORMATS.items():
                self._add(menu, f"{kind.title}…", partial(self._export, name))

    def _export(self, format_name: str) -> None:
        chat_id = self._page.chat.id
        title, suffix, _ = FORMATS[format_name]

        def export(path: Path) -> None:
            self._tasks.start(export_file(self._workspace, chat_id, format_name, path))

        controls.choose_target(self, "Export", f"chat-{chat_id}.{suffix}", export, f"{title} (*.{suffix})")
