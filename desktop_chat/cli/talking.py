"""The `ask` and `chat` commands."""

import asyncio
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from desktop_chat.cli.printer import TurnPrinter, explain
from desktop_chat.cli.terminal import say
from desktop_chat.conversation.options import TOOL_MODES
from desktop_chat.workspace.chat import RUNNING_ELSEWHERE, Chat, ChatError
from desktop_chat.workspace.workspace import Workspace


async def prepare(workspace: Workspace, conversation_id: str | None, flags: dict[str, Any]) -> Chat:
    """The conversation to talk in, with the options that were given."""
    accounts = workspace.accounts
    if accounts.settings_error:
        raise accounts.settings_error
    changes = {name: value for name, value in flags.items() if value is not None and value != ()}
    changes.pop("provider", None)
    chat = workspace.new_chat() if conversation_id is None else workspace.open(conversation_id)
    # Before any option is saved, so that a refused command changes nothing.
    if chat.is_running_elsewhere:
        raise ChatError(RUNNING_ELSEWHERE)
    name = changes.get("profile", chat.options.profile)
    profile = accounts.find(name)
    if profile is None:
        names = ", ".join(profile.name for profile in accounts.profiles)
        problem = f"There is no profile named “{name}”." if name else "No profile is set up."
        remedy = (
            f"Choose one with --profile: {names}."
            if names
            else "Set ANTHROPIC_API_KEY, or add one in the window."
        )
        raise click.UsageError(f"{problem} {remedy}")
    if name != chat.options.profile:
        changes.setdefault("model", profile.model)
    choices = (*TOOL_MODES, *workspace.tools)
    if changes.get("tool_choice", "auto") not in choices:
        raise click.UsageError(f"--tool-choice must be one of: {', '.join(choices)}.")
    if not all(sequence.strip() for sequence in changes.get("stop_sequences", ())):
        raise click.UsageError("--stop needs more than white space.")
    await chat.change_options(**changes)
    return chat


async def take_turn(workspace: Workspace, chat: Chat, text: str) -> bool:
    """Whether the turn reached an answer."""
    printer = TurnPrinter()
    workspace.listeners[:] = [printer]
    await chat.settled()
    with _interrupt_stops(chat):
        await chat.send(text)
    if printer.error:
        raise printer.error
    printer.end_line()
    if notice := chat.notice:
        explain(notice, chat.id)
    return notice is None


@contextmanager
def _interrupt_stops(chat: Chat) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    previous = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(chat.stop))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def converse(runner: asyncio.Runner, workspace: Workspace, chat: Chat) -> bool:
    """Turn after turn, until the input ends. Whether the last turn reached an answer."""
    is_interactive = sys.stdin.isatty()
    if is_interactive:
        say(f"Talking to {chat.model.name}. Ctrl+C stops a reply; Ctrl+D or “exit” leaves.")
    answered = True
    while (text := _next_line(is_interactive)) is not None:
        if text.strip():
            try:
                answered = runner.run(take_turn(workspace, chat, text))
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
