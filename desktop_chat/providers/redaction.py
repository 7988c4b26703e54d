"""Keeps a credential that a server echoes out of everything that is shown or stored."""

import json
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from desktop_chat.conversation.attempts import HIDDEN
from desktop_chat.conversation.jsontext import to_storage
from desktop_chat.conversation.notices import RequestError
from desktop_chat.conversation.stream import StreamEvent

SHORTEST_SECRET = 8
"""A shorter key is a placeholder."""
SHORTEST_IN_REPLY = 20
"""A reply may well mention a longer placeholder, such as “lm-studio”, and must not lose it."""
TELLING_START = 4
"""Text is held back once it ends in this much of a secret. Less would delay ordinary words."""
LEFT_OUT = b"\n: (hidden) Part of this response is left out, as it spelled out a credential.\n\n"

_STREAMED_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}


def without_secrets[Text: (bytes, str)](text: Text, secrets: Iterable[str]) -> Text:
    for secret in secrets:
        if len(secret) < SHORTEST_SECRET:
            continue
        if isinstance(text, bytes):
            text = text.replace(secret.encode(), HIDDEN.encode())
        else:
            text = text.replace(secret, HIDDEN)
    return text


def hide_in_error(error: RequestError, secrets: list[str]) -> None:
    """HTTP libraries quote what they could not parse."""
    error.notice = replace(error.notice, detail=without_secrets(error.notice.detail, secrets))
    error.args = (without_secrets(str(error), secrets),)


class _StreamedText:
    """Hides secrets in one text that arrives in pieces."""

    def __init__(self, secrets: list[str]) -> None:
        self.held = ""
        """The end of the text so far, which may turn out to be a secret."""
        self._secrets = secrets
        self._tail = ""
        """As `held`, with the characters before it that were passed on while it was still short."""

    def add(self, piece: str) -> tuple[str, bool]:
        """What can be passed on now, and whether a secret was hidden."""
        passed, whole = len(self._tail) - len(self.held), self._tail + piece
        masked = without_secrets(whole, self._secrets)
        self._tail = max((_start_at_end(masked, secret) for secret in self._secrets), key=len)
        text = masked[passed:] if masked[:passed] == whole[:passed] else masked[masked.index(HIDDEN) :]
        self.held = text[-len(self._tail) :] if len(self._tail) >= TELLING_START else ""
        return text.removesuffix(self.held), masked != whole


def _start_at_end(text: str, secret: str) -> str:
    """The longest end of the text with which the secret begins."""
    position = text.find(secret[0], max(0, len(text) - len(secret)))
    while position >= 0 and not secret.startswith(text[position:]):
        position = text.find(secret[0], position + 1)
    return text[position:] if position >= 0 else ""


class Redactor:
    """Stands between one response and its record. A secret may be split across chunks and across deltas,
    so bytes are recorded only once the events in them have been looked at."""

    def __init__(self, record: Callable[[bytes], None], secrets: list[str]) -> None:
        self._record = record
        self._secrets = secrets
        self._in_replies = [secret for secret in secrets if len(secret) >= SHORTEST_IN_REPLY]
        self._texts: dict[tuple[int, str], _StreamedText] = {}
        self._chunks: list[bytes] = []
        self._has_spelled_secret = False

    def received(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def chunk_done(self, *, ends_event: bool) -> None:
        """Call it when the chunk's events have been through `events`."""
        if ends_event and not any(text.held for text in self._texts.values()):
            self.flush()
        else:
            self._record(b"")  # The server is not silent.

    def flush(self) -> None:
        data = LEFT_OUT if self._has_spelled_secret else b"".join(self._chunks)
        self._chunks, self._has_spelled_secret = [], False
        if data:
            self._record(self._without_broken_off_secret(without_secrets(data, self._secrets)))

    def _without_broken_off_secret(self, data: bytes) -> bytes:
        """A response can end, or be given up, in the middle of one."""
        for secret in self._in_replies:
            start = _start_at_end(data[-len(secret) :].decode("latin-1"), secret)
            if len(start) >= TELLING_START:
                return data[: -len(start)] + HIDDEN.encode()
        return data

    def events(self, event: StreamEvent) -> Iterator[StreamEvent]:
        """What to pass on in its place."""
        if not self._in_replies:
            yield event
            return
        written = to_storage(event)
        if (masked := without_secrets(written, self._in_replies)) != written:
            event = json.loads(masked)
        match event:
            case {"index": int(index), "delta": {"type": str(kind)} as delta} if kind in _STREAMED_FIELDS:
                field = _STREAMED_FIELDS[kind]
                if isinstance(delta.get(field), str):
                    event = {**event, "delta": {**delta, field: self._add(index, kind, delta[field])}}
            case {"type": "content_block_stop" | "message_delta" | "message_stop"}:
                yield from self._held_back(event.get("index"))
        yield event

    def _add(self, index: int, kind: str, piece: str) -> str:
        if (index, kind) not in self._texts:
            self._texts[index, kind] = _StreamedText(self._in_replies)
        text, was_secret = self._texts[index, kind].add(piece)
        self._has_spelled_secret |= was_secret
        return text

    def _held_back(self, ended: object) -> Iterator[StreamEvent]:
        """Of the block with this index, or with None of all."""
        for index, kind in [key for key in self._texts if ended in (None, key[0])]:
            if held := self._texts.pop((index, kind)).held:
                delta = {"type": kind, _STREAMED_FIELDS[kind]: held}
                yield {"type": "content_block_delta", "index": index, "delta": delta}
