"""Scripts for the stand-in API: what the model says and which fault happens, in no wire format."""

import json
import threading
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Thinking:
    text: str


@dataclass(frozen=True)
class Call:
    name: str
    arguments_json: str
    id: str | None


def thinking(text):
    """A thinking block, which the server signs when it plays it."""
    return Thinking(text)


def call(name, arguments=None, id=None):
    """A tool call. A str is streamed as is, so it can be cut-off or malformed JSON."""
    if not isinstance(arguments, str):
        # The API streams "" rather than "{}" for a call without arguments.
        arguments = json.dumps(arguments, ensure_ascii=False) if arguments else ""
    return Call(name, arguments, id)


@dataclass
class Fault:
    """Interrupts a streamed reply after `after` events; a negative number counts from the end."""

    after: int


class EndEarly(Fault):
    """The body ends cleanly, but the message does not."""


class Drop(Fault):
    """The connection is cut."""


@dataclass
class ErrorEvent(Fault):
    """An error arrives inside the 200 response and ends it."""

    type: str = "overloaded_error"
    message: str = "Overloaded"


@dataclass
class Hold(Fault):
    """The stream waits until it is released or the client leaves."""

    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)
    abandoned: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()


class Reply:
    """One model turn. A block is a str, thinking(), call(), or a dict that is sent as is.

    `chunk` is the number of characters in a delta and `delay` the seconds between deltas.
    """

    def __init__(self, *blocks, stop_reason=None, stop_details=None, chunk=16, delay=0.0, fault=None):
        has_calls = any(isinstance(block, Call) for block in blocks)
        self.blocks = blocks
        self.stop_reason = stop_reason or ("tool_use" if has_calls else "end_turn")
        self.stop_details = stop_details
        self.chunk = chunk
        self.delay = delay
        self.fault = fault

    def pieces(self, text):
        """Split text into deltas; empty text is one empty delta."""
        return [text[start : start + self.chunk] for start in range(0, len(text), self.chunk)] or [""]


@dataclass
class HttpError:
    status: int
    type: str
    message: str
    headers: dict[str, str] | None = None


@dataclass
class RawResponse:
    """Exact bytes, for recordings and empty bodies."""

    body: bytes
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict[str, str] | None = None
