"""Rules that pause a call, and stubs that answer one."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from desktop_chat.conversation.blocks import text_of
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.runs import Run, Stage


class Breakpoint(Struct, frozen=True):
    stage: Stage = "before"
    tool: str = ""
    """Empty means every tool."""
    text: str = ""
    """Looked for, ignoring case, in the arguments before a call and in the result after it."""
    errors_only: bool = False

    def __str__(self) -> str:
        if self.stage == "before":
            return f"Before {self.tool or 'every call'}" + (f" with “{self.text}”" if self.text else "")
        what = "error" if self.errors_only else "result"
        subject = f"each {what} of {self.tool}" if self.tool else f"every {what}"
        return f"On {subject}" + (f" with “{self.text}”" if self.text else "")

    def matches(self, run: Run, stage: Stage) -> bool:
        if stage != self.stage or self.tool not in ("", run.tool) or (self.errors_only and not run.failed):
            return False
        return not self.text or self.text.casefold() in _searched(run, stage).casefold()


EVERY_CALL = Breakpoint()


def _searched(run: Run, stage: Stage) -> str:
    if stage == "after":
        return text_of(run.returned, "\n")
    # Both forms, so that a quote or a line break matches as it is read and as it is written in JSON.
    return "\n".join([to_wire(run.arguments).decode(), *_strings_in(run.arguments)])


def _strings_in(value: Any) -> Iterable[str]:
    if isinstance(value, dict | list):
        return (
            text
            for item in (value.values() if isinstance(value, dict) else value)
            for text in _strings_in(item)
        )
    return [value] if isinstance(value, str) else []


class Stub(Struct, frozen=True):
    tool: str
    outcome: Literal["ok", "error", "timed out"] = "ok"
    text: str = ""

    def __str__(self) -> str:
        return (
            f"Stub: {self.tool} "
            + {"ok": "returns a value", "error": "fails", "timed out": "times out"}[self.outcome]
        )
