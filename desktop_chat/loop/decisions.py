"""What the user can decide about a paused call. Each decision changes its record; the loop then goes on."""

import time
from typing import Any

from msgspec import Struct

from desktop_chat.conversation.blocks import Block, text_block
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.runs import Edit, Outcome, Run
from desktop_chat.loop.journal import Journal


class Proceed(Struct, frozen=True):
    """Run the call, or send its result."""

    step: bool = False
    arguments: Any = None
    reports_edit: bool = True


class Answer(Struct, frozen=True):
    """This result, in place of running the call or in place of what it returned."""

    content: list[Block]
    is_error: bool = False
    step: bool = False


class Deny(Struct, frozen=True):
    reason: str = ""


Decision = Proceed | Answer | Deny


def apply(journal: Journal, run: Run, decision: Decision) -> None:
    pause = run.pause
    assert pause
    conversation = journal.conversation
    conversation.summary.calls += run.left_head is not None and run.copy_of is None
    pause.ended, run.state, run.left_head = time.time(), "waiting", None
    run.is_stepping = not isinstance(decision, Deny) and decision.step
    match decision:
        case Proceed(_, arguments, reports_edit) if pause.stage == "before" and arguments is not None:
            message = conversation.message(run.message)
            was_unreadable = message.reply is not None and run.position in message.reply.fragments
            written = message.content[run.position].get("input")
            run.has_edited_arguments = was_unreadable or to_wire(arguments) != to_wire(written)
            run.arguments, run.reports_edit = arguments, reports_edit
        case Answer(content, is_error):
            run.stand_in = "Supplied" if run.outcome is None else run.stand_in
            _answer(run, "error" if is_error else "ok", content)
        case Deny(reason):
            what = "this call, so it was not run" if run.outcome is None else "you this call's result"
            because = f" Reason: {reason}" if reason.strip() else ""
            _answer(run, "denied", [text_block(f"The user denied {what}.{because}")])
    journal.save_run(run)
    journal.decided.set()


def _answer(run: Run, outcome: Outcome, content: list[Block]) -> None:
    if run.outcome is None:
        run.returned = content
    else:
        run.edit = Edit(content, run.edit.original_outcome if run.edit else run.outcome)
    run.outcome = outcome
