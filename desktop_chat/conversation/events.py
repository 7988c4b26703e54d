"""What a running conversation tells its listeners."""

from dataclasses import dataclass

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.stream import LiveReply


@dataclass(frozen=True)
class MessageAdded:
    message: Message


@dataclass(frozen=True)
class ReplyGrew:
    reply: LiveReply


@dataclass(frozen=True)
class AttemptChanged:
    attempt: Attempt


@dataclass(frozen=True)
class RunChanged:
    run: Run


@dataclass(frozen=True)
class RetryScheduled:
    attempt: Attempt
    at: float
    number: int
    limit: int


@dataclass(frozen=True)
class BranchChanged:
    """Other messages are on screen now."""


@dataclass(frozen=True)
class StateChanged:
    """A turn began or ended, or the title or options changed."""


Event = MessageAdded | ReplyGrew | AttemptChanged | RunChanged | RetryScheduled | BranchChanged | StateChanged
