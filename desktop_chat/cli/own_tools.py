"""--tools and --mcp, and asking before those tools run."""

import sys
from pathlib import Path

import click

from desktop_chat.cli.terminal import BadInput, plain, say
from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.wording import arguments_line
from desktop_chat.loop.decisions import Answer, Deny, Proceed
from desktop_chat.tools.mcp.config import McpConfigError, parse_config
from desktop_chat.tools.python.survey import ToolFileError, survey
from desktop_chat.workspace import debugger
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.sources import Entry, FileEntry, ServerEntry, what_it_starts
from desktop_chat.workspace.toolbox import Toolbox

NO_TERMINAL = "There was no terminal to ask on."


def entries_for(files: tuple[Path, ...], configs: tuple[Path, ...], interpreter: str) -> list[Entry]:
    """Reads and shows them. Nothing is run yet."""
    return [
        *(_file_entry(path, interpreter) for path in files),
        *(e for path in configs for e in _server_entries(path)),
    ]


def _file_entry(path: Path, interpreter: str) -> FileEntry:
    try:
        main_program = survey(path).main_program
    except ToolFileError as error:
        raise BadInput(plain(str(error))) from error
    definitions_only = True
    if main_program:
        say(
            "\n".join(
                [f"{path} has a main program:", *(f"{number:>5}  {text}" for number, text in main_program)]
            )
        )
        definitions_only = not (sys.stdin.isatty() and click.confirm("Run these lines too?", err=True))
        say("Loading its definitions only." if definitions_only else "Loading the whole file.")
    return FileEntry(str(path.resolve()), interpreter, definitions_only)


def _server_entries(path: Path) -> list[ServerEntry]:
    try:
        configs = parse_config(path.read_bytes())
    except (McpConfigError, OSError) as error:
        raise BadInput(plain(f"{path}: {error}")) from error
    for config in configs:
        say("\n  ".join([f"MCP server {config.name}", *what_it_starts(config)]))
    return [ServerEntry(config) for config in configs]


async def start_tools(toolbox: Toolbox, entries: list[Entry]) -> None:
    """A broken server is reported and left out. A broken file that was asked for is a wrong call."""
    for entry in entries:
        await toolbox.add(entry, is_saved=False)
    await toolbox.ready()
    built_in = {listing.own_name for listing in toolbox.built_in}
    for slot in toolbox.slots.values():
        if slot.problem and isinstance(slot.entry, FileEntry) and not slot.is_saved and not slot.listings:
            raise BadInput(plain(slot.problem))
        if slot.problem or slot.is_starting:
            say(slot.complaint or f"{slot.entry.name} is still starting, so its tools are left out.")
        for item in slot.listings:
            if item.is_withheld or item.tool.name != item.own_name or item.tool.name in built_in:
                say(f"{item.tool.name} ({slot.entry.name}): {item.notes[0]}")


def question_about(run: Run) -> str | None:
    """What the user types, or None where there is no terminal. Blocks."""
    if not sys.stdin.isatty():
        return None
    call = plain(f"{run.tool}({arguments_line(run.arguments, 100_000)})")
    if run.pauses[-1].asks == "result":
        return str(click.prompt(f"The result of {call}", err=True))
    choices = click.Choice(["y", "n", "c", "a"], case_sensitive=False)
    question = f"Run {call} from {plain(run.source)}? [y]es, [n]o, in this [c]onversation, [a]lways"
    return str(click.prompt(question, type=choices, default="n", show_choices=False, err=True))


def answer(chat: Chat, run: Run, typed: str | None) -> None:
    if typed is None:
        remedy = " Pass --yes to allow it." if run.pauses[-1].asks == "approval" else ""
        say(f"{run.tool} was denied. {NO_TERMINAL}{remedy}")
        debugger.decide(chat, run.id, Deny(NO_TERMINAL))
    elif run.pauses[-1].asks == "result":
        debugger.decide(chat, run.id, Answer([text_block(typed)]))
    elif typed in "ca":
        debugger.approve(chat, run, Proceed(), always=typed == "a")
    else:
        debugger.decide(chat, run.id, Proceed() if typed == "y" else Deny())
