"""Where requests go and how fast: the only state that calls share."""

import math
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from threading import Event, Lock, Semaphore

from desktop_chat.network.route import Route
from desktop_chat.tools.protocol import ToolError

_MAX_AT_ONCE = 3  # Wikimedia's limit.
_MAX_WAIT = 10.0
# The code becomes part of a host name. Regional codes such as en-us name no edition.
_LANGUAGE = r"simple|nds-nl|[a-z]{2,3}(-[a-z]{3,9}){0,2}"


class Source:
    def __init__(self, api_url: str | None, route: Callable[[], Route] = Route) -> None:
        self.route = route
        self._api_url = api_url
        self._slots = Semaphore(_MAX_AT_ONCE)
        self._lock = Lock()
        self._paused_until = 0.0
        # Several threads converting pages at once finish no sooner, and starve the window of the GIL.
        self.converting = Lock()

    def api_url(self, language: str) -> str:
        code = language.strip().lower() or "en"
        if not re.fullmatch(_LANGUAGE, code):
            raise ToolError(f'"{language}" is not a Wikipedia language code. Use one like "en" or "de".')
        return self._api_url or f"https://{code}.wikipedia.org/w/api.php"

    def pause(self, seconds: float) -> None:
        """Holds back every call, not only the one that was told to wait."""
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    @contextmanager
    def turn(self, cancelled: Event) -> Iterator[None]:
        """Waits until one more request may be made."""
        with self._slots:
            while not cancelled.is_set() and (wait := self._paused_until - time.monotonic()) > 0:
                if wait > _MAX_WAIT:
                    raise ToolError(
                        f"Wikipedia is limiting requests. Try again in {math.ceil(wait)} seconds."
                    )
                cancelled.wait(wait)
            if cancelled.is_set():
                raise CancelledError
            yield
