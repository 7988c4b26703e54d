"""Where a conversation stands while no turn is running. Derived from its records, so a restart keeps it."""

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.blocks import is_blank_text, is_thinking
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.notices import Notice, Remedy, stop_notice
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.tree import Conversation
from desktop_chat.conversation.wording import counted


def pause_label(run: Run) -> str:
    if run.pause and run.pause.asks:
        return f"{run.tool} is waiting for your {run.pause.asks}"
    is_before = run.pause is not None and run.pause.stage == "before"
    return f"Paused before {run.tool}" if is_before else f"Paused on the result of {run.tool}"


def reply_notice(message: Message) -> Notice | None:
    if message.reply is None:
        return None
    is_empty = all(is_blank_text(block) or is_thinking(block) for block in message.content)
    return stop_notice(message.reply, is_empty=is_empty)


def failures_before(conversation: Conversation, parent_id: int, following: Message | None) -> list[Attempt]:
    """The failed attempts that led up to `following`, or that are the last word after the parent."""
    failures: list[Attempt] = []
    for attempt in conversation.attempts(parent_id):
        if attempt.failure and not attempt.is_sample:
            failures.append(attempt)
        elif attempt.reply is not None:
            if following and attempt.reply == following.id:
                break
            failures = []
    return failures


def unfinished_notice(conversation: Conversation) -> Notice | None:
    """Why the last turn did not reach an answer, or None if it did."""
    last = conversation.last
    if last is None:
        return None
    if conversation.origin and conversation.origin.is_broken_along(conversation.branch):
        errors = counted(len(conversation.origin.errors), "error")
        text = f"The API would reject this history: it has {errors}."
        return Notice(
            text,
            "Repairing makes a branch, and keeps this one as it is.",
            (Remedy.PROBLEMS, Remedy.REPAIR),
            True,
        )
    if failures := failures_before(conversation, last.id, None):
        return failures[-1].failure
    if paused := conversation.paused_runs():
        return Notice(f"{pause_label(paused[0])}.", "Open the conversation in the window to go on.")
    if last.is_prompt:
        return Notice("This message has no reply yet.", "", (Remedy.RETRY,))
    if last.is_imported and (last.role == "user" or last.calls):
        return Notice("The log ends here, before the model's answer.", "", (Remedy.CONTINUE,))
    reply = conversation.message(last.parent) if last.is_results else last
    if notice := reply_notice(reply):
        return notice
    if reply is last and not last.calls and not last.continues_turn:
        return None
    return Notice(_why_halted(conversation, reply, last), "", (Remedy.CONTINUE,))


def _why_halted(conversation: Conversation, reply: Message, last: Message) -> str:
    outcomes = {run.outcome for run in conversation.current_runs(reply.id, last)}
    if "interrupted" in outcomes:
        return "The app closed while tools were running. They were not run again."
    if "stopped" in outcomes:
        return "You stopped this turn while tools were running."
    rounds = sum(message.role == "assistant" for message in conversation.last_turn())
    if rounds >= conversation.options.round_limit:
        return f"Stopped at the round limit, after {rounds} rounds."
    return "The turn stopped before the model's answer."
