"""The pages about one request: what was sent, what came back, and what had changed."""

import asyncio
from functools import cached_property

from PySide6.QtWidgets import QWidget

from desktop_chat.conversation import jsontext, wording
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.formats.event_streams import events_in
from desktop_chat.qt import controls
from desktop_chat.qt.inspector import parts
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.diff_view import DiffView
from desktop_chat.qt.viewer.payload import Payload
from desktop_chat.qt.viewer.state import ViewerState
from desktop_chat.qt.viewer.viewer import Viewer
from desktop_chat.workspace import inspection
from desktop_chat.workspace.chat import Chat


class BodyPayload(Payload):
    """Raw is the exact bytes, with escapes for those that are not text."""

    def __init__(self, data: bytes, content_type: str) -> None:
        self._data = data
        self._events = events_in(data, content_type)
        self._is_binary = "amazon.eventstream" in content_type
        super().__init__(
            jsontext.json_or_text(data.decode(errors="replace")) if self._events is None else self._events
        )

    @cached_property
    def text(self) -> str:
        if self._events is not None:
            return "\n".join(
                f"{event['event']}  {jsontext.to_wire(event['data']).decode()}" for event in self._events
            )
        return self.raw if isinstance(self.raw, str) else jsontext.pretty(self.raw)

    @cached_property
    def raw_text(self) -> str:
        return repr(self._data)[2:-1] if self._is_binary else self._data.decode(errors="backslashreplace")


async def body_page(
    chat: Chat, attempt: Attempt, tasks: Tasks, state: ViewerState, *, is_request: bool
) -> QWidget:
    exchange = await inspection.exchange(chat, attempt)
    data = exchange.request if is_request else exchange.response
    if not exchange.request or (not is_request and attempt.status is None):
        reason = attempt.failure.text if attempt.failure else ""
        return parts.remark(
            f"Request {attempt.id} {'has no response' if exchange.request else 'was not sent'}. {reason}"
        )

    def prepare() -> BodyPayload:
        payload = BodyPayload(data, "" if is_request else attempt.response_type)
        _ = payload.text
        return payload

    payload = await asyncio.to_thread(prepare)
    headers = attempt.request_headers if is_request else attempt.response_headers
    about = (
        [("POST", attempt.url)]
        if is_request
        else [("Status", str(attempt.status)), ("Request id", attempt.request_id)]
    )
    tabs = parts.Tabs(
        {
            "Body": lambda: Viewer(payload, state, tasks, fills=True),
            "Headers": lambda: Viewer(Payload(headers), ViewerState(), tasks, fills=True),
        },
        "Body",
    )
    heading = controls.label(f"{'Request' if is_request else 'Response'} {attempt.id}", "title")
    return parts.page(heading, parts.facts([*about, ("Size", wording.size(len(data)))]), tabs)


async def changes_page(chat: Chat, attempt: Attempt) -> QWidget:
    changes = await inspection.changes_in(chat, attempt)
    if changes is None:
        return parts.remark(f"Request {attempt.id} was not sent.")
    previous = inspection.previous_attempt(chat.conversation, attempt)
    title = f"Request {attempt.id}" + (f", against request {previous.id}" if previous else "")
    sections = {
        title: "\n".join(changes.differences),
        "Prompt cache": changes.cache,
        "Thinking": changes.thinking,
    }
    items: list[controls.Item] = []
    for heading, text in sections.items():
        if text:
            items.append(
                controls.column(controls.label(heading, "title"), controls.label(text, wrap=True), spacing=2)
            )
    diff = None
    if changes.diff:
        diff = DiffView()
        diff.show_diff(changes.diff)
    return parts.page(*items, diff, spacing=12)
