"""The commands for backups and for exporting everything."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any
lazy import asyncio

import click

from desktop_chat.cli.terminal import BadInput, plain, say
lazy from desktop_chat.cli.listing import print_summaries
lazy from desktop_chat.cli.opening import opened_workspace
lazy from desktop_chat.config.paths import home_folder
lazy from desktop_chat.conversation.wording import counted, size
lazy from desktop_chat.workspace import backups, restoring
lazy from desktop_chat.workspace.errors import EXPECTED_ERRORS
lazy from desktop_chat.workspace.everything import export_everything
lazy from desktop_chat.workspace.import_process import PROGRESS_PREFIX

progress_option = click.option("--progress", is_flag=True, help="Print the share that is done, on stderr.")


@click.command()
@click.option("--list", "lists", is_flag=True, help="List the backups, newest first.")
def backup(lists: bool) -> None:
    """Back up all conversations now, unless nothing has changed."""
    if lists:
        for each in _without_workspace(backups.list_backups):
            print(f"{each.path.name}  {each.when}  {size(each.size)}")
        return
    with opened_workspace() as (runner, workspace):
        if made := runner.run(backups.back_up(workspace.folder)):
            print(made.path)
        else:
            say("There is nothing new to back up.")


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--from", "name", metavar="BACKUP", help="A name from backup --list.  [default: the newest]")
@click.option("--list", "lists", is_flag=True, help="Only list what is missing.")
@click.option("--all", "everything", is_flag=True, help="Bring back all that is missing.")
@click.option(
    "--damaged", is_flag=True, help="Set a damaged database aside, and put the backup in its place."
)
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@progress_option
def restore(
    ids: tuple[str, ...],
    name: str | None,
    lists: bool,
    everything: bool,
    damaged: bool,
    as_json: bool,
    progress: bool,
) -> None:
    """Bring conversations back from a backup. Nothing is overwritten."""
    if [bool(ids), lists, everything, damaged].count(True) != 1:
        raise click.UsageError("Give IDs, or one of --list, --all and --damaged.")
    chosen = _without_workspace(
        lambda folder: backups.find_backup(folder, name) if name else backups.newest_sound(folder)
    )
    if chosen is None:
        raise BadInput("There is no sound backup.")
    if damaged:
        aside = _without_workspace(lambda folder: backups.replace_damaged(folder, chosen))
        say(f"Restored the backup of {chosen.when}. The damaged file is kept as {aside}.")
        return
    with opened_workspace() as (runner, workspace):
        if lists:
            summaries = [
                each.summary
                for each in runner.run(restoring.contents(workspace.folder, chosen))
                if each.is_missing
            ]
        else:
            back = runner.run(restoring.bring_back(workspace.folder, chosen, ids, _teller(progress)))
            summaries = [summary for summary in workspace.summaries() if summary.id in back]
        if not summaries and not as_json:
            say(f"Nothing in the backup of {chosen.when} is missing. Name an older one with --from.")
        print_summaries(summaries, as_json=as_json)


def export_all(output: str, *, shows_progress: bool) -> None:
    if output == "-":
        raise click.UsageError("--all needs -o FILE.")
    with opened_workspace() as (runner, workspace):
        ids = runner.run(export_everything(workspace, Path(output), _teller(shows_progress)))
    say(f"Exported {counted(len(ids), 'conversation')} to {output}.")


def back_up_if_due() -> None:
    """For the end of a command that has done its work, so a failure is only a warning."""
    try:
        _without_workspace(backups.back_up_if_due)
    except BadInput as error:
        say(f"Warning: {error.message}")


def _without_workspace[T](work: Callable[[Path], Coroutine[Any, Any, T]]) -> T:
    try:
        return asyncio.run(work(home_folder()))
    except (*EXPECTED_ERRORS, OSError) as error:
        raise BadInput(plain(str(error))) from error


def _teller(shows_progress: bool) -> Callable[[float], None]:
    return lambda share: say(f"{PROGRESS_PREFIX}{share:.3f}") if shows_progress else None
