"""The commands and their arguments. Their work is imported lazily, so `--help` is instant."""

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from desktop_chat import __version__
from desktop_chat.cli import backups
lazy from desktop_chat.cli import listing, replaying, talking
lazy from desktop_chat.cli.checking import check_file
lazy from desktop_chat.cli.opening import opened_workspace
lazy from desktop_chat.cli.searching import search_and_print
lazy from desktop_chat.cli.terminal import safe_json
lazy from desktop_chat.config.paths import write_private
lazy from desktop_chat.workspace.exports import export_text

Command = Callable[..., None]

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_MODEL_OPTIONS = (
    click.option("--profile", metavar="NAME", help="A saved profile, or Sample."),
    click.option(
        "--provider",
        type=click.Choice(["anthropic", "bedrock"]),
        help="A saved profile of this kind, or the environment.",
    ),
    click.option("--model", metavar="ID", help="The model, in place of the profile's."),
    click.option("--system", metavar="TEXT", help="The system prompt."),
)
_TOOL_OPTIONS = (
    click.option(
        "--tools",
        "tool_files",
        type=_FILE,
        multiple=True,
        metavar="FILE.py",
        help="Its functions become tools.",
    ),
    click.option(
        "--python",
        "interpreter",
        default="",
        metavar="PATH",
        help="The interpreter or environment for --tools.",
    ),
    click.option(
        "--mcp",
        "mcp_configs",
        type=_FILE,
        multiple=True,
        metavar="CONFIG.json",
        help="Start these MCP servers.",
    ),
    click.option(
        "--yes", is_flag=True, help="Run your own tools, and web fetch beside them, without asking."
    ),
)
_TURN_OPTIONS = (
    click.option("--continue", "conversation_id", metavar="ID", help="Go on with this conversation."),
    click.option("--preset", metavar="NAME", help="A saved set of prompt, model and tools."),
    *_MODEL_OPTIONS,
    click.option(
        "--attach",
        "attached",
        type=click.Path(path_type=Path),
        multiple=True,
        metavar="FILE",
        help="An image, a PDF or a text file; may repeat.",
    ),
    click.option(
        "--web",
        "web_tools",
        type=click.Choice(["search", "fetch", "off"]),
        multiple=True,
        help="Anthropic's web tools; may repeat.",
    ),
    click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="The output limit of each reply."),
    click.option(
        "--stop", "stop_sequences", multiple=True, metavar="TEXT", help="A stop sequence; may repeat."
    ),
    click.option("--temperature", type=click.FloatRange(0, 1), metavar="T", help="Bedrock only."),
    click.option("--tool-choice", metavar="auto|any|none|NAME", help="For the turn's first request."),
    click.option("--short/--no-short", "short_answers", default=None, help="Print only the shortest answer."),
    *_TOOL_OPTIONS,
)


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


_turn_options = _options(*_TURN_OPTIONS)


class _Commands(click.Group):
    def resolve_command(self, context: click.Context, arguments: list[str]) -> Any:
        """A file alone, as a file manager passes it, is opened."""
        is_file = len(arguments) == 1 and arguments[0] not in self.commands and Path(arguments[0]).is_file()
        return super().resolve_command(context, ["open", *arguments] if is_file else arguments)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="Desktop Chat")
def cli() -> None:
    """A chat for Claude in which every tool call can be seen. With no command, opens the window."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8-sig" if stream is sys.stdin else "utf-8", errors="replace")


cli.add_command(backups.backup)
cli.add_command(backups.restore)


@cli.command("open")
@click.argument("target", metavar="ID|FILE")
@click.pass_obj
def open_conversation(open_window: Callable[[str | Path | bytes], int], target: str) -> None:
    """Open the window on a conversation or a log. FILE may be - for standard input."""
    if target.isalnum() and not Path(target).exists():
        sys.exit(open_window(target))
    if target != "-" and not Path(target).is_file():
        raise click.UsageError(f"There is no file {target!r}.")
    sys.exit(open_window(sys.stdin.buffer.read() if target == "-" else Path(target)))


@cli.command("import")
@click.argument("path", metavar="FILE", type=click.Path(allow_dash=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.option("--progress", is_flag=True, help="Print the share that is stored, on stderr.")
def import_conversations(path: Path, as_json: bool, progress: bool) -> None:
    """Store a log or an archive as conversations. FILE may be - for standard input."""
    with opened_workspace() as (runner, workspace):
        runner.run(listing.import_and_list(workspace, path, as_json=as_json, shows_progress=progress))


@cli.command()
@click.argument("path", metavar="FILE", type=click.Path(allow_dash=True, path_type=Path))
@click.option("--fix", is_flag=True, help="Print the repaired request.")
@click.option("--json", "as_json", is_flag=True, help="Print the problems as JSON.")
def check(path: Path, fix: bool, as_json: bool) -> None:
    """Say why the API would reject a log, or what an API error means. FILE may be - for standard input."""
    sys.exit(check_file(path, fix=fix, as_json=as_json))


@cli.command()
@click.argument("text")
@_turn_options
def ask(text: str, conversation_id: str | None, **flags: Any) -> None:
    """Take one turn: the answer on stdout, tool activity on stderr. TEXT may be - for standard input."""
    text = sys.stdin.read() if text == "-" else text
    with opened_workspace() as (runner, workspace):
        conversation = runner.run(talking.prepare(workspace, conversation_id, flags))
        answered = talking.take_turn(runner, workspace, conversation, text)
    backups.back_up_if_due()
    sys.exit(0 if answered else 1)


@cli.command()
@_turn_options
def chat(conversation_id: str | None, **flags: Any) -> None:
    """Talk turn after turn, until you leave."""
    with opened_workspace() as (runner, workspace):
        conversation = runner.run(talking.prepare(workspace, conversation_id, flags))
        answered = talking.converse(runner, workspace, conversation)
    backups.back_up_if_due()
    sys.exit(0 if answered else 1)


@cli.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
def list_conversations(as_json: bool) -> None:
    """List conversations, newest first."""
    listing.list_conversations(as_json=as_json)


@cli.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    metavar="N",
    help="Conversations to print.",
)
def search(words: tuple[str, ...], as_json: bool, limit: int) -> None:
    """Find text, tool names, arguments and results in all conversations, whatever their case and accents."""
    search_and_print(" ".join(words), limit, as_json=as_json)


@cli.command()
@click.argument("conversation_id", metavar="ID", required=False)
@click.option("--all", "everything", is_flag=True, help="Every conversation, as a zip. Needs -o.")
@backups.progress_option
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["anthropic", "converse", "har", "markdown", "python", "curl", "archive"]),
    default="anthropic",
    show_default=True,
)
@click.option("-o", "--output", type=click.Path(dir_okay=False, readable=False), default="-", metavar="FILE")
@click.option(
    "--request", type=click.IntRange(1), metavar="N", help="For python and curl.  [default: the last]"
)
def export(
    conversation_id: str | None,
    everything: bool,
    progress: bool,
    format_name: str,
    output: str,
    request: int | None,
) -> None:
    """Print a conversation as a request body, HTTP traffic, Markdown, a script or an archive."""
    if everything == (conversation_id is not None):
        raise click.UsageError("Give either an ID or --all.")
    if conversation_id is None:
        backups.export_all(output, shows_progress=progress)
        return
    with opened_workspace() as (runner, workspace):
        text = safe_json(runner.run(export_text(workspace, conversation_id, format_name, request)))
        if (
            output == "-"
            or Path(output).is_symlink()
            or (Path(output).exists() and not Path(output).is_file())
        ):
            with click.open_file(output, "w", "utf-8") as file:
                file.write(text)
        else:
            # In one step, so that a failed export leaves an existing file alone.
            write_private(Path(output), text)


@cli.command()
@click.argument("source", metavar="ID|FILE")
@click.option("--live", is_flag=True, help="Today's model and prompt against the recorded results.")
@click.option("-n", "count", type=click.IntRange(1), metavar="N", help="How many live runs.  [default: 1]")
@_options(*_MODEL_OPTIONS, *_TOOL_OPTIONS)
def replay(source: str, live: bool, count: int | None, **flags: Any) -> None:
    """Run the recorded calls against today's tools, and report each result that changed."""
    if count and not live:
        raise click.UsageError("-n needs --live.")
    with opened_workspace() as (runner, workspace):
        is_same = replaying.replay(runner, workspace, source, (count or 1) if live else 0, flags)
    sys.exit(0 if is_same else 1)
