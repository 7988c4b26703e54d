"""HTTP to a MediaWiki API. Every failure becomes a ToolError."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from threading import Event
from typing import Any

import httpx2

from desktop_chat import __version__
from desktop_chat.network.diagnosis import diagnose
from desktop_chat.network.route import RouteError
from desktop_chat.tools.builtin.wiki.source import Source
from desktop_chat.tools.protocol import ToolError

MAX_BYTES = 12_000_000
_USER_AGENT = f"DesktopChat/{__version__} (desktop chat client that reads articles at its user's request)"
_ATTEMPTS = 3
_BUSY = (429, 503)
_DEFAULT_PAUSE = 5.0


class Connection:
    def __init__(self, client: httpx2.Client, url: httpx2.URL, source: Source, cancelled: Event) -> None:
        self._client = client
        self._url = url
        self._source = source
        self._cancelled = cancelled

    def get(self, action: str, params: dict[str, Any]) -> dict[str, Any]:
        """The API's whole reply to one action."""
        body = self._download({**params, "action": action, "format": "json"})
        try:
            reply = json.loads(body)
        except ValueError as error:
            raise self._not_an_api() from error
        match reply:
            case {"error": {"info": info}}:
                raise ToolError(f"{self._url.host} refused the request: {info}")
            case dict() if action in reply or "batchcomplete" in reply:
                return reply
        raise self._not_an_api()

    def _download(self, params: dict[str, Any]) -> bytes:
        for _ in range(_ATTEMPTS):
            with (
                self._source.turn(self._cancelled),
                self._client.stream("GET", self._url, params=params) as response,
            ):
                if response.status_code not in _BUSY:
                    return self._body(response)
                self._source.pause(_seconds(response.headers.get("Retry-After", "")))
        raise ToolError(f"{self._url.host} is busy (HTTP {response.status_code}). Try again later.")

    def _body(self, response: httpx2.Response) -> bytes:
        if not response.is_success:
            raise ToolError(
                f"{self._url.host} answered HTTP {response.status_code} {response.reason_phrase}."
            )
        body = bytearray()
        for chunk in response.iter_bytes():
            if self._cancelled.is_set():
                raise CancelledError
            body += chunk
            if len(body) > MAX_BYTES:
                raise ToolError(f"The page is larger than {MAX_BYTES // 10**6} MB. Try another article.")
        return bytes(body)

    def _not_an_api(self) -> ToolError:
        return ToolError(f"{self._url.host} did not answer like a MediaWiki API. Is the language code right?")


@contextmanager
def connect(source: Source, language: str, cancelled: Event) -> Iterator[Connection]:
    try:
        url = httpx2.URL(source.api_url(language))
    except httpx2.InvalidURL as error:
        raise ToolError(f"The wiki's address is not valid: {error}") from error
    route = source.route()
    try:
        with httpx2.Client(
            headers={"User-Agent": _USER_AGENT},
            timeout=httpx2.Timeout(20, connect=10),
            follow_redirects=True,
            **route.client_options(str(url)),
        ) as client:
            yield Connection(client, url, source, cancelled)
    except RouteError as error:
        raise ToolError(str(error)) from error
    except httpx2.TimeoutException as error:
        raise ToolError(f"{url.host} did not answer in time. Try again.") from error
    except httpx2.HTTPError as error:
        text, detail, _ = diagnose(error, str(url), route.proxy_for(str(url)))
        raise ToolError(f"Could not reach {url.host}. {text} ({detail})") from error


def _seconds(retry_after: str) -> float:
    """Retry-After holds either seconds or a date."""
    if retry_after.isdecimal():
        return int(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date else _DEFAULT_PAUSE
