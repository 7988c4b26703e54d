"""Sends one request many times, and runs no tool. The replies are recorded, but join no branch."""

import asyncio
from collections.abc import Callable

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.notices import Notice, RequestError
from desktop_chat.conversation.request import Request
from desktop_chat.loop.journal import Journal
from desktop_chat.loop.requesting import Backend, begin_recording, retry_wait, send

AT_ONCE = 4


async def sample(
    journal: Journal,
    backend: Backend,
    request: Request,
    parent: int,
    count: int,
    tell: Callable[[Attempt], None],
) -> None:
    slots = asyncio.Semaphore(AT_ONCE)

    async def one() -> Attempt:
        async with slots:
            attempt = await _with_retries(journal, backend, request, parent)
        tell(attempt)
        return attempt

    # The first goes alone: it fills the prompt cache, and a request that is refused is refused only once.
    if (await one()).failure is None:
        async with asyncio.TaskGroup() as group:
            for _ in range(count - 1):
                group.create_task(one())


async def _with_retries(journal: Journal, backend: Backend, request: Request, parent: int) -> Attempt:
    failures = 0
    while True:
        recording = begin_recording(journal, backend, request, parent=parent, is_sample=True)
        try:
            await send(journal, backend, recording, request)
        except RequestError as error:
            recording.fail(error.notice)
            failures += 1
            if (wait := retry_wait(error, failures)) is None:
                return recording.attempt
            await asyncio.sleep(wait)
        except BaseException:
            recording.fail(Notice("The sample was stopped."))
            raise
        else:
            recording.keep_as_sample()
            return recording.attempt
