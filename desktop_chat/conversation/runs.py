"""The record of one run of a tool call."""

from typing import Any, Literal

from msgspec import Struct

from desktop_chat.conversation.blocks import Block, result_block, text_of
from desktop_chat.conversation.jsontext import to_wire

State = Literal["waiting", "running", "held", "done"]
Stage = Literal["before", "after"]
Asks = Literal["", "approval", "result"]
Outcome = Literal["ok", "error", "denied", "timed out", "stopped", "interrupted"]
FAULTS = ("error", "timed out", "interrupted")


class Pause(Struct, omit_defaults=True):
    stage: Stage
    reason: str
    started: float
    ended: float | None = None
    asks: Asks = ""
    """What the tool itself needs from the user, as opposed to a breakpoint."""
    fingerprint: str = ""
    """Of the tool that the user saw. Their decision does not carry over to another of the same name."""


class Edit(Struct, frozen=True):
    """A result as the user rewrote it. The tool's own stays in `Run.returned`."""

    content: list[Block]
    original_outcome: Outcome


class Run(Struct, omit_defaults=True, kw_only=True):
    id: int
    message: int
    position: int
    """With `message`: the tool_use block, which keeps the arguments as the model wrote them."""
    call_id: str
    tool: str
    created: float = 0.0
    source: str = ""
    state: State = "waiting"
    outcome: Outcome | None = None
    arguments: Any = None
    """As run."""
    has_edited_arguments: bool = False
    reports_edit: bool = True
    """Whether the result tells the model what was really run."""
    returned: list[Block] = []
    stand_in: Literal["", "Supplied", "Stubbed"] = ""
    """Set when `returned` did not come from the tool."""
    edit: Edit | None = None
    altered: list[Block] | None = None
    """What the model gets, where that is not what the tool returned."""
    changes: list[str] = []
    """How the result was fitted to the API's limits, in words."""
    log: str = ""
    progress: str = ""
    started: float | None = None
    ended: float | None = None
    pauses: list[Pause] = []
    is_stepping: bool = False
    copy_of: int | None = None
    """The run on another branch whose result this one reuses."""
    left_head: int | None = None
    """While a past call is being edited: the head to go back to if the edit is cancelled."""

    @property
    def pause(self) -> Pause | None:
        """The one in progress."""
        return self.pauses[-1] if self.state == "held" else None

    @property
    def content(self) -> list[Block]:
        """The result, before it is fitted for the model."""
        return self.edit.content if self.edit else self.returned

    @property
    def sent(self) -> list[Block]:
        return self.returned if self.altered is None else self.altered

    @property
    def failed(self) -> bool:
        return self.outcome not in (None, "ok")

    @property
    def is_fault(self) -> bool:
        """Failed, and not by the user's choice."""
        return self.outcome in FAULTS

    @property
    def seconds(self) -> float | None:
        return None if self.started is None or self.ended is None else self.ended - self.started

    @property
    def result(self) -> Block:
        return result_block(self.call_id, self.sent, is_error=self.failed)


def byte_count(content: list[Block]) -> int:
    text = text_of(content)
    return len(text if text.isascii() else text.encode(errors="replace")) + sum(
        len(to_wire(block)) for block in content if block.get("type") != "text"
    )
