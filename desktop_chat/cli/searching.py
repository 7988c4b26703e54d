"""The `search` command."""

import sys
from datetime import datetime

from desktop_chat.cli.opening import opened_workspace
from desktop_chat.cli.terminal import safe_json, say, write
from desktop_chat.conversation.jsontext import pretty
from desktop_chat.workspace.searching import KIND_NAMES, Result, Searcher


def search_and_print(query: str, limit: int, *, as_json: bool) -> None:
    with opened_workspace() as (runner, workspace):
        results = runner.run(_search(workspace.searcher, query, limit))
        dated = [(result, datetime.fromtimestamp(result.updated).astimezone()) for result in results]
        if as_json:
            objects = [
                result._asdict()
                | {
                    "updated": date.isoformat(timespec="seconds"),
                    "hits": [hit._asdict() for hit in result.hits],
                }
                for result, date in dated
            ]
            print(safe_json(pretty(objects)))
            return
        for result, date in dated:
            hits = "".join(
                f"    {KIND_NAMES[h.kind]}: {h.snippet}\n" for h in result.hits if h.kind != "title"
            )
            write(sys.stdout, f"{result.id}  {date:%Y-%m-%d %H:%M}  {result.title}\n{hits}")
        if not results:
            say("No conversation has that.")


async def _search(searcher: Searcher, query: str, limit: int) -> list[Result]:
    if not await searcher.catch_up(batches=20):
        say("Indexing new messages first…")
        await searcher.catch_up()
    return await searcher.search(query, limit)
