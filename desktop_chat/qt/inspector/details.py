"""The record of the selected call or request, under the timeline."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from desktop_chat.conversation import jsontext, wording
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.dialects import as_received, as_sent
from desktop_chat.conversation.runs import Run, byte_count
from desktop_chat.conversation.timeline import Step
from desktop_chat.conversation.tokens import estimate_content
from desktop_chat.qt import controls, theme
from desktop_chat.qt.debug.json_editor import Verdict
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.inspector import parts
from desktop_chat.qt.inspector.timeline import title_of
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.payload import ArgumentsPayload, ContentPayload, LogPayload, Payload
from desktop_chat.qt.viewer.state import ViewerState
from desktop_chat.qt.viewer.viewer import Viewer
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.exports import FORMATS, SCRIPTS, script_text


class Details(QObject):
    call_action = Signal(str, object)
    request_chosen = Signal(object)
    sample_requested = Signal(object)
    retry_requested = Signal(int)

    def __init__(self, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks = tasks
        self._tab = "Arguments"

    def of_call(self, chat: Chat, run: Run, asked: Step | None, answered: Step | None) -> QWidget:
        name = controls.label(wording.one_line(run.tool, 60))
        name.setProperty("face", "code")
        status = (
            wording.outcome_label(run.outcome)
            if run.state == "done" and run.outcome
            else "Paused"
            if run.pause
            else run.state.capitalize()
        )
        tone = "warning" if run.state != "done" else "error" if run.failed else "good"
        paused = sum(pause.ended - pause.started for pause in run.pauses if pause.ended)
        times = [wording.duration(run.seconds)] if run.seconds is not None else []
        times += [f"paused for {wording.duration(paused)}"] * bool(paused)
        facts = parts.facts(
            [
                ("Call id", run.call_id[:200]),
                (
                    "Source",
                    " · ".join(
                        filter(
                            None, [run.source, run.stand_in, "reused from another branch" * bool(run.copy_of)]
                        )
                    ),
                ),
                ("Asked for in", self._link(asked) if asked else ""),
                ("Answered in", self._link(answered) if answered else ""),
                ("Time", ", ".join(times)),
                (
                    run.stand_in or "Tool returned",
                    _returned(run),
                ),
                ("Model received", _received(run) if run.state == "done" else ""),
            ]
        )
        pages = {
            "Arguments": self._arguments,
            "Result": self._result,
            "Schema": self._schema,
            "Log": self._log,
        }
        tabs = parts.Tabs({title: partial(build, chat, run) for title, build in pages.items()}, self._tab)
        tabs.bar.currentChanged.connect(lambda index: setattr(self, "_tab", list(pages)[index]))
        heading = controls.row(name, controls.label(status, tone), None)
        return parts.page(heading, facts, self._call_buttons(chat, run), tabs, None)

    def _link(self, step: Step) -> QWidget:
        link = controls.flat_button(title_of(step), partial(self.request_chosen.emit, step), kind="link")
        link.setProperty("flush", True)
        return link

    def _call_buttons(self, chat: Chat, run: Run) -> controls.Item:
        def menu_button(text: str, verbs: dict[str, str]) -> QWidget:
            button = controls.button(text, kind="menu")
            menu = QMenu(button)
            for title, verb in verbs.items():
                controls.add_action(menu, title, partial(self.call_action.emit, verb, run))
            button.setMenu(menu)
            return button

        again = controls.button("Run again", partial(self.call_action.emit, "run-again", run))
        edit = menu_button(
            "Edit and branch", {"The arguments": "edit-arguments", "The result": "edit-result"}
        )
        for button in (again, edit):
            button.setEnabled(
                run.state == "done" and not chat.is_running and run.message != chat.conversation.head
            )
        rules = menu_button("Rule", {"Add a breakpoint on this tool…": "break", "Stub this tool…": "stub"})
        return Flow(again, edit, rules, spacing=6)

    def _versions(self, *versions: tuple[str, Payload], above: QWidget | None = None) -> QWidget:
        widget = QWidget()
        items: list[QWidget] = [above] if above else []
        for caption, payload in versions:
            items += [controls.label(caption, "title", small=True)] * (len(versions) > 1)
            items.append(Viewer(payload, ViewerState(), self._tasks))
        widget.setLayout(controls.column(*items, None, spacing=4))
        return widget

    def _arguments(self, chat: Chat, run: Run) -> QWidget:
        message = chat.conversation.message(run.message)
        block, reply = message.content[run.position], message.reply
        fragment = reply.fragments.get(run.position) if reply else None
        written = ArgumentsPayload(
            block.get("input"), fragment, as_received(block, reply.provider if reply else "")
        )
        verdict = Verdict(self._tasks)
        verdict.setFont(theme.small_font())
        definition = chat.conversation.definition_seen(run)
        checked = jsontext.pretty(run.arguments) if fragment is None or run.has_edited_arguments else fragment
        verdict.check(checked, definition and definition["input_schema"])
        as_run = [("As run", ArgumentsPayload(run.arguments, None, run.arguments))] * run.has_edited_arguments
        return self._versions(*as_run, ("As the model wrote them", written), above=verdict)

    def _result(self, chat: Chat, run: Run) -> QWidget:
        if run.outcome is None:
            return parts.remark("There is no result yet.")
        reply = chat.conversation.message(run.message).reply
        sent = ("As sent", ContentPayload(run.sent, as_sent(run.result, reply.provider if reply else "")))
        returned = [(f"As {run.stand_in.lower() or 'returned'}", ContentPayload(run.returned, run.returned))]
        return self._versions(sent, *returned * (run.altered is not None))

    def _schema(self, chat: Chat, run: Run) -> QWidget:
        definition = chat.conversation.definition_seen(run)
        return (
            self._versions(("", Payload(definition)))
            if definition
            else parts.remark("The model was not given a tool of this name.")
        )

    def _log(self, chat: Chat, run: Run) -> QWidget:
        return (
            self._versions(("", LogPayload(run.log))) if run.log else parts.remark("The tool logged nothing.")
        )

    def of_request(self, chat: Chat, attempt: Attempt, step: Step) -> QWidget:
        usage, failure = attempt.usage, attempt.failure
        reply = chat.conversation.message(attempt.reply).reply if attempt.reply else None
        status = "Running" if attempt.ended is None else wording.outcome_label("error" if failure else "ok")
        first, ended = attempt.first_event, attempt.ended
        cached = f"{usage.cache_read:,} read, {usage.cache_write:,} written"
        facts = parts.facts(
            [
                ("Model", attempt.model),
                ("Failure", f"{failure.text} {failure.detail}" if failure else ""),
                ("Stop reason", reply.stop_reason if reply else ""),
                ("First token", wording.duration(first - attempt.started) if first else ""),
                ("Streaming", wording.duration(ended - first) if first and ended else ""),
                ("Tokens", f"{usage.total_input:,} in, {usage.output:,} out" * bool(usage.total_input)),
                ("Cache", cached * bool(usage.total_input)),
                ("Cost", wording.money(attempt.cost) * bool(usage.total_input)),
            ]
        )
        buttons = [controls.button("Sample…", partial(self.sample_requested.emit, attempt))]
        if attempt.reply:
            buttons.append(controls.button("Retry with…", partial(self.retry_requested.emit, attempt.reply)))
        for button in buttons:
            button.setEnabled(not chat.is_running)
        tone = "warning" if ended is None else "error" if failure else "good"
        heading = controls.row(controls.label(title_of(step), "title"), controls.label(status, tone), None)
        actions = Flow(*buttons, self._copy_button(chat, attempt), spacing=6)
        return parts.page(heading, facts, actions, None)

    def _copy_button(self, chat: Chat, attempt: Attempt) -> QWidget:
        async def copy(format_name: str) -> None:
            controls.copy(await script_text(chat, format_name, attempt.id))

        def start(format_name: str) -> None:
            self._tasks.start(copy(format_name))

        button = controls.button("Copy as", kind="menu")
        menu = QMenu(button)
        for name in SCRIPTS:
            controls.add_action(menu, FORMATS[name].title, partial(start, name))
        button.setMenu(menu)
        return button


def _returned(run: Run) -> str:
    if run.outcome is None:
        return ""
    return (
        wording.size(byte_count(run.returned))
        if run.started or run.stand_in or run.source == "Imported"
        else "Nothing: it was not run"
    )


def _received(run: Run) -> str:
    how = "unchanged" if run.altered is None else "edited" if run.edit else "changed"
    return " ".join(
        [
            f"{wording.size(byte_count(run.sent))}, {how} · about {estimate_content(run.sent):,} tokens.",
            *run.changes,
        ]
    )
