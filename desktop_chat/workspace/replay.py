"""Runs a saved branch again, on a new branch, and says what differs."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from desktop_chat.conversation import wording
from desktop_chat.conversation.blocks import Call
from desktop_chat.conversation.changes import line_diff
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.options import Options
from desktop_chat.conversation.replays import Path, Recorded, describe_run, path_of, recorded_calls
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.standing import unfinished_notice
from desktop_chat.loop.replaying import (
    RealCalls,
    RecordedCalls,
    RecordedTurn,
    UnrecordedCallError,
    repeat_calls,
)
from desktop_chat.tools.protocol import Tool
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import Action, ChatError


class Replay:
    """Of the branch that ends at `head`, or the one on screen. `start` it, then read the findings."""

    def __init__(self, chat: Chat, head: int | None = None) -> None:
        self.chat = chat
        self.head = chat.conversation.head if head is None else head
        self.is_complete = False
        self._branch: list[Message] = []
        self.recorded: list[Recorded] = []

    async def load(self) -> None:
        await self.chat.settled()
        self._branch = await self.chat.journal.messages_with_runs(self.chat.conversation.path_to(self.head))
        self.recorded = await asyncio.to_thread(recorded_calls, self.chat.conversation, self._branch)

    def _start(self, play: Callable[[], Awaitable[None]], *, goes_back: bool) -> Action:
        """With `goes_back` the screen returns to its branch, so the next replay has the same yardstick."""
        chat, journal = self.chat, self.chat.journal
        if chat.is_paused:
            raise ChatError("Answer or stop the paused call first.")
        chat.custody.take()
        shown = chat.conversation.head

        async def work() -> None:
            try:
                await chat.toolbox.ready()
                await play()
                self.is_complete = True
            finally:
                if goes_back and chat.conversation.head != shown:
                    journal.stop_open_runs()
                    journal.move_head(shown)

        return chat.custody.start(work)


class Change(NamedTuple):
    call: Call
    diff: str


class ToolReplay(Replay):
    """The recorded calls against today's tools. No request is sent."""

    def __init__(self, chat: Chat, head: int | None = None) -> None:
        super().__init__(chat, head)
        self.changes: list[Change] = []
        self._is_waiting = asyncio.Event()

    def start(self, *, goes_back: bool) -> Action:
        if not self.recorded:
            raise ChatError("There is no tool call to replay on this branch.")
        return self._start(self._play, goes_back=goes_back)

    async def next_pause(self) -> Run | None:
        """A call that holds the replay up until the user decides, or None once the replay has ended."""
        waits = [asyncio.create_task(wait) for wait in (self._is_waiting.wait(), self.chat.settled())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        self._is_waiting.clear()
        return next(iter(self.chat.conversation.paused_runs()), None) if self.chat.is_running else None

    async def _play(self) -> None:
        chat = self.chat
        calls = RealCalls(chat.journal, chat.tools, chat.is_approved)
        runs = await repeat_calls(chat.journal, self._branch, calls, self._decided)
        self.changes = await asyncio.to_thread(self._compare, runs)

    async def _decided(self) -> None:
        self._is_waiting.set()
        await self.chat.journal.decided.wait()

    def _compare(self, runs: list[Run]) -> list[Change]:
        changes = []
        for recorded, run in zip(self.recorded, runs, strict=True):
            was, now = recorded.description, describe_run(run)
            if was not in (None, now):
                changes.append(Change(recorded.call, line_diff(was, now) or "Only line endings differ."))
        return changes


class Course(NamedTuple):
    """How one live run went."""

    path: Path
    problem: str = ""
    """Why it stopped short."""


class LiveReplay(Replay):
    """Today's model and prompt against the recorded results. No tool is run."""

    def __init__(self, chat: Chat, head: int | None = None) -> None:
        super().__init__(chat, head)
        self.courses: list[Course] = []
        self.cost = ""

    @property
    def recorded_course(self) -> Course:
        return Course(path_of(self._branch))

    def start(self, options: Options, count: int) -> Action:
        if not any(message.is_prompt for message in self._branch):
            raise ChatError("There is no message to replay.")
        return self._start(lambda: self._play(options, count), goes_back=True)

    async def _play(self, options: Options, count: int) -> None:
        conversation = self.chat.conversation
        summary, own_options = conversation.summary, conversation.options
        cost, unpriced = summary.cost, summary.unpriced
        # Only in memory: trying another model or prompt leaves the conversation's own as they are.
        conversation.options = options
        try:
            for _ in range(count):
                self.courses.append(await self._run_once())
                # A request that is refused would only be refused again.
                if not self.courses[-1].path:
                    break
        finally:
            conversation.options = own_options
            self.cost = wording.total_cost(summary.cost - cost, summary.unpriced - unpriced)

    async def _run_once(self) -> Course:
        chat, journal = self.chat, self.chat.journal
        calls = RecordedCalls(journal, self.recorded)
        turn = RecordedTurn(journal, chat.backend(chat.options), self._definitions(), calls)
        journal.move_head(self._branch[0].parent)
        problem = ""
        for prompt in (message for message in self._branch if message.is_prompt):
            journal.add_message(role="user", content=prompt.content, typed=prompt.typed, labels=prompt.labels)
            journal.rounds = 0
            try:
                await turn.run()
            except UnrecordedCallError as error:
                problem = f"No recorded result for {call_line(error.call)}."
                break
            if notice := unfinished_notice(chat.conversation):
                problem = f"{notice.text} {notice.detail}".strip()
                break
        return Course(path_of(await journal.messages(chat.conversation.branch)), problem)

    def _definitions(self) -> dict[str, Tool]:
        """Today's, and as recorded for any tool that is not loaded today."""
        chat = self.chat
        digests = dict.fromkeys(m.reply.setup for m in self._branch if m.reply and m.reply.setup)
        recorded = {
            tool["name"]: Tool(tool["name"], tool.get("description", ""), tool["input_schema"], None)
            for digest in digests
            for tool in chat.conversation.setup(digest).tools
            if "input_schema" in tool and tool["name"] not in chat.known_tools
        }
        return chat.tools | recorded


def call_line(call: Call) -> str:
    return f"{wording.one_line(call.name, 130)}({wording.arguments_line(call.arguments)})"
