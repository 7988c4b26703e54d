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
lazy from desktop_chat.qt.debug.compare_dialog import CompareDialog
lazy from desktop_chat.qt.debug.rule_dialogs import BreakpointDialog, StubDialog
lazy from desktop_chat.qt.debug.sampling_dialog import SamplingDialog
lazy from desktop_chat.workspace.replay import ToolReplay


class DebugActions(QObject):
    def __init__(self, transcript: Transcript, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._transcript, self._tasks, self._dialog_parent = transcript, tasks, parent
        self._shown_pause: object = None

    @property
    def _chat(self) -> Chat:
        assert self._transcript.model
        return self._transcript.model.chat

    def act(self, verb: str, run: Run) -> None:
        chat = self._chat
        match verb:
            case "proceed" | "step" | "allow-here" | "allow-always":
                draft = self._transcript.host.panels.draft(run, chat.conversation)
                decision = draft.decision(run, step=verb == "step")
                if verb.startswith("allow"):
                    debugger.approve(chat, run, decision, always=verb == "allow-always")
                else:
                    debugger.decide(chat, run.id, decision)
            case "run-again":
                debugger.run_again(chat, run)
            case "edit-arguments" | "edit-result":
                debugger.edit_and_branch(chat, run, "before" if verb == "edit-arguments" else "after")
            case "cancel-edit":
                chat.stop()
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
        self._transcript.scroll_to_end()
        self._shown_pause = None
        self.show_pause()

    def show_pause(self) -> None:
        """Brings the first paused call into view whenever the paused calls change."""
        paused = self._chat.conversation.paused_runs()
        run, pause = next(iter(paused), None), [(self._chat.id, run.id, len(run.pauses)) for run in paused]
        is_new, self._shown_pause = pause != self._shown_pause, pause
        if run and is_new:
            self._transcript.show_call(run.message, run.position)
            if run.left_head:
                self._transcript.focus_editor(run)
        elif is_new and self._chat.is_running:
            self._transcript.scroll_to_end()

    def proceed(self, verb: str) -> None:
        """For the paused call that has the focus, or else the first in view. Never for one out of sight."""
        if run := self._transcript.paused_run_in_view():
            self.act(verb, run)
        else:
            self._shown_pause = None
            self.show_pause()

    def toggle_every_call(self) -> None:
        is_on = EVERY_CALL not in self._chat.options.breakpoints
        self._tasks.start(debugger.set_breakpoint(self._chat, EVERY_CALL, is_on=is_on))

    def remove_rule(self, rule: Breakpoint | Stub) -> None:
        if isinstance(rule, Stub):
            self._tasks.start(debugger.set_stub(self._chat, rule.tool, None))
        else:
            self._tasks.start(debugger.set_breakpoint(self._chat, rule, is_on=False))

    def add_breakpoint(self, tool: str = "") -> None:
        controls.open_dialog(BreakpointDialog(self._chat, tool, self._tasks, self._dialog_parent))

    def add_stub(self, start: Stub | None = None) -> None:
        controls.open_dialog(StubDialog(self._chat, start or Stub(""), self._tasks, self._dialog_parent))

    def sample(self, attempt: Attempt | None = None) -> None:
        """With no attempt, the first request of the last turn: the one that chose its first tool."""
        conversation = self._chat.conversation
        own = [
            a for m in conversation.last_turn()[:1] for a in conversation.attempts(m.id) if not a.is_sample
        ]
        if attempt is None and not own:
            raise ChatError("There is no request to sample yet.")
        controls.open_dialog(SamplingDialog(self._chat, attempt or own[-1], self._tasks, self._dialog_parent))

    def replay(self) -> None:
        self._tasks.start(self._replay(self._chat))

    async def _replay(self, chat: Chat) -> None:
        """Approvals are asked in the panels, as in a turn."""
        replay = ToolReplay(chat)
        await replay.load()
        await replay.start(goes_back=False)
        if replay.is_complete and chat is self._chat:
            self.compare(replay.head)

    def compare(self, leaf: int | None = None) -> None:
        if len({*self._chat.conversation.leaves(), self._chat.conversation.head}) < 2:
            raise ChatError(
                "There is only one branch. Edit a message, retry a reply or run a call again to make another."
            )
        controls.open_dialog(CompareDialog(self._chat, leaf, self._tasks, self._dialog_parent))
