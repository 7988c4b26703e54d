"""One conversation: its title, transcript and composer, and the actions that rows ask for."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from desktop_chat.config.profiles import BILLING_PAGE
from desktop_chat.conversation.events import BranchChanged, Event, RunChanged
from desktop_chat.conversation.notices import Remedy
from desktop_chat.qt import controls, theme
from desktop_chat.qt.composer.composer import Composer
from desktop_chat.qt.debug.actions import DebugActions
from desktop_chat.qt.debug.rules_bar import RulesBar
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.transcript.finding import Finding
from desktop_chat.qt.transcript.scroller import COLUMN_WIDTH, SIDE_MARGIN
from desktop_chat.qt.transcript.view import Transcript
from desktop_chat.qt.welcome import Welcome
from desktop_chat.qt.zoom import scaled
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.permission import reached_limit
from desktop_chat.workspace.workspace import Workspace
lazy from desktop_chat.qt.settings.options_dialog import OptionsDialog
lazy from desktop_chat.qt.spending import SpendingDialog
lazy from desktop_chat.workspace.log_import import repair

ROOMY_WIDTH = 520
NARROWEST = 400


class ChatPage(QWidget):
    settings_requested = Signal()
    problems_requested = Signal()
    limits_changed = Signal()

    def __init__(self, workspace: Workspace, chat: Chat, tasks: Tasks) -> None:
        super().__init__()
        self.chat = chat
        self._workspace = workspace
        self._tasks = tasks
        self._title = controls.ElidedLabel()
        self._title.setFont(theme.font(1.08, bold=True))
        self._header = controls.frame("titlebar")
        self.setMinimumWidth(NARROWEST)
        self._options_button = options = controls.button("Options", self.open_options)
        self.inspector_button = controls.button("Inspector")
        self.inspector_button.setCheckable(True)
        self.breakpoints_button = controls.button("Breakpoints", kind="menu")
        self.rules = RulesBar()
        self._header.setLayout(
            controls.row(
                self._title,
                None,
                options,
                self.breakpoints_button,
                self.inspector_button,
                margins=(20, 8, 20, 9),
            )
        )
        self.welcome = Welcome()
        self.transcript = Transcript(tasks)
        self.finding = Finding(workspace, self.transcript)
        self.debug = DebugActions(self.transcript, tasks, self)
        self.composer = Composer(workspace, chat, tasks)
        self._content = QStackedLayout()
        bottom = controls.row(None, self.composer, None, margins=(SIDE_MARGIN, 4, SIDE_MARGIN, 14), spacing=0)
        bottom.setStretch(1, 1000)
        layout = controls.column(self._header, self.rules, self.finding, self._content, bottom, spacing=0)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self._content.addWidget(self.welcome)
        self._content.addWidget(self.transcript)
        self._connect()

    def _connect(self) -> None:
        host = self.transcript.host
        host.remedy_chosen.connect(self._mend)
        host.stop_requested.connect(lambda: self.chat.stop())
        host.branch_chosen.connect(lambda message_id: self.chat.show_branch(message_id))
        host.call_action.connect(self.debug.act)
        host.compare_requested.connect(
            lambda id_: self.debug.compare(self.chat.conversation.newest_leaf(id_))
        )
        self.rules.removed.connect(self.debug.remove_rule)
        host.retry_requested.connect(self._retry)
        host.edit_requested.connect(lambda id_: self.composer.begin_edit(self.chat.conversation.message(id_)))
        self.composer.sent.connect(self.transcript.follow)
        self.composer.options_requested.connect(lambda: self.open_options())
        self.composer.editor.paged.connect(self.transcript.scroll_pages)
        self.transcript.typed.connect(self.composer.take_key)
        self.finding.closed.connect(self.composer.editor.setFocus)
        self.welcome.suggested.connect(self._suggest)

    def show_chat(self, chat: Chat) -> None:
        self.chat = chat
        self.finding.dismiss()
        self.composer.show_chat(chat)
        self.transcript.show_chat(chat)
        self.refresh()

    def apply(self, event: Event) -> None:
        self.transcript.apply(event)
        self.finding.apply(event)
        # Other events wait for the next frame's refresh, as a request may be waiting behind them.
        if isinstance(event, BranchChanged):
            self.refresh()
        elif isinstance(event, RunChanged) and event.run.pause:
            self.refresh()
            self.debug.show_pause()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_header()

    def _fit_header(self) -> None:
        """Both are in the menus too."""
        self._options_button.setVisible(self.width() >= scaled(ROOMY_WIDTH))
        self.breakpoints_button.setVisible(self.width() >= scaled(NARROWEST))

    def show_hit(self, term: str, message_id: int, position: int) -> None:
        if message_id not in self.chat.conversation.branch:
            if self.chat.is_running or self.chat.conversation.summary.status == "paused":
                self.finding.dismiss()
                raise ChatError("That is on another branch, which can be opened once this turn has ended.")
            self.chat.show_branch(message_id)
        self.finding.show_hit(term, message_id, position)

    def open_spending(self) -> None:
        dialog = SpendingDialog(self._workspace, self._tasks, self)
        dialog.accepted.connect(self._follow_limits)
        controls.open_dialog(dialog)

    def _follow_limits(self) -> None:
        self.limits_changed.emit()
        notice, workspace = self.chat.notice, self._workspace
        if (
            notice
            and Remedy.LIMITS in notice.remedies
            and not reached_limit(workspace.store, workspace.accounts.settings)
        ):
            self.chat.resume()

    def refresh(self) -> None:
        conversation = self.chat.conversation
        has_profile = self._workspace.accounts.find(self.chat.options.profile) is not None
        self._title.setText(conversation.summary.title or "New chat")
        breakpoints = self.chat.options.breakpoints
        self.rules.show_rules((*breakpoints, *self.chat.options.stubs))
        self.breakpoints_button.setText(f"Breakpoints: {len(breakpoints)}" if breakpoints else "Breakpoints")
        self.welcome.refresh(has_profile=has_profile)
        self._content.setCurrentWidget(self.transcript if self.chat.is_saved else self.welcome)
        for widget in (self._header, self.composer):
            widget.setVisible(has_profile or self.chat.is_saved)
        self.composer.setMaximumWidth(scaled(COLUMN_WIDTH))
        self.composer.refresh()
        self._fit_header()

    def open_options(self, retried_reply: int | None = None) -> None:
        dialog = OptionsDialog(self.chat, self._workspace, self._tasks, self, retried_reply)
        controls.open_dialog(dialog)

    def retry_turn(self) -> None:
        self.chat.retry_turn()
        self.transcript.scroll_to_end()

    def retry_turn_with(self) -> None:
        turn = self.chat.conversation.last_turn()
        self.open_options(turn[1].id if len(turn) > 1 else None)

    def resume_if_mended(self) -> None:
        """The user has saved the settings that the failure led them to."""
        if (notice := self.chat.notice) and Remedy.SETTINGS in notice.remedies:
            self.chat.resume()

    def _retry(self, reply_id: int) -> None:
        self.chat.retry(reply_id)
        self.transcript.scroll_to_end()

    def _suggest(self, text: str) -> None:
        self.composer.editor.set_text(text)
        self.composer.editor.setFocus()

    def _mend(self, remedy: Remedy) -> None:
        chat = self.chat
        match remedy:
            case Remedy.RETRY | Remedy.CONTINUE:
                chat.resume()
            case Remedy.DROP_THINKING:
                chat.resume(drop_thinking=True)
            case Remedy.USE_AUTO:
                chat.retry_with(tool_choice="auto")
            case Remedy.RAISE_LIMIT:
                chat.retry_with(max_tokens=chat.higher_limit)
            case Remedy.OVERSPEND:
                chat.resume(may_overspend=True)
            case Remedy.LIMITS:
                self.open_spending()
            case Remedy.ALLOW_FETCH:
                chat.allow_fetch()
            case Remedy.DROP_FETCH:
                chat.retry_without_fetch()
            case Remedy.SHRINK:
                chat.shrink()
            case Remedy.GO_BACK:
                chat.show_branch(chat.conversation.head)
            case Remedy.REPAIR:
                repair(chat)
                self.problems_requested.emit()
            case Remedy.PROBLEMS:
                self.problems_requested.emit()
            case Remedy.EDIT:
                self.composer.begin_edit(chat.conversation.last_turn()[0])
            case Remedy.CHOOSE_MODEL:
                self.composer.model_picker.showMenu()
            case Remedy.OPTIONS:
                self.open_options()
            case Remedy.SETTINGS:
                self.settings_requested.emit()
            case Remedy.BILLING:
                controls.open_link(BILLING_PAGE)
