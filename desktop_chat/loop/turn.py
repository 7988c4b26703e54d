"""The tool loop."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from desktop_chat.conversation import rules
from desktop_chat.conversation.events import RetryScheduled, StateChanged
from desktop_chat.conversation.messages import STOPPED, Message
from desktop_chat.conversation.notices import Notice, Remedy, RequestError
from desktop_chat.conversation.options import Model, Options
from desktop_chat.conversation.request import Request, build_request, choose_setup
from desktop_chat.loop.calls import CallRunner
from desktop_chat.loop.journal import Journal
from desktop_chat.loop.recording import Recording
from desktop_chat.providers.protocol import Provider
from desktop_chat.tools.protocol import Tool

RETRY_WAITS = (0.5, 1.0, 2.0, 4.0)
LONGEST_RETRY_WAIT = 120.0


@dataclass(frozen=True)
class Backend:
    """Where a turn's requests go."""

    provider: str
    account: str
    model: Model
    connect: Callable[[], Awaitable[Provider]]


class Turn:
    """Continues a conversation from its head until the model is done. Cancel it to stop."""

    def __init__(
        self, journal: Journal, backend: Backend, tools: Mapping[str, Tool], *, drop_thinking: bool = False
    ) -> None:
        self._journal = journal
        self._conversation = journal.conversation
        self._options: Options = journal.conversation.options
        self._backend = backend
        self._tools = tools
        self._drop_thinking = drop_thinking
        self._calls = CallRunner(journal, {} if self._options.tool_choice == "none" else tools)

    async def run(self) -> None:
        conversation = self._conversation
        await self._journal.commit()
        if conversation.last and conversation.last.calls:
            await self._calls.answer(conversation.last)
        for _ in range(self._options.round_limit):
            message = await self._next_reply()
            if message is None:
                return
            await self._calls.answer(message)
            if not message.continues_turn:
                return

    async def _next_reply(self) -> Message | None:
        request = await self.next_request()
        self._drop_thinking = False
        self._conversation.remember_setup(request.setup)
        self._journal.records.save_setup(request.setup)
        for number, wait in enumerate([*RETRY_WAITS, None], 1):
            recording = self._begin(request)
            try:
                return await self._attempt(recording, request)
            except RequestError as error:
                if not error.transient or wait is None:
                    break
                if error.retry_after is not None and error.retry_after > LONGEST_RETRY_WAIT:
                    break
                wait = wait if error.retry_after is None else error.retry_after
            await self._wait(RetryScheduled(recording.attempt, time.time() + wait, number, len(RETRY_WAITS)))
        return None

    async def next_request(self) -> Request:
        conversation, backend = self._conversation, self._backend
        conversation.remember(await self._journal.records.messages(conversation.unread(conversation.branch)))
        branch = [conversation.message(message_id) for message_id in conversation.branch]
        definitions = [tool.definition for tool in self._tools.values()]
        setup = choose_setup(branch, self._options, definitions, conversation.setup)
        return await asyncio.to_thread(
            build_request,
            branch,
            setup,
            self._options,
            backend.model,
            backend.account,
            backend.provider,
            drop_thinking=self._drop_thinking,
        )

    def _begin(self, request: Request) -> Recording:
        turn = self._conversation.last_turn()
        attempt = self._journal.begin_attempt(
            provider=self._backend.provider,
            model=self._options.model,
            setup=request.setup.digest,
            short=turn[0].typed is not None,
        )
        recording = Recording(self._journal, attempt)
        self._journal.live = recording.live
        return recording

    async def _attempt(self, recording: Recording, request: Request) -> Message:
        try:
            # The results that this request carries are safe on disk before it leaves.
            await self._journal.commit()
            if problems := await asyncio.to_thread(rules.check, request.body):
                detail = " ".join(map(str, problems[:3]))
                text = "The request was not sent, as the API would reject it."
                raise RequestError(text, detail, Remedy.OPTIONS, Remedy.RETRY)
            await recording.stream(await self._backend.connect(), request)
        except RequestError as error:
            recording.fail(error.notice)
            raise
        except asyncio.CancelledError:
            if recording.live.content:
                # A reason that has arrived stands, or stopping would turn a refusal into history.
                recording.live.stop_reason = recording.live.stop_reason or STOPPED
                recording.succeed(request, self._backend.account)
            else:
                recording.fail(Notice("You stopped this request.", "", (Remedy.RETRY,)))
            raise
        except Exception as error:
            recording.fail(Notice("The request could not be finished.", str(error), (Remedy.RETRY,), True))
            raise
        return recording.succeed(request, self._backend.account)

    async def _wait(self, retry: RetryScheduled) -> None:
        self._journal.retry = retry
        self._journal.emit(retry)
        try:
            await self._journal.commit()
            await asyncio.sleep(retry.at - time.time())
        finally:
            self._journal.retry = None
            self._journal.emit(StateChanged())
