"""Prints lists of conversations."""

import sys
from collections.abc import Iterable
from datetime import datetime
from itertools import starmap
from pathlib import Path

lazy from msgspec.structs import asdict

from desktop_chat.cli.failures import explained
from desktop_chat.cli.terminal import print_json, say, write
from desktop_chat.collector import collector_paused
from desktop_chat.config.paths import home_folder
from desktop_chat.workspace.browsing import current_summaries, headings
lazy from desktop_chat.conversation.tree import Summary
lazy from desktop_chat.workspace.import_process import PROGRESS_PREFIX
lazy from desktop_chat.workspace.importing import import_file
lazy from desktop_chat.workspace.workspace import Workspace


def list_conversations(*, as_json: bool) -> None:
    with explained():
        if as_json:
            print_summaries(current_summaries(home_folder()), as_json=True)
        else:
            _print_headings(headings(home_folder()))


def _print_headings(rows: Iterable[tuple[str, float, str]]) -> None:
    write(sys.stdout, "".join(starmap(heading, rows)))


def heading(conversation_id: str, updated: float, title: str) -> str:
    return f"{conversation_id}  {datetime.fromtimestamp(updated).isoformat(' ', 'minutes')}  {title}\n"


def iso_time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).astimezone().isoformat(timespec="seconds")


async def import_and_list(workspace: Workspace, path: Path, *, as_json: bool, shows_progress: bool) -> None:
    def tell(share: float) -> None:
        if shows_progress:
            say(f"{PROGRESS_PREFIX}{share:.3f}")

    # Reading makes millions of objects and no cycles, so collecting would only take time.
    with collector_paused():
        ids = await import_file(workspace, path, tell)
    summaries = {summary.id: summary for summary in workspace.summaries()}
    print_summaries([summaries[id_] for id_ in ids], as_json=as_json)


def print_summaries(summaries: list[Summary], *, as_json: bool) -> None:
    if as_json:
        print_json([{**asdict(item), "updated": iso_time(item.updated)} for item in summaries])
    else:
        _print_headings((item.id, item.updated, item.title) for item in summaries)
