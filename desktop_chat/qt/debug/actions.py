"""The debugger's actions, the same from a panel, the inspector, a menu or a key."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.blocks import text_of
from desktop_chat.conversation.breakpoints import EVERY_CALL, Breakpoint, Stub
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.runs import Run
from desktop_chat.qt import controls
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.transcript.view import Transcript
from desktop_chat.workspace import debugger
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError


class DebugActions(QObject):
    """Its dialogs are imported when they are first opened, to keep launch short."""

    def __init__(self, transcript: Transcript, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._transcript, self._tasks, self._dialog_parent = transcript, tasks, parent

    @property
    def _chat(self) -> Chat:
        assert self._transcript.model
        return self._transcript.model.chat

    def act(self, verb: str, run: Run) -> None:
        chat = self._chat
        match verb:
            case "proceed" | "step":
                draft = self._transcript.host.panels.draft(run, chat.conversation)
                debugger.decide(chat, run.id, draft.decision(run, step=verb == "step"))
            case "run-again":
                debugger.run_again(chat, run)
            case "edit-arguments" | "edit-result":
                debugger.edit_and_branch(chat, run, "before" if verb == "edit-arguments" else "after")
            case "cancel-edit":
                debugger.cancel_edit(chat, run)
                self._transcript.show_call(run.message, run.position)
                return
            case "stub":
                self.add_stub(
                    Stub(run.tool, "error" if run.failed else "ok", well_formed(text_of(run.content, "\n")))
                )
                return
            case "break":
                self.add_breakpoint(run.tool)
                return
        if not chat.is_paused or verb.startswith("edit"):
            self._transcript.scroll_to_end()

    def proceed(self, verb: str) -> None:
        """For the paused call that has the focus, or else the first."""
        paused, focused = self._chat.conversation.paused_runs(), self._transcript.focused_run()
        if paused:
            self.act(verb, next((run for run in paused if focused and run.id == focused.id), paused[0]))

    def toggle_every_call(self) -> None:
        is_on = EVERY_CALL not in self._chat.options.breakpoints
        self._tasks.start(debugger.set_breakpoint(self._chat, EVERY_CALL, is_on=is_on))

    def remove_rule(self, rule: Breakpoint | Stub) -> None:
        if isinstance(rule, Stub):
            self._tasks.start(debugger.set_stub(self._chat, rule.tool, None))
        else:
            self._tasks.start(debugger.set_breakpoint(self._chat, rule, is_on=False))

    def add_breakpoint(self, tool: str = "") -> None:
        from desktop_chat.qt.debug.rule_dialogs import BreakpointDialog

        controls.open_dialog(BreakpointDialog(self._chat, tool, self._tasks, self._dialog_parent))

    def add_stub(self, start: Stub | None = None) -> None:
        from desktop_chat.qt.debug.rule_dialogs import StubDialog

        controls.open_dialog(StubDialog(self._chat, start or Stub(""), self._tasks, self._dialog_parent))

    def sample(self, attempt: Attempt | None = None) -> None:
        """With no attempt, the first request of the last turn: the one that chose its first tool."""
        from desktop_chat.qt.debug.sampling_dialog import SamplingDialog

        conversation = self._chat.conversation
        own = [
            a for m in conversation.last_turn()[:1] for a in conversation.attempts(m.id) if not a.is_sample
        ]
        if attempt is None and not own:
            raise ChatError("There is no request to sample yet.")
        controls.open_dialog(SamplingDialog(self._chat, attempt or own[-1], self._tasks, self._dialog_parent))

    def compare(self, leaf: int | None = None) -> None:
        from desktop_chat.qt.debug.compare_dialog import CompareDialog

        if len({*self._chat.conversation.leaves(), self._chat.conversation.head}) < 2:
            raise ChatError(
                "There is only one branch. Edit a message, retry a reply or run a call again to make another."
            )
        controls.open_dialog(CompareDialog(self._chat, leaf, self._dialog_parent))
