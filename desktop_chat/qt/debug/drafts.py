"""What the user has typed at a pause. It outlives the editor, which is destroyed when it scrolls away."""

from typing import Literal

from msgspec import Struct

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.blocks import text_block, text_of
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.stream import problem_with_arguments
from desktop_chat.loop.decisions import Answer, Decision, Deny, Proceed
from desktop_chat.workspace.custody import ChatError

Mode = Literal["arguments", "output", "result", "reason"]
"""What is shown: the arguments, the tool's output, a result being written, or a reason to deny."""


class PauseDraft(Struct):
    mode: Mode
    texts: dict[Mode, str]
    is_error: bool
    reports_edit: bool
    _first: dict[Mode, str] = {}

    @classmethod
    def of(cls, run: Run, fragment: str | None) -> PauseDraft:
        is_unreadable = fragment is not None and not run.has_edited_arguments
        texts: dict[Mode, str] = {
            "arguments": str(fragment) if is_unreadable else jsontext.pretty(run.arguments),
            "result": jsontext.well_formed(text_of(run.content, "\n")),
            "reason": "",
        }
        mode: Mode = "arguments" if run.outcome is None else "result" if run.left_head else "output"
        mode = "result" if run.pause and run.pause.asks == "result" else mode
        return cls(mode, texts, run.failed, run.reports_edit, {**texts})

    @property
    def is_edited(self) -> bool:
        return self.texts.get(self.mode) != self._first.get(self.mode)

    def decision(self, run: Run, *, step: bool) -> Decision:
        """Raises ChatError if the arguments were edited into something that is not a JSON object."""
        text = self.texts.get(self.mode, "")
        match self.mode:
            case "reason":
                return Deny(text.strip())
            case "result" if run.outcome is None or self.is_edited or self.is_error != run.failed:
                others = [block for block in run.content if block.get("type") != "text"]
                return Answer([text_block(text), *others], self.is_error, step)
            case "arguments" if problem := problem_with_arguments(text):
                if self.is_edited:
                    raise ChatError(f"The arguments cannot be read: {problem}.")
            case "arguments":
                return Proceed(step, jsontext.parse(text), self.reports_edit)
        return Proceed(step)
