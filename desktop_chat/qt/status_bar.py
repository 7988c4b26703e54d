"""What the open conversation is doing, how full its context is, and what has been spent."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QStatusBar

from desktop_chat.config.profiles import Profile
from desktop_chat.conversation import wording
from desktop_chat.conversation.standing import pause_label
from desktop_chat.qt import controls, theme
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.permission import reached_limit, spending
from desktop_chat.workspace.workspace import Workspace


class StatusBar(QStatusBar):
    spending_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.activity = controls.ElidedLabel("muted")
        self.activity.setFont(theme.small_font())
        self.context = controls.ElidedLabel("muted")
        self.context.setFont(theme.small_font())
        self.context.setMargin(1)
        self.context.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(10, 1, 10, 1)
        self.addWidget(self.activity, 1)
        self.addPermanentWidget(self.context)
        self.spent = controls.flat_button("", self.spending_requested.emit)
        self.spent.setToolTip("Estimated spend, and its limits")
        self.addPermanentWidget(self.spent)

    def show_spending(self, workspace: Workspace) -> None:
        spent = spending(workspace.store)
        mark = "❚❚ Limit reached · " * bool(reached_limit(workspace.store, workspace.accounts.settings))
        self.spent.setText(f"{mark}Today {wording.money(spent.today)} · Month {wording.money(spent.month)}")
        self.spent.setVisible(spent.month > 0)

    def show_chat(self, chat: Chat, profile: Profile | None) -> None:
        summary = chat.conversation.summary
        cost = wording.total_cost(summary.cost, summary.unpriced) if summary.cost or summary.unpriced else ""
        self.activity.setText(wording.one_line(_activity(chat), 200))
        controls.restyle(self.activity, "tone", "warning" if chat.is_paused else "muted")
        self.context.setText(
            " · ".join(
                filter(None, [_context(chat), cost, wording.one_line(profile.name, 40) if profile else ""])
            )
        )


def _activity(chat: Chat) -> str:
    if paused := chat.conversation.paused_runs():
        return f"{pause_label(paused[0])} · F5 run · F10 step · Esc stop"
    if not chat.is_running:
        return "Enter sends · Shift+Enter starts a new line" if chat.options.profile else ""
    if starting := [
        slot.entry.name for slot in chat.toolbox.slots.values() if slot.is_starting and not slot.is_overdue
    ]:
        return f"Starting {', '.join(starting)} · Esc stops"
    running = [run.tool for run in chat.journal.open_runs() if run.state == "running"]
    doing = f"Running {', '.join(running)}" if running else f"{chat.model.name} is working"
    return f"{'Waiting to retry' if chat.journal.retry else doing} · Esc stops"


def _context(chat: Chat) -> str:
    usage = next((message.reply.usage for message in chat.conversation.backwards() if message.reply), None)
    if usage is None or not usage.total_input:
        return ""
    used, window = wording.tokens(usage.total_input + usage.output), chat.model.context_window
    return f"Context {used}" + (f" of {wording.tokens(window)}" if window else "")
