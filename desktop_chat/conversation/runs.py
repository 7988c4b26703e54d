"""The record of one run of a tool call."""

from typing import Any, Literal

from msgspec import Struct

from desktop_chat.conversation.blocks import Block, result_block

State = Literal["waiting", "running", "held", "done"]
Outcome = Literal["ok", "error", "denied", "timed out", "stopped", "interrupted"]


class Run(Struct, omit_defaults=True, kw_only=True):
    id: int
    message: int
    position: int
    """With `message`: the tool_use block, which keeps the arguments as the model wrote them."""
    call_id: str
    tool: str
    source: str = ""
    state: State = "waiting"
    outcome: Outcome | None = None
    arguments: Any = None
    """As run."""
    returned: list[Block] = []
    altered: list[Block] | None = None
    """What the model gets, where that is not what the tool returned."""
    changes: list[str] = []
    """Who changed what, in words."""
    log: str = ""
    started: float | None = None
    ended: float | None = None

    @property
    def sent(self) -> list[Block]:
        return self.returned if self.altered is None else self.altered

    @property
    def failed(self) -> bool:
        return self.outcome not in (None, "ok")

    @property
    def seconds(self) -> float | None:
        return None if self.started is None or self.ended is None else self.ended - self.started

    @property
    def result(self) -> Block:
        return result_block(self.call_id, self.sent, is_error=self.failed)
