"""The `wikipedia` package, made safe to call."""

import importlib.util
import re
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import wikipedia

from desktop_chat.tools.builtin.wiki.connection import Connection

# The API reads "|" as a list of titles and drops what follows "#", so "C#" would return the letter C.
_NOT_IN_TITLES = re.compile(r"[|#]")


@dataclass(frozen=True)
class Page:
    id: str
    title: str
    url: str
    is_disambiguation: bool
    redirect_section: str
    """The section that the requested title redirects to, if any."""


@dataclass(frozen=True)
class Results:
    snippets: dict[str, str]
    """HTML by title, best match first."""
    suggestion: str


class Client:
    """Serves one tool call."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._package = _private_copy(wikipedia.wikipedia)
        vars(self._package)["_wiki_request"] = self._request
        # The latest reply, for the fields that the package discards.
        self._reply: dict[str, Any] = {}

    def search(self, query: str, limit: int) -> Results:
        titles = self._package.search(query, results=limit)
        snippets = [hit.get("snippet", "") for hit in self._reply["search"]]
        suggestion = self._reply.get("searchinfo", {}).get("suggestion", "")
        return Results(dict(zip(titles, snippets, strict=True)), suggestion)

    def page(self, title: str) -> Page | None:
        """The page with exactly this title, after redirects."""
        if _NOT_IN_TITLES.search(title):
            return None
        try:
            page = self._package.page(title, auto_suggest=False)
        except wikipedia.PageError:
            return None
        return Page(
            page.pageid,
            page.title,
            page.url,
            is_disambiguation="disambiguation" in self._reply["pages"][page.pageid].get("pageprops", {}),
            redirect_section=self._reply.get("redirects", [{}])[-1].get("tofragment", ""),
        )

    def html(self, page: Page) -> str:
        # The package's html() uses a deprecated option that bypasses the wiki's cache of rendered pages.
        reply = self._connection.get("parse", {"pageid": page.id, "prop": "text"})
        return str(reply["parse"]["text"]["*"])

    def linked_articles(self, page: Page) -> set[str]:
        """Unlike the package's `links`, this leaves out articles that do not exist."""
        params = {"pageids": page.id, "generator": "links", "gplnamespace": 0, "gpllimit": "max"}
        titles: set[str] = set()
        position: dict[str, str] | None = {}
        while position is not None:
            reply = self._connection.get("query", params | position)
            links = reply.get("query", {}).get("pages", {}).values()
            titles.update(link["title"] for link in links if "missing" not in link)
            position = reply.get("continue")
        return titles

    def _request(self, params: dict[str, Any]) -> dict[str, Any]:
        """Replaces the package's transport, which has no TLS, time-out or status check."""
        if params.get("list") == "search":
            self._reply = self._query(params | {"srprop": "snippet", "srinfo": "suggestion"})
            return {"query": self._reply}
        self._reply = self._query(params | {"converttitles": ""})
        return {"query": {"pages": _plain_pages(self._reply)}}

    def _query(self, params: dict[str, Any]) -> dict[str, Any]:
        return dict(self._connection.get("query", params).get("query", {}))


def _plain_pages(reply: dict[str, Any]) -> dict[str, Any]:
    """Reduces a reply to the two cases that the package gets right: an ordinary page, or a missing one.

    It crashes on invalid, special and interwiki titles and on some redirects (which the wiki has already
    followed), and gives link labels instead of titles for a disambiguation page.
    """
    for page_id, page in reply.get("pages", {}).items():
        if "pageid" in page:
            return {page_id: {"title": page["title"], "fullurl": page["fullurl"]}}
    return {"-1": {"missing": ""}}


def _private_copy(module: ModuleType) -> ModuleType:
    """The package keeps its transport and a cache that never expires in globals. A copy has its own."""
    spec = module.__spec__
    assert spec and spec.loader
    copy = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(copy)
    return copy
