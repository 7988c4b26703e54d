"""Lists the steps of the branch on screen, and shows the page for the selected one."""

import asyncio
from bisect import bisect_right
from collections.abc import Coroutine
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QSplitter, QStackedLayout, QWidget

from desktop_chat.conversation.events import Event, ReplyGrew
from desktop_chat.conversation.timeline import Key, Step, steps_along
from desktop_chat.qt import controls
from desktop_chat.qt.inspector import parts, traffic
from desktop_chat.qt.inspector.details import Details
from desktop_chat.qt.inspector.problems import problems_page
from desktop_chat.qt.inspector.steps import LOADING, Steps
from desktop_chat.qt.inspector.timeline import Timeline, title_of
from desktop_chat.qt.inspector.tokens import tokens_page
from desktop_chat.qt.keyboard import tab_in_reading_order
from desktop_chat.qt.scroll_page import ScrollPage
from desktop_chat.qt.settings.fields import offer
from desktop_chat.qt.stowable import Stowable
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.state import ViewerState
from desktop_chat.workspace import inspection
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError

TABS = ("Timeline", "Request", "Response", "Changes", "Tokens", "Problems")
STATUSES = {
    "": "Any status",
    "failed": "Failed",
    "ok": "OK",
    "paused": "Paused",
    "running": "Running",
    "sample": "Samples",
}


class Inspector(QFrame):
    revealed = Signal(object)
    """A step that the user chose here."""
    block_chosen = Signal(int, int)

    def __init__(self, chat: Chat, tasks: Tasks) -> None:
        super().__init__()
        self._chat, self._tasks = chat, tasks
        self._steps = Steps(chat, tasks, self)
        self._steps.arrived.connect(self._refresh)
        self._branch: list[Step] = []
        self._requests: list[Step] = []
        self._selected: Key | None = None
        self._page_shows: object = None
        self._matching_runs: set[int] = set()
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self._body_views = {True: ViewerState(), False: ViewerState()}
        self.details = Details(tasks, self)
        self.details.request_chosen.connect(self.choose)
        self.tabs = parts.tab_bar(TABS)
        self.tabs.setProperty("kind", "spread")
        self.tabs.setExpanding(True)
        self.tabs.currentChanged.connect(self._show_page)
        self.timeline = Timeline()
        self.timeline.chosen.connect(self.choose)
        self._below, self._whole = ScrollPage("Details"), ScrollPage("Page")
        self._soon = QTimer(self, singleShot=True, interval=40)
        self._soon.timeout.connect(self._refresh)
        self._clock = QTimer(self, interval=250)
        self._clock.timeout.connect(self.timeline.advance)
        self._lay_out()
        self.setMinimumWidth(380)

    def _lay_out(self) -> None:
        self.filter = QLineEdit(placeholderText="Filter by tool or text", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter")
        self.filter.textChanged.connect(lambda: self._start("search", self._search()))
        self.status = QComboBox()
        self.status.setAccessibleName("Status")
        offer(self.status, STATUSES, "")
        self.status.currentIndexChanged.connect(self._refresh)
        top = QWidget()
        top.setLayout(
            controls.column(
                controls.row(self.filter, self.status, margins=(16, 10, 14, 0), spacing=6), self.timeline
            )
        )
        halves = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        halves.addWidget(top)
        halves.addWidget(self._below)
        halves.setSizes([2000, 3000])
        header = controls.frame("titlebar")
        header.setLayout(controls.row(self.tabs, margins=(8, 9, 6, 0)))
        self._stack = QStackedLayout()
        content = controls.holder(controls.column(header, self._stack, spacing=0))
        self.setLayout(controls.column(Stowable(content)))
        self._stack.addWidget(halves)
        self._stack.addWidget(self._whole)

    def focusNextPrevChild(self, next: bool) -> bool:
        # Pages are built at any time, and would be mixed up with the transcript's rows.
        tab_in_reading_order(self)
        return super().focusNextPrevChild(next)

    @property
    def selected(self) -> Step | None:
        return self._steps.by_key.get(self._selected) if self._selected else None

    def show_chat(self, chat: Chat) -> None:
        if chat is not self._chat:
            self._selected = None
            self.timeline.scrollToBottom()
        self._chat, self._branch, self._requests, self._page_shows = chat, [], [], None
        self._cancel("failure")
        self._steps.show_chat(chat)
        self._refresh()
        if self.filter.text():
            self._start("search", self._search())

    def drop_pages(self) -> None:
        """Before a `restyle`, which makes the one on show again."""
        self._below.put(QWidget())
        self._whole.put(QWidget())

    def restyle(self) -> None:
        self._page_shows = None
        self._show_page()

    def apply(self, event: Event) -> None:
        self._steps.apply(event)
        if not isinstance(event, ReplyGrew) and not self._soon.isActive():
            self._soon.start()

    def show_tab(self, title: str) -> None:
        self.tabs.setCurrentIndex(TABS.index(title))

    def select(self, key: Key) -> None:
        self._selected = key
        self.timeline.select(key)
        self._show_page()

    def choose(self, step: Step) -> None:
        self.select(step.key)
        self.revealed.emit(step)

    def choose_next_failure(self) -> None:
        """Wraps around."""
        self._start("failure", self._choose_next_failure())

    async def _choose_next_failure(self) -> None:
        await self._steps.loaded()
        if self._steps.why_unknown or not self.isVisible():
            return
        keys = [step.key for step in self._branch]
        start = keys.index(self._selected) + 1 if self._selected in keys else 0
        ahead = (*self._branch[start:], *self._branch[:start])
        failure = next((step for step in ahead if step.kind == "call" and step.has_failed), None)
        if failure is None:
            raise ChatError("No call on this branch has failed.")
        self.choose(failure)

    def _refresh(self) -> None:
        if self._steps.why_unknown:
            self._show_page()
            return
        conversation = self._chat.conversation
        self._branch = steps_along(conversation, conversation.branch, self._steps.by_key.values())
        text, status = self.filter.text().strip().casefold(), self.status.currentData()
        # Samples would bury the conversation's own steps, so they have a list of their own.
        self._branch = [step for step in self._branch if step.is_sample == (status == "sample")]
        self._requests = [step for step in self._branch if step.kind == "request" and not step.is_sample]
        status = status.removeprefix("sample")
        shown = (
            [step for step in self._branch if self._passes(step, text, status)]
            if text or status
            else self._branch
        )
        if (old := self.selected) and old not in self._branch:
            # The same call on the new branch, if it has one.
            place = (old.kind, old.message, old.position)
            self._selected = next(
                (s.key for s in self._branch if (s.kind, s.message, s.position) == place), None
            )
        self.timeline.show_steps(self._branch, shown, self._selected)
        (self._clock.start if self._chat.is_running else self._clock.stop)()
        self._show_page()

    def _passes(self, step: Step, text: str, status: str) -> bool:
        has_text = text in f"{title_of(step)} {step.status}".casefold() or (
            step.kind == "call" and step.id in self._matching_runs
        )
        return has_text and (step.has_failed if status == "failed" else status in ("", step.status))

    async def _search(self) -> None:
        text = self.filter.text().strip()
        self._matching_runs = await self._chat.journal.records.runs_with_text(text) if text else set()
        self._refresh()

    def _start(self, job: str, work: Coroutine[Any, Any, None]) -> None:
        self._cancel(job)
        self._jobs[job] = self._tasks.start(work)

    def _cancel(self, job: str) -> None:
        if job in self._jobs:
            self._jobs[job].cancel()

    def _request_near(self, step: Step | None, *, answering: bool = False) -> Step | None:
        """A request itself; for a call, the one that asked for it or carried its result; else the last."""
        requests = self._requests
        if step is None or step.kind == "request":
            return step or next(reversed(requests), None)
        first_later = bisect_right(requests, step.message, key=lambda request: request.message)
        if answering:
            later = requests[first_later:]
            return next((request for request in later if request.reply), next(iter(later), None))
        return next((r for r in reversed(requests[:first_later]) if r.reply == step.message), None)

    def _show_page(self) -> None:
        tab = self._steps.why_unknown or TABS[self.tabs.currentIndex()]
        chat, step = self._chat, self.selected
        request = self._request_near(step)
        # A page is rebuilt only when what it shows has changed, so that it keeps its scroll position.
        subject = {
            "Timeline": (step, step and self._request_near(step, answering=True), chat.is_running),
            "Tokens": self._branch,
            "Problems": (chat.conversation.origin, request, chat.is_running),
        }
        shows = (tab, subject.get(tab, request))
        if shows == self._page_shows:
            return
        self._page_shows = shows
        self._cancel("page")
        self._stack.setCurrentIndex(tab != "Timeline")
        if tab == "Timeline":
            self._below.put(self._details(step))
        elif self._steps.why_unknown:
            self._whole.put(parts.remark(self._steps.why_unknown))
        elif tab == "Tokens":
            self._whole.put(tokens_page(chat, self._branch, list(self._steps.by_key.values())))
        elif tab == "Problems":
            self._start("page", self._load_problems())
        elif request is None:
            self._whole.put(parts.remark("No request has been sent yet."))
        else:
            self._whole.put(parts.remark(LOADING))
            self._start("page", self._load(tab, request))

    def _details(self, step: Step | None) -> QWidget:
        chat = self._chat
        if step is None:
            return parts.remark(
                "Select a request or a call, here or in the transcript."
                if self._branch
                else "Send a message, and each request and call is listed here with its timing."
            )
        if step.kind == "request":
            return self.details.of_request(chat, inspection.attempt_of(chat.conversation, step), step)
        asked, answered = self._request_near(step), self._request_near(step, answering=True)
        return self.details.of_call(chat, inspection.run_of(chat.conversation, step), asked, answered)

    async def _load_problems(self) -> None:
        self._whole.put(await problems_page(self._chat, self.block_chosen.emit))

    async def _load(self, tab: str, request: Step) -> None:
        chat, is_request = self._chat, tab == "Request"
        attempt = inspection.attempt_of(chat.conversation, request)
        if tab == "Changes":
            self._whole.put(await traffic.changes_page(chat, attempt))
        else:
            self._whole.put(
                await traffic.body_page(
                    chat, attempt, self._tasks, self._body_views[is_request], is_request=is_request
                )
            )
