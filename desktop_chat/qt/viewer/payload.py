"""What a viewer shows, worked out only for the view that is asked for."""

from functools import cached_property
from typing import Any

import msgspec

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.readable import words_in

LARGE = 300_000
"""JSON of more characters is shown as it was written, and its tree is parsed a level at a time."""


def json_text(value: Any) -> str:
    """What was left unparsed is large, and may be deep, so it is not indented."""
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    is_large = any(isinstance(member, msgspec.Raw) for member in members)
    return jsontext.to_wire(value).decode() if is_large else jsontext.pretty(value)


def first_level(text: str | msgspec.Raw) -> Any:
    """An object or a list, with its members unparsed."""
    return msgspec.json.decode(text, type=dict[str, msgspec.Raw] | list[msgspec.Raw])


class Payload:
    """A JSON value. Its subclasses read better for one kind of value."""

    def __init__(self, raw: Any) -> None:
        self.raw = raw

    @property
    def value(self) -> Any:
        """For the tree."""
        return self.raw

    @cached_property
    def text(self) -> str:
        return jsontext.pretty(self.value)

    @cached_property
    def raw_text(self) -> str:
        return jsontext.pretty(self.raw)

    @property
    def is_json(self) -> bool:
        """Whether `text` is."""
        return True

    @property
    def images(self) -> list[Block]:
        return []


class LogPayload(Payload):
    """Prints and tracebacks, whose columns must line up."""

    @cached_property
    def text(self) -> str:
        return str(self.raw)


class ServerPayload(Payload):
    """A server tool's result, whose text leaves out what only the server can read."""

    @property
    def is_json(self) -> bool:
        return False

    @cached_property
    def text(self) -> str:
        return words_in(self.raw) or self.raw_text


class ArgumentsPayload(Payload):
    def __init__(self, arguments: Any, fragment: str | None, raw: Block) -> None:
        super().__init__(raw)
        self._arguments = arguments
        self._fragment = fragment

    @property
    def value(self) -> Any:
        return self._arguments if self._fragment is None else self._fragment

    @property
    def is_json(self) -> bool:
        """Arguments with several lines of text, such as code, are shown as that text."""
        value = self.value
        return not (isinstance(value, dict) and any(isinstance(v, str) and "\n" in v for v in value.values()))

    @cached_property
    def text(self) -> str:
        if self._fragment is not None:
            return self._fragment
        if self.is_json:
            return jsontext.pretty(self.value)
        return "\n\n".join(
            f"{name}:\n{value if isinstance(value, str) else jsontext.pretty(value)}"
            for name, value in self.value.items()
        )


class ContentPayload(Payload):
    """Content blocks, with the block that carries them as the raw view."""

    def __init__(self, content: Any, raw: Any) -> None:
        super().__init__(raw)
        self._content = content
        self._blocks = [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []

    @cached_property
    def _plain(self) -> str:
        if not self._blocks:
            return self._content if isinstance(self._content, str) else jsontext.pretty(self._content)
        return "\n".join(
            str(block.get("text")) if block.get("type") == "text" else jsontext.pretty(block)
            for block in self._blocks
            if block not in self.images
        )

    @cached_property
    def value(self) -> Any:
        if not self._looks_like_json:
            return self._content
        try:
            if len(self._plain) > LARGE:
                return first_level(self._plain)
            return jsontext.parse(self._plain)
        except ValueError, RecursionError:
            return self._content

    @property
    def _looks_like_json(self) -> bool:
        return self._plain[:100].lstrip()[:1] in ("{", "[")

    @property
    def is_json(self) -> bool:
        return self._looks_like_json if len(self._plain) > LARGE else self.value is not self._content

    @cached_property
    def text(self) -> str:
        is_indented = self.is_json and len(self._plain) <= LARGE
        return msgspec.json.format(self._plain, indent=2) if is_indented else self._plain

    @cached_property
    def images(self) -> list[Block]:
        """Only those whose bytes are here. An address is shown as text, and never fetched."""
        return [
            block
            for block in self._blocks
            if block.get("type") == "image"
            and isinstance(block.get("source"), dict)
            and "data" in block["source"]
        ]
