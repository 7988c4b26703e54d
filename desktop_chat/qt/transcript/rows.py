"""The rows of a transcript, as plain data. A key names a row for as long as the conversation is open."""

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
from desktop_chat.qt.viewer.viewer import ViewerState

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


class Panels:
    """Which panels are open, and what they show."""

    def __init__(self) -> None:
        self._all_open = False
        self._toggled: dict[str, bool] = {}
        self._viewers: dict[str, ViewerState] = {}
        self._drafts: dict[tuple[int, int], PauseDraft] = {}
        self.side_offsets: dict[str, int] = {}
        """How far each wide table is scrolled."""

    def is_open(self, key: str) -> bool:
        return self._toggled.get(key, self._all_open)

    def set_open(self, key: str, is_open: bool) -> None:
        self._toggled[key] = is_open

    def set_all_open(self, is_open: bool) -> None:
        self._all_open = is_open
        self._toggled.clear()

    def draft(self, run: Run, conversation: Conversation) -> PauseDraft:
        key = (run.id, len(run.pauses))
        if key not in self._drafts:
            reply = conversation.message(run.message).reply
            self._drafts[key] = PauseDraft.of(run, reply.fragments.get(run.position) if reply else None)
        return self._drafts[key]

    def viewer(self, key: str) -> ViewerState:
        return self._viewers.setdefault(key, ViewerState())
