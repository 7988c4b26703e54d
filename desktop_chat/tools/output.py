"""From what a tool returned to what the model is sent."""

from collections.abc import Callable

from desktop_chat.conversation.blocks import JSON_MARK, Block, is_blank_text, json_block, text_block
from desktop_chat.conversation.history import NO_OUTPUT
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.wording import one_line
from desktop_chat.tools.protocol import Blocks
lazy from desktop_chat.media.images import fit_image

MAX_SENT_CHARACTERS = 100_000
MAX_LOG_CHARACTERS = 100_000
_GAP = "\n… (cut) …\n"


def appended_log(log: str, text: str) -> str:
    """Past the limit the middle goes: the start shows what began, and the end how it ended."""
    log += text
    half = MAX_LOG_CHARACTERS // 2
    return log if len(log) <= MAX_LOG_CHARACTERS + len(_GAP) else log[:half] + _GAP + log[-half:]


class RunReport:
    """Puts what a tool reports in its run's record, which is saved with the result."""

    def __init__(self, run: Run, changed: Callable[[Run], None]) -> None:
        self._run, self._changed = run, changed

    def log(self, text: str) -> None:
        self._run.log = appended_log(self._run.log, text)
        self._tell()

    def progress(self, text: str) -> None:
        self._run.progress = one_line(text, 200)
        self._tell()

    def _tell(self) -> None:
        if self._run.state == "running":
            self._changed(self._run)


def as_blocks(value: object) -> list[Block]:
    if isinstance(value, Blocks):
        return value.content
    return [text_block(value) if isinstance(value, str) else json_block(value)]


def prepare_result(run: Run) -> None:
    """Works out what the model is sent. May take a while for images."""
    sent, run.changes = fit_for_model(run.content)
    if run.has_edited_arguments and run.reports_edit and run.stand_in != "Supplied":
        note = f"Note: the user changed this call's arguments to {to_wire(run.arguments).decode()}"
        sent = [text_block(note[:MAX_SENT_CHARACTERS]), *sent]
    run.altered = None if sent == run.returned else sent


def fit_for_model(returned: list[Block]) -> tuple[list[Block], list[str]]:
    """The blocks to send, and what had to change. May take a while for images."""
    sent, changes = [], []
    room = MAX_SENT_CHARACTERS
    for block in returned:
        kind = block.get("type")
        if kind == "text":
            text = str(block.get("text", ""))
            mark = {JSON_MARK: True} if block.get(JSON_MARK) and len(text) <= room else {}
            sent.append(text_block(text[: max(room, 0)]) | mark)
            room -= len(text)
        elif kind == "image":
            sent.append(fit_image(block))
            if sent[-1] != block:
                changes.append("An image was changed to fit the API's limits.")
        elif kind in ("document", "search_result"):
            sent.append(block)
        else:
            sent.append(text_block(f"(Content of type {kind} cannot be sent to the model.)"))
            changes.append(f"Content of type {kind} was replaced by a note.")
    if room < 0:
        cut = f"Cut to the first {MAX_SENT_CHARACTERS:,} of {MAX_SENT_CHARACTERS - room:,} characters."
        sent.append(text_block(f"({cut})"))
        changes.append(cut)
    return [block for block in sent if not is_blank_text(block)] or [text_block(NO_OUTPUT)], changes
