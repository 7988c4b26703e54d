"""The rows of a transcript, as plain data. A key names a row for good, also across restarts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.notices import Notice
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.tree import Conversation
from desktop_chat.qt.debug.drafts import PauseDraft
from desktop_chat.qt.markdown.chunks import Chunk
from desktop_chat.qt.viewer.state import ViewerState

Style = Literal["reply", "prompt", "aside"]
"""An aside is thinking, or text that is not sent back to the model."""


@dataclass(slots=True)
class Row:
    key: str
    gap: int
    """Space above it."""


@dataclass(slots=True)
class TextRow(Row):
    chunk: Chunk
    style: Style


@dataclass(slots=True)
class CodeHeadRow(Row):
    language: str
    code: Callable[[], str] = field(compare=False)


@dataclass(slots=True)
class FoldRow(Row):
    """Shows or hides the rows after it."""

    title: str
    is_open: bool


@dataclass(slots=True)
class CallRow(Row):
    """A tool_use with its result, or any other block that has no better form."""

    block: Block
    fragment: str | None
    status: str
    """Shown while there is no run or result."""
    run: Run | None = None
    server_result: Block | None = None
    is_cleared: bool = False
    provider: str = ""
    result_provider: str = ""
    """Where the result went. The user may have changed provider since the call."""
    can_branch: bool = False
    raw_block: Any = None
    raw_result: Any = None
    """As an imported log has them."""
    draft: PauseDraft | None = field(default=None, compare=False)
    schema: dict[str, Any] | None = field(default=None, compare=False)

    @property
    def is_call(self) -> bool:
        return str(self.block.get("type")).endswith("tool_use")


@dataclass(slots=True)
class AttachmentsRow(Row):
    message: Message


@dataclass(slots=True)
class NoticeRow(Row):
    notice: Notice
    retry_at: float | None = None
    retry_label: str = ""


@dataclass(slots=True)
class NoteRow(Row):
    text: str


@dataclass(slots=True)
class FooterRow(Row):
    message: Message
    facts: str
    copied: str
    siblings: tuple[int, ...]
    is_locked: bool


@dataclass
class Panels:
    """Which panels are open, and what they show."""

    all_open: bool = False
    toggled: dict[str, bool] = field(default_factory=dict)
    drafts: dict[str, PauseDraft] = field(default_factory=dict)
    side_offsets: dict[str, int] = field(default_factory=dict)
    """How far each wide table and code block is scrolled."""
    _viewers: dict[str, ViewerState] = field(default_factory=dict)

    def is_open(self, key: str) -> bool:
        return self.toggled.get(key, self.all_open)

    def set_open(self, key: str, is_open: bool) -> None:
        self.toggled[key] = is_open
        if is_open == self.all_open:
            del self.toggled[key]

    def set_all_open(self, is_open: bool) -> None:
        self.all_open = is_open
        self.toggled.clear()

    @staticmethod
    def draft_key(run: Run) -> str:
        return f"{run.id}/{len(run.pauses)}"

    def draft(self, run: Run, conversation: Conversation) -> PauseDraft:
        key = self.draft_key(run)
        if key not in self.drafts:
            reply = conversation.message(run.message).reply
            self.drafts[key] = PauseDraft.of(run, reply.fragments.get(run.position) if reply else None)
        return self.drafts[key]

    def viewer(self, key: str) -> ViewerState:
        return self._viewers.setdefault(key, ViewerState())
