"""The actions that pause, change and repeat calls and requests."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.breakpoints import Breakpoint, Stub
from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.options import Setup
from desktop_chat.conversation.request import build_request
from desktop_chat.conversation.runs import Pause, Run, Stage
from desktop_chat.loop import decisions
from desktop_chat.loop.sampling import sample
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import Action, ChatError

_SETUP_OPTIONS = ("system", "enabled_tools", "tools_on", "disabled_tools", "tool_choice", "profile")


async def set_breakpoint(chat: Chat, rule: Breakpoint, *, is_on: bool) -> None:
    others = tuple(other for other in chat.options.breakpoints if other != rule)
    await chat.change_options(breakpoints=(*others, rule) if is_on else others)


async def set_stub(chat: Chat, tool: str, stub: Stub | None) -> None:
    others = tuple(other for other in chat.options.stubs if other.tool != tool)
    await chat.change_options(stubs=(*others, stub) if stub else others)


def decide(chat: Chat, run_id: int, decision: decisions.Decision) -> None:
    """The turn goes on at once. While other calls of the reply are running, it joins them."""
    was_running = chat.is_running
    if not was_running:
        chat.custody.take()
    run = next((run for run in chat.conversation.paused_runs() if run.id == run_id), None)
    if run:
        decisions.apply(chat.journal, run, decision)
    if not was_running:
        _ = chat.start_turn(counts_on=True) if run else chat.custody.save()
    if run is None:
        raise ChatError("That call is no longer paused.")


def approve(chat: Chat, run: Run, decision: decisions.Decision, *, always: bool) -> None:
    """Runs this call, and the tool's other waiting calls, and stops asking: in this conversation, or ever."""
    tool = chat.tools.get(run.tool)
    pause = run.pauses[-1]
    is_as_seen = tool is not None and tool.fingerprint == pause.fingerprint
    asking = (other for other in chat.conversation.paused_runs() if other.pauses[-1].reason == "approval")
    others = [other for other in asking if other.tool == run.tool and other.id != run.id and is_as_seen]
    decide(chat, run.id, decision)
    if tool and is_as_seen and always:
        chat.toolbox.set_always_allowed(tool, True)
    elif tool and is_as_seen:
        chat.set_options(replace(chat.options, approved=(*chat.options.approved, tool.fingerprint)))
    for other in others:
        decide(chat, other.id, decisions.Proceed())


def run_again(chat: Chat, run: Run) -> Action:
    """On a branch, with the same arguments. The reply's other calls keep their results."""
    _reopen(chat, run, _fresh(run))
    return chat.start_turn()


def edit_and_branch(chat: Chat, run: Run, stage: Stage) -> Action:
    """Pauses a past call on a branch, before it ran or before its result was sent."""
    start = _fresh(run) if stage == "before" else replace(run, copy_of=run.id, altered=None, changes=[])
    tool = chat.tools.get(run.tool)
    pause = Pause(stage, "Editing on a new branch", time.time(), fingerprint=tool.fingerprint if tool else "")
    _reopen(chat, run, replace(start, state="held", pauses=[pause], left_head=chat.conversation.head))
    return chat.custody.save()


def _fresh(run: Run) -> Run:
    kept = (
        "id",
        "message",
        "position",
        "call_id",
        "tool",
        "arguments",
        "has_edited_arguments",
        "reports_edit",
    )
    return Run(**{name: getattr(run, name) for name in kept})


def _reopen(chat: Chat, run: Run, start: Run) -> None:
    conversation = chat.conversation
    if run.state != "done" or run.message not in conversation.branch[:-1]:
        raise ChatError("Only a call that has been answered can be repeated.")
    if chat.is_paused:
        raise ChatError("Answer or stop the paused call first.")
    if start.outcome is None and run.tool not in chat.tools and start.state != "held":
        raise ChatError(f"The tool {run.tool} is not on in this conversation.")
    chat.require_sendable(run.message)
    results = conversation.message(conversation.branch[conversation.branch.index(run.message) + 1])
    siblings = conversation.current_runs(run.message, results)
    chat.custody.take()
    chat.journal.stop_open_runs()
    chat.journal.move_head(run.message)
    for sibling in siblings:
        is_target = sibling.position == run.position
        chat.journal.add_run(start if is_target else replace(sibling, copy_of=sibling.copy_of or sibling.id))


def retry_with(chat: Chat, reply_id: int, **changes: Any) -> Action:
    """A new prompt or tool set applies only from a user message, so the reply's whole turn is retried."""
    conversation = chat.conversation
    chat.require_sendable(conversation.message(reply_id).parent)
    chat.custody.take()
    changes_setup = any(
        changes.get(name, getattr(chat.options, name)) != getattr(chat.options, name)
        for name in _SETUP_OPTIONS
    )
    chat.set_options(replace(chat.options, **changes))
    while changes_setup and not conversation.message(conversation.message(reply_id).parent).is_prompt:
        reply_id = conversation.message(reply_id).parent
    return chat.retry(reply_id)


def samples_as_sent(chat: Chat, attempt: Attempt) -> bool:
    """Once a conversation has moved to another profile, samples take its present model and options."""
    return attempt.account == chat.backend(chat.options).account


def sampling_cost(chat: Chat, attempt: Attempt, count: int) -> float | None:
    """With no help from the prompt cache, at the attempt's own token counts."""
    if attempt.cost is None:
        return None
    uncached = Usage(attempt.usage.total_input, attempt.usage.output)
    each = chat.backend(chat.options).price(attempt.model, uncached)
    return each and each * count


def sample_request(
    chat: Chat, attempt: Attempt, setup: Setup, count: int, tell: Callable[[Attempt], None]
) -> Action:
    """Sends the attempt's request again `count` times, with this set-up."""
    if chat.is_paused:
        raise ChatError("Answer or stop the paused call first.")
    chat.custody.take()
    journal, conversation = chat.journal, chat.conversation
    is_as_sent = samples_as_sent(chat, attempt)
    options = (
        replace(chat.options, model=attempt.model, tool_choice="auto", tools_on=True)
        if is_as_sent
        else chat.options
    )
    backend = chat.backend(options)

    async def work() -> None:
        branch = await journal.messages(conversation.path_to(attempt.parent))
        request = await asyncio.to_thread(
            build_request, branch, setup, options, backend.model, backend.account, backend.provider
        )
        request = request.with_settings(attempt.settings) if is_as_sent else request
        await sample(journal, backend, request, attempt.parent, count, tell)

    return chat.custody.start(work)
