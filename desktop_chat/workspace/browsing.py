"""Lists and searches for a command that does nothing else, and so loads little else."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
lazy import asyncio

from desktop_chat.store.catalogue import Catalogue
lazy from desktop_chat.conversation.tree import Summary
lazy from desktop_chat.store.indexing import index_some
lazy from desktop_chat.store.search import search
lazy from desktop_chat.store.store import Store
lazy from desktop_chat.workspace.hits import Result, results_of
lazy from desktop_chat.workspace.workspace import Workspace


def headings(folder: Path) -> list[tuple[str, float, str]]:
    with closing(Catalogue(folder)) as catalogue:
        return catalogue.headings()


def current_summaries(folder: Path) -> list[Summary]:
    """Newest first. After recovery, or a conversation whose process died would be listed as running."""
    with closing(Store(folder)) as store:
        if store.running_ids():
            asyncio.run(_recover(folder))
        return sorted(store.summaries(), key=lambda summary: -summary.updated)


async def _recover(folder: Path) -> None:
    workspace = Workspace(folder)
    try:
        workspace.recover()
    finally:
        await workspace.close()


def search_all(folder: Path, query: str, limit: int, on_long_wait: Callable[[], None]) -> list[Result]:
    with closing(Catalogue(folder)) as catalogue:
        batches = 0
        while catalogue.has_unindexed():
            catalogue.change_now(index_some)
            if (batches := batches + 1) == 20:
                on_long_wait()
        return results_of(catalogue.query(lambda db: search(db, query, limit)), query)
