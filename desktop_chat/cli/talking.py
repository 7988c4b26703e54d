"""The `ask` and `chat` commands."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click
from msgspec.structs import replace

from desktop_chat.cli import own_tools
from desktop_chat.cli.printer import TurnPrinter, explain
from desktop_chat.cli.terminal import say
from desktop_chat.config.profiles import AWS_ENVIRONMENT, Profile
from desktop_chat.conversation.notices import Remedy
from desktop_chat.conversation.options import TOOL_MODES
from desktop_chat.workspace import log_import, presets
from desktop_chat.workspace.accounts import Accounts
from desktop_chat.workspace.attaching import read_attachment
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import RUNNING_ELSEWHERE, ChatError
from desktop_chat.workspace.workspace import Workspace


async def prepare(workspace: Workspace, conversation_id: str | None, flags: dict[str, Any]) -> Chat:
    """The conversation to talk in, with the options that were given."""
    accounts = workspace.accounts
    if accounts.settings_error:
        raise accounts.settings_error
    entries = own_tools.entries_for(
        flags.pop("tool_files"), flags.pop("mcp_configs"), flags.pop("interpreter")
    )
    workspace.toolbox.allows_all = flags.pop("yes")
    paths, preset = flags.pop("attached", ()), flags.pop("preset", None)
    changes = {name: value for name, value in flags.items() if value is not None and value != ()}
    if "web_tools" in changes:
        changes["web_tools"] = tuple(f"web_{kind}" for kind in changes["web_tools"] if kind != "off")
    chat = workspace.new_chat() if conversation_id is None else workspace.open(conversation_id)
    # Before any option is saved, so that a refused command changes nothing.
    if chat.is_running_elsewhere:
        raise ChatError(RUNNING_ELSEWHERE)
    saved = presets.changes_for(workspace, preset) if preset else {}
    usual = saved.get("profile", chat.options.profile)
    profile = choose_profile(accounts, usual, changes.pop("profile", None), changes.pop("provider", None))
    if profile.reference != usual:
        changes = {"profile": profile.reference, "model": profile.model, **changes}
    if changes.get("web_tools") and profile.provider == "bedrock":
        raise click.UsageError("--web works with the Anthropic API only: Bedrock has no web tools.")
    changes = saved | changes
    if "temperature" in changes and profile.provider != "bedrock":
        raise click.UsageError(
            "--temperature works with Bedrock only: the Anthropic API no longer takes one."
        )
    await own_tools.start_tools(workspace.toolbox, entries)
    choices = (*TOOL_MODES, *chat.known_tools)
    if changes.get("tool_choice", "auto") not in choices:
        raise click.UsageError(f"--tool-choice must be one of: {', '.join(choices)}.")
    if not all(sequence.strip() for sequence in changes.get("stop_sequences", ())):
        raise click.UsageError("--stop needs more than white space.")
    origin = chat.conversation.origin
    if origin and origin.is_broken_along(chat.conversation.branch):
        question = "The API would reject this imported history. Repair it on a branch?"
        if not _agrees(workspace, question):
            raise click.UsageError(f"{question} Pass --yes to do so.")
        await log_import.repair(chat)
    chat.conversation.options = replace(chat.options, **changes)
    for path in paths:
        chat.outbox.attached.append(await read_attachment(chat, path, chat.outbox.attached))
    await chat.change_options()
    return chat


def _agrees(workspace: Workspace, question: str) -> bool:
    return workspace.toolbox.allows_all or (sys.stdin.isatty() and click.confirm(question, err=True))


def choose_profile(accounts: Accounts, current: str, name: str | None, provider: str | None) -> Profile:
    """The named one; or the conversation's own, or the first saved one, that is of the provider."""
    if name is not None:
        candidates = [accounts.named(name)]
    elif provider:
        candidates = [accounts.find(current), accounts.default_profile, *accounts.profiles, AWS_ENVIRONMENT]
    else:
        candidates = [accounts.find(current)]
    for profile in candidates:
        if profile and provider in (None, profile.provider):
            return profile
    kind = f"{provider} profile" if provider else "profile"
    wanted = name or ("" if provider else current)
    problem = f"There is no {kind} named “{wanted}”." if wanted else f"No {kind} is set up."
    if names := ", ".join(
        profile.name for profile in accounts.profiles if provider in (None, profile.provider)
    ):
        raise click.UsageError(f"{problem} Choose one with --profile: {names}.")
    raise click.UsageError(
        f"{problem} Set ANTHROPIC_API_KEY, use --provider bedrock, or add one in the window."
    )


def take_turn(runner: asyncio.Runner, workspace: Workspace, chat: Chat, text: str) -> bool:
    """Whether the turn reached an answer."""
    printer = TurnPrinter()
    workspace.listeners[:] = [printer]

    async def until_it_rests(action: Callable[[], object]) -> None:
        await chat.settled()
        with _interrupt_stops(chat):
            action()
            await chat.settled()

    attached, chat.outbox.attached = chat.outbox.attached, []
    runner.run(until_it_rests(partial(chat.send, text, attached)))
    notice = chat.notice
    if (
        notice
        and Remedy.ALLOW_FETCH in notice.remedies
        and _agrees(workspace, f"{notice.detail} {notice.text}")
    ):
        runner.run(until_it_rests(chat.allow_fetch))
    while run := next((run for run in chat.conversation.paused_runs() if run.pauses[-1].asks), None):
        runner.run(until_it_rests(partial(own_tools.answer, chat, run, own_tools.question_about(run))))
    if printer.error:
        raise printer.error
    printer.end_line()
    if chat.custody.has_unsaved_changes:
        # Raises if it fails again, as the notice would say that the conversation is saved.
        runner.run(chat.commit())
    if notice := chat.notice:
        explain(notice, chat.id, workspace.accounts.provider_of(chat.options))
    return notice is None


@contextmanager
def _interrupt_stops(chat: Chat) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    previous = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(chat.stop))
    # Python handles a signal only once the loop wakes, and another thread may be the one that gets it.
    waking = loop.create_task(_keep_waking())
    try:
        yield
    finally:
        waking.cancel()
        signal.signal(signal.SIGINT, previous)


async def _keep_waking() -> None:
    while True:  # noqa: ASYNC110
        await asyncio.sleep(0.2)


def converse(runner: asyncio.Runner, workspace: Workspace, chat: Chat) -> bool:
    """Turn after turn, until the input ends. Whether the last turn reached an answer."""
    is_interactive = sys.stdin.isatty()
    if is_interactive:
        say(f"Talking to {chat.model.name}. Ctrl+C stops a reply; Ctrl+D or “exit” leaves.")
    answered = True
    while (text := _next_line(is_interactive)) is not None:
        if text.strip():
            try:
                answered = take_turn(runner, workspace, chat, text)
            except ChatError as error:
                say(str(error))
                answered = False
    if chat.is_saved:
        say(f"Continue with: desktop-chat chat --continue {chat.id}")
    return answered


def _next_line(is_interactive: bool) -> str | None:
    if is_interactive:
        click.echo("> ", nl=False, err=True)
    try:
        line = sys.stdin.readline()
    except KeyboardInterrupt:
        return None
    return None if not line or line.strip() in ("exit", "quit", "/exit", "/quit") else line.rstrip("\r\n")
