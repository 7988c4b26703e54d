"""A message is one immutable node of a conversation's tree."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from desktop_chat.conversation.blocks import Block, Call, calls_in, results_for, text_of

ROOT = 0
"""The parent of a conversation's first message."""

STOPPED = "stopped"
"""Our own stop reason, for a reply that the user stopped."""

COMPLETE_REASONS = ("end_turn", "stop_sequence", "tool_use", "pause_turn")
DISCARDED_REASONS = (
    "refusal",
    "schema_enforcement_failed",
    "guardrail_intervened",
    "content_filtered",
    "malformed_model_output",
    "malformed_tool_use",
)

BEDROCK = "bedrock"
"""The one provider that speaks Converse. All others speak the Messages API."""


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    input: int = 0
    """Tokens neither read from the cache nor written to it."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    web_searches: int = 0

    @property
    def total_input(self) -> int:
        return self.input + self.cache_read + self.cache_write


class Reply(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """How an assistant message came about."""

    attempt: int = 0
    provider: str = ""
    model: str = ""
    stop_reason: str | None = None
    stop_details: dict[str, Any] | None = None
    usage: Usage = Usage()
    cost: float | None = None
    seconds: float = 0.0
    thinking_seconds: dict[int, float] = {}
    fragments: dict[int, str] = {}
    """By block position: arguments that were cut off or are not a JSON object, as the model wrote them."""
    short: bool = False
    """Whether the turn asked for a short answer."""
    account: str = ""
    setup: str = ""
    prefix: str = ""
    """A hash of all that was sent before this reply. Its thinking is valid only after the same."""
    thinking_left_out: list[int] = []
    """Earlier messages whose thinking this reply's request was the first to leave out."""
    left_behind: list[str] = []
    """In short phrases: what else this reply's request was the first to leave out."""

    @property
    def is_discarded(self) -> bool:
        """Shown, but never sent back."""
        return self.stop_reason in DISCARDED_REASONS

    @property
    def is_complete(self) -> bool:
        return self.stop_reason in COMPLETE_REASONS


class Trim(Struct, frozen=True, omit_defaults=True):
    """What requests leave out from this message on, to fit the context window. Ids grow along a branch."""

    results_before: int = 0
    messages_before: int = 0


class Label(Struct, frozen=True, omit_defaults=True):
    """What is shown of an attached file. None of it is sent."""

    name: str
    facts: str
    size: int
    """In bytes, before any base64."""
    thumbnail: str = ""
    """A JPEG in base64."""
    pages: int = 0


class Message(Struct, frozen=True, omit_defaults=True, kw_only=True):
    id: int
    parent: int
    role: Literal["user", "assistant"]
    content: list[Block]
    created: float = 0.0
    reply: Reply | None = None
    typed: str | None = None
    """What the user wrote, where a short-answer wrapper was sent in its place."""
    labels: list[Label] = []
    """One for each attachment. Those are the first blocks."""
    runs: list[int] = []
    """For tool results: the run behind each block."""
    trim: Trim | None = None
    is_imported: bool = False
    source: tuple[Any] | None = None
    """The message as its log has it, where that differs. Wrapped, as it may be any JSON, even null."""

    @property
    def is_results(self) -> bool:
        return self.role == "user" and any(block.get("type") == "tool_result" for block in self.content)

    @property
    def is_prompt(self) -> bool:
        return self.role == "user" and not self.is_results

    @property
    def is_answer(self) -> bool:
        """Whether this is a turn's last word, and not a remark on the way to it."""
        return self.reply is not None and not (self.calls or self.continues_turn or self.reply.is_discarded)

    @property
    def text(self) -> str:
        return text_of(self.content) if self.typed is None else self.typed

    @property
    def calls(self) -> list[Call]:
        """The calls that need a result."""
        return [] if self.reply and self.reply.is_discarded else calls_in(self.content)

    @property
    def continues_turn(self) -> bool:
        """Whether this is a whole reply after which the model is asked again."""
        reply = self.reply
        return bool(reply and reply.is_complete and (self.calls or reply.stop_reason == "pause_turn"))


def answers_in(later: Iterable[Message]) -> list[Message]:
    """Of the messages after a reply, those with its results. Another program may give each its own."""
    answers: list[Message] = []
    for message in later:
        if message.role != "user" or (answers and not message.is_imported):
            break
        answers.append(message)
    return answers


def paired_results(reply: Message, later: Iterable[Message]) -> dict[int, tuple[Message, int]]:
    """By each answered call's position: the message that holds its result, and where."""
    calls = reply.calls if reply.role == "assistant" else []
    answers = answers_in(later) if calls else []
    places = [(answer, position) for answer in answers for position in range(len(answer.content))]
    found = results_for([call.id for call in calls], [answer.content[at] for answer, at in places])
    return {call.position: places[at] for call, at in zip(calls, found, strict=True) if at is not None}
