"""One tool: the definition that the model gets, and a way to run it by hand."""

import asyncio
import time
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QPlainTextEdit, QStackedWidget, QWidget

from desktop_chat.conversation import jsontext, wording
from desktop_chat.conversation.runs import Run, byte_count
from desktop_chat.qt import controls
from desktop_chat.qt.banner import Banner
from desktop_chat.qt.debug.json_editor import Verdict
from desktop_chat.qt.inspector import parts
from desktop_chat.qt.keyboard import tab_in_reading_order
from desktop_chat.qt.scroll_page import ScrollPage
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.toolbench.schema_form import SchemaForm
from desktop_chat.qt.viewer.payload import ContentPayload, LogPayload, Payload
from desktop_chat.qt.viewer.state import ViewerState
from desktop_chat.qt.viewer.text_pages import JsonColours
from desktop_chat.qt.viewer.viewer import Viewer
from desktop_chat.workspace import bench
from desktop_chat.workspace.toolbox import Listing
from desktop_chat.workspace.workspace import Workspace


class ToolPage(QWidget):
    reload_requested = Signal()

    def __init__(self, listing: Listing, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self.listing, self._tool = listing, listing.tool
        self._workspace, self._tasks = workspace, tasks
        self._running: list[asyncio.Task[None]] = []
        running = self._running
        self.destroyed.connect(lambda: [task.cancel() for task in running])
        self.form = SchemaForm({} if listing.is_withheld else self._tool.input_schema)
        self.form.changed.connect(lambda: self.json.setPlainText(jsontext.pretty(self.form.arguments())))
        self.form.submitted.connect(self._run_or_stop)
        self.json: QPlainTextEdit = QPlainTextEdit("{}")
        self.json.setAccessibleName("Arguments")
        self.json.setProperty("face", "code")
        self.json.setTabChangesFocus(True)
        JsonColours(self.json.document())
        self.json.textChanged.connect(self._check)
        self._banner = Banner()
        self.verdict = Verdict(tasks)
        self.run_button = controls.button("Run", self._run_or_stop, "primary")
        self.recent = QComboBox(placeholderText="No recent calls")
        self.recent.setAccessibleName("Recent calls")
        self.recent.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.recent.activated.connect(self._recall)
        self.status = controls.label("", "muted")
        self.result = ScrollPage("Result")
        self.result.put(parts.remark("The result appears here. No model is asked."))
        self._check()
        self._lay_out()
        self._list_recent()

    def _lay_out(self) -> None:
        tool, toolbox = self._tool, self._workspace.toolbox
        name = controls.label(tool.name)
        name.setProperty("face", "code")
        heading = controls.row(
            name, controls.label(wording.one_line(tool.source, 80), "muted", small=True), None
        )
        if tool.fingerprint:
            self.always = QCheckBox("Always allow")
            self.always.setChecked(toolbox.is_always_allowed(tool))
            self.always.clicked.connect(self._set_always)
            heading.addWidget(self.always)
        notes = controls.label(
            "\n".join(self.listing.notes),
            "error" if self.listing.is_withheld else "warning",
            small=True,
            wrap=True,
        )
        self.tabs, pages, scrolled = (
            parts.tab_bar(["Form", "JSON", "Definition"]),
            QStackedWidget(),
            ScrollPage("Form", self.form),
        )
        pages.addWidget(scrolled)
        pages.addWidget(self.json)
        self.tabs.currentChanged.connect(partial(self._show_tab, pages))
        self.tabs.currentChanged.connect(self._fill_form)
        self.tabs.setCurrentIndex(2 if self.listing.is_withheld or tool.run is None else 0)
        footer = controls.row(self.run_button, self.verdict, None)
        footer.setStretch(1, 100)
        # An empty form is not yet a mistake.
        self.verdict.hide()
        self.json.textChanged.connect(lambda: self.verdict.setVisible(self.json.toPlainText() != "{}"))
        left, right = (
            controls.column(self.tabs, pages, footer),
            controls.column(self.recent, self.status, self.result),
        )
        left.setStretch(1, 1)
        halves = controls.row(left, right, spacing=18)
        for index in (0, 1):
            halves.setStretch(index, 1)
        layout = controls.column(
            heading, *[notes] * bool(self.listing.notes), halves, margins=(20, 16, 20, 16)
        )
        layout.setStretch(layout.count() - 1, 1)
        layout.insertWidget(0, self._banner)
        self.setLayout(layout)

    def _show_tab(self, pages: QStackedWidget, index: int) -> None:
        """The last page, the definition, is built when it is first chosen."""
        if index == pages.count():
            pages.addWidget(Viewer(Payload(self._tool.definition), ViewerState(), self._tasks, fills=True))
            tab_in_reading_order(self)
        pages.setCurrentIndex(index)

    def use(self, listing: Listing, complaint: str) -> None:
        """The same definition, from reloaded code."""
        self.listing, self._tool = listing, listing.tool
        if complaint:
            self._banner.tell(complaint, "Reload", self.reload_requested.emit)
        else:
            self._banner.hide()

    def _set_always(self, is_allowed: bool) -> None:
        self._workspace.toolbox.set_always_allowed(self._tool, is_allowed)
        self._tasks.start(self._workspace.store.commit())

    def set_arguments(self, text: str) -> None:
        self.json.setPlainText(text)
        self._fill_form()

    def _fill_form(self) -> None:
        if self._is_readable:
            self.form.set_arguments(jsontext.parse(self.json.toPlainText()))

    def _check(self) -> None:
        self._is_readable = self.verdict.check(self.json.toPlainText(), self._tool.input_schema)
        self.run_button.setEnabled(bool(self._running) or (self._is_readable and self._tool.run is not None))

    def _run_or_stop(self) -> None:
        if self._running:
            self._running.pop().cancel()
            self._say("Stopped.", "muted")
            self.run_button.setText("Run")
        elif self.run_button.isEnabled():
            self._running.append(self._tasks.start(self._run()))
            self._say("Running…", "muted")
            self.run_button.setText("Stop")

    async def _run(self) -> None:
        arguments = jsontext.parse(self.json.toPlainText())
        try:
            run = await bench.run_by_hand(self._workspace.store, self._tool, arguments, self._show_progress)
        except Exception:
            self._run_or_stop()
            raise
        self._running.clear()
        self.run_button.setText("Run")
        self._list_recent()
        self._show(run)

    def _show_progress(self, run: Run) -> None:
        if self._running:
            self._say(f"Running… {run.progress}", "muted")

    def _say(self, text: str, tone: str) -> None:
        self.status.setText(jsontext.well_formed(text))
        controls.restyle(self.status, "tone", tone)

    def _list_recent(self) -> None:
        self._recent = bench.recent_calls(self._workspace.store, self._tool)
        self.recent.clear()
        for run in self._recent:
            when = time.strftime("%d %b %H:%M", time.localtime(run.created))
            mark = "✕" if run.failed else "✓"
            self.recent.addItem(f"{mark} {when}  {wording.arguments_line(run.arguments, 80)}")
        self.recent.setPlaceholderText("Recent calls" if self._recent else "No recent calls")
        self.recent.setEnabled(bool(self._recent))

    def _recall(self, index: int) -> None:
        self.set_arguments(jsontext.pretty(self._recent[index].arguments))
        self._show(self._recent[index])

    def _show(self, run: Run) -> None:
        facts = [wording.outcome_label(run.outcome or ""), wording.size(byte_count(run.returned))]
        self._say(
            " · ".join(facts + [wording.duration(run.seconds or 0)] * bool(run.started)),
            "error" if run.failed else "good",
        )
        pages = {"Result": run.returned, **({"Log": run.log} if run.log else {})}
        self.result.put(
            parts.Tabs({title: partial(self._viewer, content) for title, content in pages.items()}, "Result")
        )

    def _viewer(self, content: object) -> Viewer:
        return Viewer(
            LogPayload(content) if isinstance(content, str) else ContentPayload(content, content),
            ViewerState(),
            self._tasks,
            fills=True,
        )
