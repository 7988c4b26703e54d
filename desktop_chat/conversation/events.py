"""What a running conversation tells its listeners."""

from msgspec import Struct

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.stream import LiveReply


class MessageAdded(Struct, frozen=True):
    message: Message


class ReplyGrew(Struct, frozen=True):
    reply: LiveReply


class AttemptChanged(Struct, frozen=True):
    attempt: Attempt


class RunChanged(Struct, frozen=True):
    run: Run


class RetryScheduled(Struct, frozen=True):
    attempt: Attempt
    at: float
    number: int
    limit: int


class BranchChanged(Struct, frozen=True):
    """Other messages are on screen now."""


class StateChanged(Struct, frozen=True):
    """A turn began or ended, or the title or options changed."""


Event = MessageAdded | ReplyGrew | AttemptChanged | RunChanged | RetryScheduled | BranchChanged | StateChanged
