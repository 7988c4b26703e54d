"""Sending a request once: what turns and samples share."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import Struct

from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.notices import Remedy, RequestError
from desktop_chat.conversation.options import Model
from desktop_chat.conversation.problems import Problem
from desktop_chat.conversation.request import Request
from desktop_chat.loop.journal import Journal
from desktop_chat.loop.recording import Recording
from desktop_chat.providers.protocol import Provider
lazy from desktop_chat.conversation.rules import check

RETRY_WAITS = (0.5, 1.0, 2.0, 4.0)
LONGEST_RETRY_WAIT = 120.0


class Backend(Struct, frozen=True):
    """Where requests go."""

    provider: str
    account: str
    model: Model
    connect: Callable[[], Awaitable[Provider]]
    price: Callable[[str, Usage], float | None]
    permit: Callable[[Request], None] = lambda request: None
    """Raises HeldBack for a request that needs the user's word first."""


def retry_wait(error: RequestError, failures: int) -> float | None:
    """Seconds until the next try, or None to give up."""
    if not error.transient or failures > len(RETRY_WAITS):
        return None
    wait = RETRY_WAITS[failures - 1] if error.retry_after is None else error.retry_after
    return wait if wait <= LONGEST_RETRY_WAIT else None


def begin_recording(journal: Journal, backend: Backend, request: Request, **fields: Any) -> Recording:
    journal.conversation.remember_setup(request.setup)
    journal.records.save_setup(request.setup)
    attempt = journal.begin_attempt(
        provider=backend.provider,
        account=backend.account,
        model=request.body["model"],
        setup=request.setup.digest,
        settings=request.settings,
        starts_turn=journal.conversation.message(fields["parent"]).is_prompt,
        drops_thinking=bool(request.history.thinking_left_out),
        **fields,
    )
    return Recording(journal, attempt, backend.price)


def _problems_in(request: Request) -> list[Problem]:
    # Only the whole request gives a problem its right path.
    return check(request.unproven_part) and check(request.body)


async def send(journal: Journal, backend: Backend, recording: Recording, request: Request) -> None:
    journal.begin_commit()
    problems = await asyncio.to_thread(_problems_in, request)
    # The results that this request carries are safe on disk before it leaves.
    await journal.records.commit()
    if problems:
        text = "The request was not sent, as the API would reject it."
        remedy = Remedy.USE_AUTO if problems[0].path == "tool_choice" else Remedy.OPTIONS
        raise RequestError(text, " ".join(map(str, problems[:3])), remedy, Remedy.RETRY)
    provider = await backend.connect()
    backend.permit(request)
    await recording.stream(provider, request)
