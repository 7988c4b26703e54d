"""A conversation: an append-only tree of messages, with the records that hang on them."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, Literal, Protocol

from msgspec import Struct

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.messages import ROOT, Message, Trim, paired_results
from desktop_chat.conversation.options import Options, Setup
from desktop_chat.conversation.origins import Origin
from desktop_chat.conversation.runs import Run

Status = Literal["idle", "running", "paused", "failed"]


class Summary(Struct):
    """What a list of conversations shows."""

    id: str
    title: str = ""
    updated: float = 0.0
    status: Status = "idle"
    calls: int = 0
    failed_calls: int = 0
    problems: int | None = None
    """For an import: how many of its errors are not repaired yet."""
    cost: float = 0.0
    unpriced: int = 0
    """Requests that `cost` leaves out, as their price is unknown."""
    is_pinned: bool = False


class Records(Protocol):
    """Reads stored records on demand, so that opening a conversation costs only what is looked at."""

    def message(self, message_id: int) -> Message: ...
    def runs(self, reply_id: int) -> list[Run]: ...
    def attempts(self, parent_id: int) -> list[Attempt]: ...
    def setup(self, digest: str) -> Setup: ...


class Conversation:
    def __init__(self, summary: Summary, options: Options, records: Records) -> None:
        self.summary = summary
        self.options = options
        self.draft = ""
        self.origin: Origin | None = None
        self.branch: list[int] = []
        """The messages on screen, first to last."""
        self.last_run = 0
        self.last_attempt = 0
        self._records = records
        self._parents = [ROOT]
        self._with_trim: set[int] = set()
        self._children: dict[int, list[int]] = {}
        self._messages: dict[int, Message] = {}
        self._runs: dict[int, list[Run]] = {}
        self._attempts: dict[int, list[Attempt]] = {}
        self._setups: dict[str, Setup] = {}

    @property
    def id(self) -> str:
        return self.summary.id

    @property
    def head(self) -> int:
        return self.branch[-1] if self.branch else ROOT

    @property
    def last(self) -> Message | None:
        return self.message(self.head) if self.branch else None

    @property
    def next_id(self) -> int:
        return len(self._parents)

    @property
    def trim(self) -> Trim:
        """What requests on this branch leave out."""
        latest = max(self._with_trim.intersection(self.branch), default=None) if self._with_trim else None
        return (self.message(latest).trim if latest else None) or Trim()

    def link(self, nodes: list[tuple[int, bool]]) -> None:
        """Adds messages to the tree unread: each is its parent, and whether it has a trim."""
        for message_id, (parent, has_trim) in enumerate(nodes, self.next_id):
            self._children.setdefault(parent, []).append(message_id)
            self._parents.append(parent)
            if has_trim:
                self._with_trim.add(message_id)

    def append(self, message: Message) -> None:
        """Adds a message and makes it the head."""
        if message.parent != self.head:
            self.move_head(message.parent)
        self.link([(message.parent, message.trim is not None)])
        self._messages[message.id] = message
        self._runs[message.id] = []
        self._attempts[message.id] = []
        self.branch.append(message.id)

    def move_head(self, message_id: int) -> None:
        self.branch = self.path_to(message_id)

    def path_to(self, message_id: int) -> list[int]:
        path = []
        while message_id != ROOT:
            path.append(message_id)
            message_id = self._parents[message_id]
        return path[::-1]

    def siblings(self, message_id: int) -> list[int]:
        return self._children[self._parents[message_id]]

    def leaves(self) -> list[int]:
        """The last message of each branch, oldest first."""
        return [id_ for id_ in range(1, self.next_id) if id_ not in self._children]

    def newest_leaf(self, message_id: int) -> int:
        while children := self._children.get(message_id):
            message_id = children[-1]
        return message_id

    def message(self, message_id: int) -> Message:
        if message_id not in self._messages:
            self._messages[message_id] = self._records.message(message_id)
        return self._messages[message_id]

    def unread(self, message_ids: list[int]) -> list[int]:
        return [message_id for message_id in message_ids if message_id not in self._messages]

    def remember(self, messages: list[Message]) -> None:
        self._messages.update((message.id, message) for message in messages)

    def has_read_runs(self, reply_id: int) -> bool:
        return reply_id in self._runs

    def remember_runs(self, reply_id: int, runs: list[Run]) -> None:
        """Those in memory may be newer."""
        self._runs.setdefault(reply_id, runs)

    def backwards(self) -> Iterator[Message]:
        return map(self.message, reversed(self.branch))

    def results_of(self, reply: Message) -> dict[int, tuple[Message, int]]:
        """For a reply on the branch, by call position: the message with its result, and where."""
        after = range(bisect_left(self.branch, reply.id) + 1, len(self.branch))
        return paired_results(reply, (self.message(self.branch[index]) for index in after))

    def calls_answered_in(self, message: Message) -> dict[int, tuple[int, int]]:
        """For a message on the branch, by result position: the reply with its call, and where."""
        reply = message
        while message.is_results and reply.role == "user" and reply.parent != ROOT:
            reply = self.message(reply.parent)
        pairs = self.results_of(reply).items()
        return {at: (reply.id, call) for call, (answer, at) in pairs if answer.id == message.id}

    def last_turn(self) -> list[Message]:
        """The last prompt and all that follows it."""
        turn = []
        for message in self.backwards():
            turn.append(message)
            if message.is_prompt:
                break
        return turn[::-1]

    def runs(self, reply_id: int) -> list[Run]:
        """Every run of the reply's calls, on any branch, oldest first."""
        if reply_id not in self._runs:
            self._runs[reply_id] = self._records.runs(reply_id)
        return self._runs[reply_id]

    def current_runs(self, reply_id: int, results: Message | None = None) -> list[Run]:
        """One run per call: those behind `results`, or the newest while there are no results."""
        runs = self.runs(reply_id)
        if results is not None and (results.is_results or results.is_imported):
            runs = [run for run in runs if run.id in results.runs]
        return sorted({run.position: run for run in runs}.values(), key=lambda run: run.position)

    def open_runs(self) -> list[Run]:
        """The runs of a reply at the head, which has no results yet."""
        last = self.last
        return self.current_runs(last.id) if last and last.calls else []

    def paused_runs(self) -> list[Run]:
        return [run for run in self.open_runs() if run.pause]

    def attempts(self, parent_id: int) -> list[Attempt]:
        """Every attempt to answer this message, oldest first."""
        if parent_id not in self._attempts:
            self._attempts[parent_id] = self._records.attempts(parent_id)
        return self._attempts[parent_id]

    def definition_seen(self, run: Run) -> dict[str, Any] | None:
        """The tool as the model saw it when it made the call."""
        reply = self.message(run.message).reply
        tools = self.setup(reply.setup).tools if reply and reply.setup else []
        return next((tool for tool in tools if tool["name"] == run.tool and "input_schema" in tool), None)

    def setup(self, digest: str) -> Setup:
        if digest not in self._setups:
            self._setups[digest] = self._records.setup(digest)
        return self._setups[digest]

    def remember_setup(self, setup: Setup) -> None:
        self._setups[setup.digest] = setup
