"""Prints lists of conversations."""

import sys
from datetime import datetime
from pathlib import Path

import msgspec

from desktop_chat.cli.terminal import safe_json, say, write
from desktop_chat.collector import collector_paused
from desktop_chat.conversation.jsontext import pretty
from desktop_chat.conversation.tree import Summary
from desktop_chat.workspace.workspace import Workspace


async def current_summaries(workspace: Workspace) -> list[Summary]:
    """After recovery, or a conversation whose process died would be listed as running."""
    workspace.recover()
    return sorted(workspace.summaries(), key=lambda summary: -summary.updated)


async def import_and_list(workspace: Workspace, path: Path, *, as_json: bool, shows_progress: bool) -> None:
    from desktop_chat.workspace.import_process import PROGRESS_PREFIX
    from desktop_chat.workspace.importing import import_file

    def tell(share: float) -> None:
        if shows_progress:
            say(f"{PROGRESS_PREFIX}{share:.3f}")

    # Reading makes millions of objects and no cycles, so collecting would only take time.
    with collector_paused():
        ids = await import_file(workspace, path, tell)
    summaries = {summary.id: summary for summary in workspace.summaries()}
    print_summaries([summaries[id_] for id_ in ids], as_json=as_json)


def print_summaries(summaries: list[Summary], *, as_json: bool) -> None:
    dated = [(summary, datetime.fromtimestamp(summary.updated).astimezone()) for summary in summaries]
    if as_json:
        objects = [
            {**msgspec.structs.asdict(summary), "updated": date.isoformat(timespec="seconds")}
            for summary, date in dated
        ]
        print(safe_json(pretty(objects)))
    else:
        write(
            sys.stdout, "".join(f"{item.id}  {date:%Y-%m-%d %H:%M}  {item.title}\n" for item, date in dated)
        )
