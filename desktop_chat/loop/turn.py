"""The tool loop."""

import asyncio
import time
from collections.abc import Callable, Mapping

from desktop_chat.conversation.events import RetryScheduled, StateChanged
from desktop_chat.conversation.messages import STOPPED, Message
from desktop_chat.conversation.notices import Notice, Remedy, RequestError
from desktop_chat.conversation.options import Options
from desktop_chat.conversation.request import Request, build_request, choose_setup
from desktop_chat.loop.calls import CallRunner
from desktop_chat.loop.journal import Journal
from desktop_chat.loop.recording import Recording
from desktop_chat.loop.requesting import RETRY_WAITS, Backend, begin_recording, retry_wait, send
from desktop_chat.tools.protocol import Tool


class Turn:
    """Continues from the head until the model is done or a call is paused. Cancel it to stop."""

    def __init__(
        self,
        journal: Journal,
        backend: Backend,
        tools: Mapping[str, Tool],
        is_approved: Callable[[Tool], bool],
        *,
        drop_thinking: bool = False,
    ) -> None:
        self._journal = journal
        self._conversation = journal.conversation
        self._options: Options = journal.conversation.options
        self._backend = backend
        self._tools = tools
        self._drop_thinking = drop_thinking
        self._calls = CallRunner(journal, {} if self._options.tool_choice == "none" else tools, is_approved)

    async def run(self) -> None:
        conversation = self._conversation
        self._journal.decided.clear()
        if conversation.last and conversation.last.calls:
            await self._calls.answer(conversation.last)
        while self._journal.rounds < self._options.round_limit:
            # Calls that are still open are paused. The user's decision starts the loop again.
            if conversation.open_runs():
                return
            self._journal.rounds += 1
            message = await self._next_reply()
            if message is None:
                return
            await self._calls.answer(message)
            if not message.continues_turn:
                return

    async def _next_reply(self) -> Message | None:
        self._journal.begin_commit()
        request = await self.next_request()
        self._drop_thinking = False
        is_short = self._conversation.last_turn()[0].typed is not None
        failures = 0
        while True:
            recording = begin_recording(
                self._journal, self._backend, request, parent=self._conversation.head, short=is_short
            )
            self._journal.live = recording.live
            try:
                return await self._attempt(recording, request)
            except RequestError as error:
                failures += 1
                if (wait := retry_wait(error, failures)) is None:
                    return None
            await self._wait(
                RetryScheduled(recording.attempt, time.time() + wait, failures, len(RETRY_WAITS))
            )

    async def next_request(self) -> Request:
        conversation, backend = self._conversation, self._backend
        branch = await self._journal.messages(conversation.branch)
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

    async def _attempt(self, recording: Recording, request: Request) -> Message:
        try:
            await send(self._journal, self._backend, recording, request)
        except RequestError as error:
            recording.fail(error.notice)
            raise
        except asyncio.CancelledError:
            if recording.live.content:
                # A reason that has arrived stands, or stopping would turn a refusal into history.
                recording.live.stop_reason = recording.live.stop_reason or STOPPED
                recording.succeed(request)
            else:
                recording.fail(Notice("You stopped this request.", "", (Remedy.RETRY,)))
            raise
        except Exception as error:
            recording.fail(Notice("The request could not be finished.", str(error), (Remedy.RETRY,), True))
            raise
        return recording.succeed(request)

    async def _wait(self, retry: RetryScheduled) -> None:
        self._journal.retry = retry
        self._journal.emit(retry)
        try:
            await self._journal.commit()
            await asyncio.sleep(retry.at - time.time())
        finally:
            self._journal.retry = None
            self._journal.emit(StateChanged())
