"""Requests and calls in brief, small enough to list by the thousand."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.runs import FAULTS, Run
from desktop_chat.conversation.tokens import estimate_content
from desktop_chat.conversation.tree import Conversation

Key = tuple[str, int]


class Step(Struct, array_like=True, gc=False):
    kind: Literal["request", "call"]
    id: int
    message: int
    """A request's last message, or the reply that holds a call."""
    name: str
    """The model or the tool."""
    status: str
    queued: float
    started: float | None
    """When a request's first event came, or a tool began."""
    ended: float | None
    position: int = 0
    reply: int | None = None
    usage: Usage | None = None
    cost: float | None = None
    tokens: int = 0
    """An estimate, for a call's result."""
    pauses: list[tuple[float, float | None]] = []
    is_sample: bool = False
    starts_turn: bool = False
    is_reused: bool = False

    @property
    def key(self) -> Key:
        return self.kind, self.id

    @property
    def has_failed(self) -> bool:
        return self.status in FAULTS


def step_of(record: Run | Attempt) -> Step:
    if isinstance(record, Attempt):
        return Step(
            kind="request",
            id=record.id,
            message=record.parent,
            name=record.model,
            status="running" if record.ended is None else _outcome(record),
            queued=record.started,
            started=record.first_event,
            ended=record.ended,
            reply=record.reply,
            usage=record.usage,
            cost=record.cost,
            starts_turn=record.starts_turn,
            is_sample=record.is_sample,
        )
    return Step(
        kind="call",
        id=record.id,
        message=record.message,
        name=record.tool,
        status="paused" if record.pause else record.outcome or record.state,
        queued=record.created,
        started=record.started,
        ended=record.ended,
        position=record.position,
        tokens=estimate_content(record.sent),
        pauses=[(pause.started, pause.ended) for pause in record.pauses],
        is_reused=record.copy_of is not None,
    )


def _outcome(attempt: Attempt) -> str:
    return "ok" if attempt.failure is None else "held back" if attempt.failure.is_pause else "error"


def steps_along(conversation: Conversation, path: list[int], steps: Iterable[Step]) -> list[Step]:
    """Those of one branch, in order."""
    following = dict(zip(path, [*path[1:], None], strict=True)) if path else {}
    found = [
        step for step in steps if step.message in following and step.reply in (None, following[step.message])
    ]
    repeats = Counter((step.message, step.position) for step in found if step.kind == "call")
    # Only a reply whose calls were run again needs its results read, to tell which runs are this branch's.
    chosen: dict[int, set[int]] = {}
    for reply_id in {message for (message, _), count in repeats.items() if count > 1}:
        results = following[reply_id]
        runs = conversation.current_runs(reply_id, conversation.message(results) if results else None)
        chosen[reply_id] = {run.id for run in runs}
    found = [s for s in found if s.kind == "request" or s.message not in chosen or s.id in chosen[s.message]]
    return sorted(found, key=lambda step: (step.message, step.kind == "request", step.position, step.id))


def turns_of(steps: list[Step]) -> list[list[Step]]:
    turns: list[list[Step]] = []
    for step in steps:
        if not turns or (step.starts_turn and step.message != turns[-1][0].message):
            turns.append([])
        turns[-1].append(step)
    return turns
