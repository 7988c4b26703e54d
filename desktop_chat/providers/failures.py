"""Puts a server's refusal into plain words, with the actions that mend it."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from email.utils import mktime_tz, parsedate_tz

from desktop_chat.conversation.notices import Remedy, RequestError
from desktop_chat.conversation.wording import one_line
from desktop_chat.network.diagnosis import LOGIN_FAILED, diagnose

LISTING_SECONDS = 60.0

_TOO_LONG = (
    "The conversation no longer fits the model's context window.",
    Remedy.SHRINK,
    Remedy.CHOOSE_MODEL,
)
_NO_CREDIT = ("The account has no API credit left.", Remedy.BILLING, Remedy.RETRY)

# These have no error code, so their wording is all there is to go by.
_BY_WORDING: tuple[tuple[str, tuple[str, *tuple[Remedy, ...]]], ...] = (
    (
        r"bound to a different conversation|invalid .?signature.? in .?thinking",
        ("The server no longer accepts this conversation's earlier thinking.", Remedy.DROP_THINKING),
    ),
    (
        r"thinking may not be enabled when tool_choice",
        ("This model cannot be forced to use a tool while it thinks.", Remedy.USE_AUTO, Remedy.OPTIONS),
    ),
    (
        r"tool_?choice|forced tool",
        ("This model refuses a forced tool choice.", Remedy.CHOOSE_MODEL, Remedy.USE_AUTO),
    ),
    (r"(prompt|input) is too long|context (window|size|length|limit)|input tokens exceeded", _TOO_LONG),
    (r"credit balance", _NO_CREDIT),
    (
        r"temperature",
        ("This model does not accept the temperature. Unset it.", Remedy.OPTIONS, Remedy.CHOOSE_MODEL),
    ),
    (
        r"effort|thinking\.|adaptive thinking|max_tokens|maximum tokens|stop.sequences",
        ("This model does not accept one of the conversation's options.", Remedy.OPTIONS, Remedy.RETRY),
    ),
)

_BY_STATUS: dict[int, tuple[str, *tuple[Remedy, ...]]] = {
    401: ("The server did not accept the API key.", Remedy.SETTINGS, Remedy.RETRY),
    402: _NO_CREDIT,
    403: ("This key is not allowed to do that.", Remedy.SETTINGS, Remedy.CHOOSE_MODEL, Remedy.RETRY),
    404: (
        "The server does not know this model, or the address is wrong.",
        Remedy.CHOOSE_MODEL,
        Remedy.SETTINGS,
    ),
    407: (LOGIN_FAILED, Remedy.SETTINGS, Remedy.RETRY),
    408: ("The server timed out.",),
    409: ("The server was busy with a conflicting request.",),
    413: ("The request is larger than the server accepts.", Remedy.SHRINK),
    429: ("The account's rate limit was reached.",),
    529: ("The server is overloaded.",),
}


def refusal(status: int, detail: str, headers: Mapping[str, str]) -> RequestError:
    if 300 <= status < 400:
        text = "The server redirects to another address. The key was not sent there."
        return RequestError(text, headers.get("location", ""), Remedy.SETTINGS, Remedy.RETRY)
    worded = (found for pattern, found in _BY_WORDING if re.search(pattern, detail, re.IGNORECASE))
    general = (
        (f"The server failed ({status}).",)
        if status >= 500
        else (f"The server rejected the request ({status}).", Remedy.RETRY, Remedy.EDIT)
    )
    text, *remedies = (next(worded, None) if status == 400 else _BY_STATUS.get(status)) or general
    if status == 400 and re.search(r"messages\.\d", detail):
        remedies = [*(remedies or [Remedy.RETRY]), Remedy.PROBLEMS]
    is_transient = status in (408, 409, 429) or status >= 500
    return RequestError(
        text,
        one_line(detail, 600),
        *remedies,
        transient=is_transient and headers.get("x-should-retry") != "false",
        retry_after=_retry_after(headers.get("retry-after", "")),
    )


def unreachable(error: BaseException, address: str, proxy: str | None) -> RequestError:
    text, detail, is_transient = diagnose(error, address, proxy)
    return RequestError(text, detail, Remedy.RETRY, Remedy.SETTINGS, transient=is_transient)


@asynccontextmanager
async def listing_limit() -> AsyncIterator[None]:
    """A limit on each read is never reached by a server that drips."""
    try:
        async with asyncio.timeout(LISTING_SECONDS):
            yield
    except TimeoutError as error:
        text = f"The server did not list its models within {LISTING_SECONDS:g} seconds."
        raise RequestError(text, "", Remedy.RETRY, Remedy.SETTINGS) from error


def _retry_after(value: str) -> float | None:
    if re.fullmatch(r"\d{1,9}(\.\d+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
