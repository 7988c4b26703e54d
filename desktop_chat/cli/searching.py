"""The `search` command."""

import sys

from desktop_chat.cli.failures import explained
from desktop_chat.cli.listing import heading, iso_time
from desktop_chat.cli.terminal import print_json, say, write
from desktop_chat.config.paths import home_folder
from desktop_chat.workspace.browsing import search_all
from desktop_chat.workspace.hits import KIND_NAMES


def search_and_print(query: str, limit: int, *, as_json: bool) -> None:
    with explained():
        results = search_all(home_folder(), query, limit, lambda: say("Indexing new messages first…"))
        if as_json:
            objects = [
                result._asdict()
                | {"updated": iso_time(result.updated), "hits": [h._asdict() for h in result.hits]}
                for result in results
            ]
            print_json(objects)
            return
        for result in results:
            hits = (
                f"    {KIND_NAMES[hit.kind]}: {hit.snippet}\n" for hit in result.hits if hit.kind != "title"
            )
            write(sys.stdout, heading(result.id, result.updated, result.title) + "".join(hits))
        if not results:
            say("No conversation has that.")
