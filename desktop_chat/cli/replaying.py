"""The `replay` command."""

import asyncio
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from desktop_chat.cli import own_tools
from desktop_chat.cli.talking import choose_profile
from desktop_chat.cli.terminal import say, write
from desktop_chat.conversation.options import Options
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.samples import NO_CALL
from desktop_chat.conversation.wording import counted, one_line
from desktop_chat.loop.decisions import Proceed
from desktop_chat.workspace import debugger
from desktop_chat.workspace.archives import archived_head
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.importing import import_file
from desktop_chat.workspace.replay import Course, LiveReplay, Replay, ToolReplay, call_line
from desktop_chat.workspace.workspace import Workspace


def replay(
    runner: asyncio.Runner, workspace: Workspace, source: str, count: int, flags: dict[str, Any]
) -> bool:
    """Whether all is as recorded. `count` is the number of live runs; 0 replays the tools."""
    branches = runner.run(_branches(workspace, source))
    entries = own_tools.entries_for(flags["tool_files"], flags["mcp_configs"], flags["interpreter"])
    workspace.toolbox.allows_all = flags["yes"]
    runner.run(own_tools.start_tools(workspace.toolbox, entries))
    verdicts = []
    for chat, head in branches:
        if len(branches) > 1:
            _print(f"{chat.id}  {chat.conversation.summary.title}")
        if count:
            verdicts.append(
                runner.run(_live(LiveReplay(chat, head), _options(workspace, chat, flags), count))
            )
        else:
            verdicts.append(_tools(runner, ToolReplay(chat, head)))
    return all(verdicts)


async def _branches(workspace: Workspace, source: str) -> list[tuple[Chat, int | None]]:
    path = Path(source)
    if source.isalnum() and not await asyncio.to_thread(path.is_file):
        return [(workspace.open(source), None)]
    ids = await import_file(workspace, path)
    head = await asyncio.to_thread(archived_head, path)
    return [(workspace.open(id_), head) for id_ in ids]


def _options(workspace: Workspace, chat: Chat, flags: dict[str, Any]) -> Options:
    accounts, options = workspace.accounts, chat.options
    if accounts.settings_error:
        raise accounts.settings_error
    own = accounts.find(options.profile) or accounts.default_profile
    profile = choose_profile(accounts, own.reference if own else "", flags["profile"], flags["provider"])
    if profile.reference != options.profile:
        options = replace(options, profile=profile.reference, model=profile.model)
    return replace(options, **{name: flags[name] for name in ("model", "system") if flags[name] is not None})


def _tools(runner: asyncio.Runner, replay: ToolReplay) -> bool:
    chat = replay.chat

    async def until_it_rests(action: Callable[[], object]) -> Run | None:
        action()
        return await replay.next_pause()

    runner.run(replay.load())
    if not replay.recorded:
        _print("There is no tool call to replay.")
        return True
    run = runner.run(until_it_rests(partial(replay.start, goes_back=True)))
    while run:
        if run.pauses[-1].asks:
            decide: Callable[[], object] = partial(own_tools.answer, chat, run, own_tools.question_about(run))
        else:
            decide = partial(debugger.decide, chat, run.id, Proceed())
        run = runner.run(until_it_rests(decide))
    _require_complete(replay)
    for change in replay.changes:
        _print(f"Changed: {call_line(change.call)}\n{change.diff}\n")
    if unanswered := sum(recorded.description is None for recorded in replay.recorded):
        say(f"{counted(unanswered, 'call')} had no recorded result to compare with.")
    _print(f"{counted(len(replay.recorded), 'call')} replayed, {len(replay.changes)} changed.")
    return not replay.changes


async def _live(replay: LiveReplay, options: Options, count: int) -> bool:
    await replay.load()
    await replay.start(options, count)
    _require_complete(replay)
    recorded = replay.recorded_course
    _print(f"Recorded\n{_steps(recorded)}")
    for course, times in Counter(replay.courses).most_common():
        verdict = "as recorded" if course == recorded else "stopped" if course.problem else "different"
        _print(f"{times} of {len(replay.courses)}: {verdict}\n{_steps(course)}")
    _print(f"{counted(len(replay.courses), 'run')} with {options.model}. Cost: {replay.cost}")
    return all(course == recorded for course in replay.courses)


def _steps(course: Course) -> str:
    lines = [
        "Answer" if tools == NO_CALL else f"{tools} {one_line(text, 300)}" for tools, text in course.path
    ]
    return "".join(f"  {line}\n" for line in [*lines, course.problem] if line)


def _require_complete(replay: Replay) -> None:
    if problem := replay.chat.custody.problem:
        raise ChatError(f"{problem.text} {problem.detail}")
    if not replay.is_complete:
        raise ChatError("The replay was stopped.")


def _print(text: str) -> None:
    write(sys.stdout, text + "\n")
