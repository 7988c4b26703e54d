"""The main window. It only joins the parts; none of them knows it."""

import asyncio
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QCloseEvent, QResizeEvent
from PySide6.QtWidgets import (
    QMainWindow,
    QSplitter,
    QWidget,
)

from desktop_chat.config.profiles import ANTHROPIC, BEDROCK, LOCAL_SERVERS, Profile
from desktop_chat.qt import controls
from desktop_chat.qt.arrangement import Arrangement
from desktop_chat.qt.backups.actions import BackupActions
from desktop_chat.qt.banner import Banner
from desktop_chat.qt.chat_page import ChatPage
from desktop_chat.qt.drops import NEVER_LOGS, DropZones
from desktop_chat.qt.inspector.dock import NARROWEST_WINDOW, InspectorDock
from desktop_chat.qt.menus import Menus
from desktop_chat.qt.navigator import Navigator
from desktop_chat.qt.opener import Opener
from desktop_chat.qt.restyling import Restyling
from desktop_chat.qt.sidebar.sidebar import Sidebar
from desktop_chat.qt.status_bar import StatusBar
from desktop_chat.qt.stowable import Stowable
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.theme import Theme, style_sheet
from desktop_chat.qt.toolbench.actions import ToolActions
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.desk import Desk
from desktop_chat.workspace.logs import log_path
from desktop_chat.workspace.workspace import Workspace
lazy from desktop_chat.qt.settings.settings_dialog import SettingsDialog
lazy from desktop_chat.workspace.hits import Hit

INDEX_AFTER_MILLISECONDS = 2000


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace, desk: Desk, theme: Theme, tasks: Tasks) -> None:
        super().__init__()
        self.closing = asyncio.Event()
        self._workspace, self._desk, self._tasks = workspace, desk, tasks
        self._theme = theme
        self._indexing = QTimer(self, singleShot=True, interval=INDEX_AFTER_MILLISECONDS)
        self.navigator = Navigator(workspace, desk, tasks)
        self.navigator.setParent(self)
        self.sidebar = Sidebar(workspace, tasks)
        self.page = ChatPage(workspace, desk.chat, tasks)
        self.banner = Banner()
        self.opener = Opener(workspace.folder, tasks)
        self.status = StatusBar()
        main = QWidget()
        main.setLayout(controls.column(self.banner, self.opener, self.page, spacing=0))
        self.drops = DropZones(main, self.page.composer)
        self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._splitter.addWidget(self.sidebar)
        self._splitter.addWidget(main)
        self._splitter.setStretchFactor(1, 1)
        self.dock = InspectorDock(self.page, self._splitter, tasks)
        self.tools = ToolActions(workspace, self.banner, tasks, self)
        self.backups = BackupActions(workspace.folder, tasks, self)
        self.menus = Menus(
            workspace, self.navigator, self.page, self.sidebar, self.dock, self.tools, theme, tasks
        )
        self.setCentralWidget(self._splitter)
        self.setMenuBar(self.menus)
        self.setStatusBar(self.status)
        self.setWindowTitle("Desktop Chat")
        # Or a zoomed layout would push the window off a small screen.
        self.setMinimumSize(NARROWEST_WINDOW, 420)
        self.resize(1100, 780)
        self._arrangement = Arrangement(self._splitter, self.sidebar, self.page, self.dock)
        self._arrangement.restore(workspace.store)
        self._restyling = Restyling(
            self,
            self._put_away_what_can_wait,
            self._take_style_sheet,
            self.page.transcript.restyle,
            self._restyle_the_rest,
        )
        self._take_style_sheet()
        self._connect(theme)
        self._show_chat(desk.chat)
        self._refresh()

    def _connect(self, theme: Theme) -> None:
        navigator, sidebar, page = self.navigator, self.sidebar, self.page
        navigator.opened.connect(self._show_chat)
        navigator.happened.connect(page.apply)
        navigator.happened.connect(self.dock.apply)
        navigator.changed.connect(self._refresh)
        navigator.deleted.connect(sidebar.offer_undo)
        sidebar.new_requested.connect(navigator.new_chat)
        sidebar.revealed.connect(self.dock.give_way)
        sidebar.chosen.connect(navigator.open)
        sidebar.listing.renamed.connect(navigator.rename)
        sidebar.delete_requested.connect(navigator.delete)
        sidebar.pin_requested.connect(navigator.toggle_pin)
        sidebar.search.chosen.connect(self._open_hit)
        sidebar.search.left.connect(page.finding.dismiss)
        sidebar.search.left.connect(page.composer.editor.setFocus)
        self._indexing.timeout.connect(sidebar.search.keep_index_current)
        page.limits_changed.connect(self._refresh)
        self.status.spending_requested.connect(page.open_spending)
        sidebar.typed.connect(page.composer.take_key)
        sidebar.undo_requested.connect(navigator.undo_delete)
        page.composer.sent.connect(self.banner.withdraw_passing_remark)
        page.composer.draft_kept.connect(navigator.remember)
        page.settings_requested.connect(lambda: self.open_settings(mends_turn=True))
        page.welcome.key_requested.connect(partial(self.open_settings, ANTHROPIC))
        page.welcome.bedrock_requested.connect(partial(self.open_settings, BEDROCK))
        page.welcome.local_server_requested.connect(self._choose_local_server)
        page.welcome.sample_requested.connect(navigator.start_sample)
        self.menus.settings_requested.connect(self.open_settings)
        self.menus.open_requested.connect(self.opener.choose)
        self.menus.paste_requested.connect(self.opener.paste)
        self.menus.export_all_requested.connect(self.backups.export_everything)
        self.menus.backups_requested.connect(self.backups.open_dialog)
        self.backups.restored.connect(navigator.open)
        page.welcome.log_requested.connect(self.opener.choose)
        self.opener.opened.connect(lambda id_: navigator.open(id_, self._show_problems))
        self.drops.accept_drops_on(self)
        self.drops.opened.connect(self.opener.open)
        self.drops.attached.connect(page.composer.tray.attach)
        self.menus.panel_resized.connect(self._arrangement.resize_panel)
        self.menus.next_area_requested.connect(self._arrangement.focus_next_area)
        self.menus.quit_requested.connect(self.close)
        self.tools.tools_changed.connect(self._refresh)
        self._tasks.failed.connect(self._tell)
        theme.changed.connect(self._restyling.begin)

    def _put_away_what_can_wait(self) -> None:
        """Or the new sheet would be applied to them too."""
        self.page.transcript.stock.clear()
        self.dock.drop_pages()
        for part in self.findChildren(Stowable):
            part.stow_if_hidden()

    def _take_style_sheet(self) -> None:
        self.setStyleSheet(style_sheet())

    def _restyle_the_rest(self) -> None:
        self.sidebar.restyle()
        self.dock.restyle()
        self.page.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.dock.make_room()

    def _show_chat(self, chat: Chat) -> None:
        self.page.show_chat(chat)
        self.dock.show_chat()
        self.banner.withdraw_passing_remark()
        self._tell_of_broken_settings()
        lists = (self.sidebar.list, self.sidebar.search.list)
        is_browsing = self.sidebar.search.field.hasFocus() or any(
            v.hasFocus() and not v.underMouse() for v in lists
        )
        if not is_browsing or not chat.is_saved:
            self.page.composer.editor.setFocus()

    def _open_hit(self, conversation_id: str, hit: Hit | None) -> None:
        if conversation_id == self.page.chat.id:
            self._show_hit(hit)
        else:
            self.navigator.open(conversation_id, partial(self._show_hit, hit))

    def _show_hit(self, hit: Hit | None) -> None:
        self.banner.withdraw_passing_remark()
        try:
            if hit:
                self.page.show_hit(hit.term, hit.message, hit.position)
        except ChatError as error:
            self._tasks.report(error)

    def open_file(self, source: Path | bytes) -> None:
        """One that the system or another launch hands over."""
        if (
            isinstance(source, Path)
            and source.suffix.lower() in NEVER_LOGS
            and not self.page.composer.isHidden()
        ):
            self.page.composer.tray.attach([source])
        else:
            self.opener.open(source)

    def _show_problems(self) -> None:
        if self.page.chat.conversation.summary.problems:
            self.page.problems_requested.emit()

    def _refresh(self) -> None:
        self.page.refresh()
        self.sidebar.refresh(self.page.chat.id)
        self.status.show_chat(self.page.chat, self._workspace.accounts.find(self.page.chat.options.profile))
        self.status.show_spending(self._workspace)
        self.menus.refresh()
        self._indexing.start()
        if self.sidebar.search.is_active and not self.page.chat.is_running:
            self.sidebar.search.refresh()
        if not self._workspace.can_undo_delete:
            self.sidebar.toast.hide()

    def _tell(self, text: str, is_logged: bool) -> None:
        open_log = partial(controls.open_own_file, log_path(self._workspace.folder))
        self.banner.tell(text, "Open the log", open_log if is_logged else None)

    def _tell_of_broken_settings(self) -> None:
        accounts = self._workspace.accounts
        if accounts.settings_error:
            self.banner.tell(
                str(accounts.settings_error),
                "Open the file",
                partial(controls.open_own_file, accounts.file.path),
            )

    def _choose_local_server(self) -> None:
        menu = controls.popup_menu(self)
        for preset in LOCAL_SERVERS:
            controls.add_action(menu, preset.name, partial(self.open_settings, preset))
        card = self.page.welcome.local_card
        menu.popup(card.mapToGlobal(card.rect().center()))

    def open_settings(self, preset: Profile | None = None, *, mends_turn: bool = False) -> None:
        self._reload_settings()
        dialog = SettingsDialog(self._workspace.accounts, self._tasks, self)
        if preset:
            dialog.add_preset(preset)
        else:
            dialog.show_profile(self.page.chat.options.profile)
        default_before = self._workspace.accounts.default_profile
        dialog.finished.connect(lambda: self._tasks.start(self._follow_profiles(default_before)))
        if mends_turn:
            dialog.accepted.connect(self.page.resume_if_mended)
        controls.open_dialog(dialog)

    async def _follow_profiles(self, default_before: Profile | None) -> None:
        await self._desk.follow_default_profile(default_before)
        self.page.refresh()
        self.page.composer.editor.setFocus()

    def _reload_settings(self) -> None:
        accounts = self._workspace.accounts
        theme_before = accounts.settings.theme
        was_broken, default_before = accounts.settings_error is not None, accounts.default_profile
        accounts.reload()
        if accounts.settings.theme != theme_before:
            self._theme.choose(accounts.settings.theme)
        if was_broken:
            self.banner.hide()
        self._tell_of_broken_settings()
        if accounts.default_profile != default_before:
            self._tasks.start(self._follow_profiles(default_before))

    def changeEvent(self, event: QEvent) -> None:
        # The user may be back from editing the settings file.
        if (
            event.type() == QEvent.Type.ActivationChange
            and self.isActiveWindow()
            and not self.closing.is_set()
        ):
            self._reload_settings()
        super().changeEvent(event)

    async def save(self) -> None:
        """The last thing that a closing window does."""
        self._restyling.finish()
        self.page.composer.keep_draft()
        self.page.transcript.keep_view()
        self.page.finding.dismiss()
        self._indexing.stop()
        self.sidebar.search.stop()
        self.navigator.stop()
        self.tools.stop()
        self.backups.stop()
        self.opener.cancel()
        self._tasks.start(self._arrangement.save(self._workspace.store))
        await self._tasks.finish()

    def closeEvent(self, event: QCloseEvent) -> None:
        # Closing now would end the event loop before running turns are saved.
        event.ignore()
        self.closing.set()
