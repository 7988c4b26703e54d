"""Prints lists of conversations."""

import sys
from datetime import datetime

import msgspec

from desktop_chat.cli.terminal import safe_json, write
from desktop_chat.conversation.jsontext import pretty
from desktop_chat.conversation.tree import Summary
from desktop_chat.workspace.workspace import Workspace


async def current_summaries(workspace: Workspace) -> list[Summary]:
    """After recovery, or a conversation whose process died would be listed as running."""
    workspace.recover()
    return workspace.summaries()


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
