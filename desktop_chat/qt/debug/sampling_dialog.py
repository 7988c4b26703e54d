"""Sends one request many times, to count what the model does, before and after a change to its set-up."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QMenu,
    QSpinBox,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from desktop_chat.conversation import wording
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.blocks import calls_in, text_of
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.samples import Choice, choice_of, grouped
from desktop_chat.qt import controls
from desktop_chat.qt.debug.setup_editor import SetupEditor
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.payload import ContentPayload
from desktop_chat.qt.viewer.state import ViewerState
from desktop_chat.qt.viewer.viewer import Viewer
from desktop_chat.workspace import debugger
from desktop_chat.workspace.accounts import load_prices
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.errors import EXPECTED_ERRORS

MOST_SAMPLES = 100


class SamplingDialog(QDialog):
    def __init__(self, chat: Chat, attempt: Attempt, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._chat, self._attempt, self._tasks = chat, attempt, tasks
        self._is_sampling = self._is_closed = False
        # Earlier samples of this request are in its records, so the counts outlive the dialog.
        self._variants: dict[str, list[Attempt]] = {}
        for earlier in chat.conversation.attempts(attempt.parent):
            if (
                earlier.is_sample
                and earlier.ended
                and not earlier.failure
                and earlier.settings == attempt.settings
            ):
                self._variants.setdefault(earlier.setup, []).append(earlier)
        self.setWindowTitle(f"Sample request {attempt.id}")
        self.setup = SetupEditor(chat.conversation.setup(attempt.setup))
        self.count = QSpinBox(minimum=1, maximum=MOST_SAMPLES, value=10)
        self.count.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.count.setAccessibleName("Number of samples")
        self.status = controls.label(wrap=True)
        self.start_button = controls.button("Sample", self._start_or_stop, "primary")
        self.groups = QTreeWidget()
        self.groups.setAccessibleName("Replies by tool and arguments")
        self.groups.currentItemChanged.connect(self._show_example)
        self.groups.header().sectionClicked.connect(self._load_variant)
        self._no_samples = controls.placeholder(self.groups, "No samples yet. Press Sample to take some.")
        self._recall = controls.button("Bring back", kind="menu")
        self._recall.setAccessibleName("Bring back a set-up")
        self._recall.setMenu(QMenu(self._recall))
        self.example = Viewer(ContentPayload("", ""), ViewerState(), tasks, fills=True)
        self._lay_out()
        self.start_button.setDefault(True)
        self.count.setFocus()
        self.setup.prompt_chosen.connect(lambda text: tasks.start(chat.change_options(system=text)))
        tasks.start(self._follow_cost())
        self._show_groups()

    def _lay_out(self) -> None:
        results = QWidget()
        hint = controls.label(
            "No tool runs. Each set-up that you sample gets a column.",
            "muted",
            small=True,
            wrap=True,
        )
        layout = controls.column(
            controls.row(controls.label("What the model did", "title"), None, self._recall),
            hint,
            self.groups,
            self.example,
            margins=(10, 0, 0, 0),
        )
        layout.setStretch(2, 3)
        layout.setStretch(3, 2)
        results.setLayout(layout)
        self.setup.setContentsMargins(0, 0, 10, 0)
        halves = QSplitter(childrenCollapsible=False, handleWidth=1)
        halves.addWidget(self.setup)
        halves.addWidget(results)
        halves.setSizes([400, 560])
        footer = controls.row(
            controls.label("Send it"),
            self.count,
            controls.label("times."),
            self.status,
            controls.button("Close", self.reject),
            self.start_button,
        )
        footer.setStretch(3, 1)
        outer = controls.column(halves, footer, margins=(20, 16, 20, 16), spacing=12)
        outer.setStretch(0, 1)
        self.setLayout(outer)
        controls.size_dialog(self, 1000, 640)

    def _say(self, text: str, tone: str = "muted") -> None:
        self.status.setText(well_formed(text))
        controls.restyle(self.status, "tone", tone)

    async def _follow_cost(self) -> None:
        await load_prices()
        if not self._is_closed:
            self.count.valueChanged.connect(self._show_cost)
            if not self.status.text():
                self._show_cost()

    def _show_cost(self) -> None:
        if not debugger.samples_as_sent(self._chat, self._attempt):
            self._say(
                f"The profile has changed, so samples go to {self._chat.model.name}, at an unknown cost.",
                "warning",
            )
            return
        cost = debugger.sampling_cost(self._chat, self._attempt, self.count.value())
        self._say(
            "The price is unknown."
            if cost is None
            else f"That costs up to {wording.money(cost)} if the replies are as long as this one."
        )

    def _start_or_stop(self) -> None:
        if self._is_sampling:
            self._chat.stop()
            return
        try:
            setup = self.setup.setup()
            action = debugger.sample_request(self._chat, self._attempt, setup, self.count.value(), self._add)
        except (ValueError, *EXPECTED_ERRORS) as error:
            self._say(str(error), "error")
            return
        self._new: list[Attempt] = []
        self._is_sampling = True
        self.start_button.setText("Stop")
        self._say("Sampling…")
        action.add_done_callback(lambda _: self._finish())

    def _add(self, sample: Attempt) -> None:
        if not self._is_closed:
            self._new.append(sample)
            if sample.failure is None:
                self._variants.setdefault(sample.setup, []).append(sample)
            self._say(f"{len(self._new)} of {self.count.value()}…")
            self._show_groups()

    def _finish(self) -> None:
        self._is_sampling = False
        if self._is_closed:
            return
        self.start_button.setText("Sample again")
        failure = next((sample.failure for sample in self._new if sample.failure), self._chat.custody.problem)
        costs = [sample.cost for sample in self._new if not sample.failure]
        cost = wording.total_cost(sum(filter(None, costs)), costs.count(None))
        done = f"Took {wording.counted(len(costs), 'sample')}: {cost}."
        self._say(f"{failure.text} {failure.detail}" if failure else done, "error" if failure else "muted")

    def _show_groups(self) -> None:
        edits = iter(range(1, len(self._variants) + 1))
        names = [
            "As sent" if digest == self._attempt.setup else f"Edit {next(edits)}" for digest in self._variants
        ]
        self._recall.menu().clear()
        for column, name in enumerate(names, 1):
            controls.add_action(self._recall.menu(), name, partial(self._load_variant, column))
        self._recall.setEnabled(bool(names))
        self.groups.clear()
        self.groups.setHeaderLabels(["Tool and arguments", *names])
        header = self.groups.header()
        header.setStretchLastSection(False)
        header.setSectionsClickable(True)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        tools: dict[str, QTreeWidgetItem] = {}
        for choice, samples in grouped(s for variant in self._variants.values() for s in variant).items():
            if choice.tools not in tools:
                tools[choice.tools] = self._item(choice.tools, samples[0], Choice(choice.tools, ""))
                self.groups.addTopLevelItem(tools[choice.tools])
            if choice.arguments:
                tools[choice.tools].addChild(self._item(choice.arguments, samples[0], choice))
        self.groups.expandAll()
        self.example.setVisible(bool(tools))
        self._no_samples.setVisible(not tools)
        if first := self.groups.topLevelItem(0):
            self.groups.setCurrentItem(first)

    def _item(self, text: str, example: Attempt, wanted: Choice) -> QTreeWidgetItem:
        def share(samples: list[Attempt]) -> str:
            choices = map(choice_of, samples)
            count = sum(c.tools == wanted.tools and wanted.arguments in ("", c.arguments) for c in choices)
            return f"{count} of {len(samples)}"

        item = QTreeWidgetItem(
            [well_formed(wording.one_line(text, 300)), *map(share, self._variants.values())]
        )
        item.setData(0, Qt.ItemDataRole.UserRole, example.id)
        return item

    def _show_example(self, item: QTreeWidgetItem | None) -> None:
        if item:
            samples = (sample for variant in self._variants.values() for sample in variant)
            sample = next(s for s in samples if s.id == item.data(0, Qt.ItemDataRole.UserRole))
            calls = [
                f"{call.name}({wording.arguments_line(call.arguments, 5000)})"
                for call in calls_in(sample.partial)
            ]
            self.example.set_payload(
                ContentPayload("\n".join([text_of(sample.partial), *calls]).strip(), sample.partial)
            )

    def _load_variant(self, column: int) -> None:
        if column:
            self.setup.show_setup(self._chat.conversation.setup(list(self._variants)[column - 1]))

    def done(self, result: int) -> None:
        self._is_closed = True
        if self._is_sampling:
            self._chat.stop()
        super().done(result)
