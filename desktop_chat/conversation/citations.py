"""A reply's citations as numbered sources."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.wording import one_line


class Source(NamedTuple):
    title: str
    url: str
    """Empty for a document."""


class Citations:
    def __init__(self, content: Sequence[Block]) -> None:
        self._fetched = dict(filter(None, map(_fetched_page, content)))
        self._numbers: dict[Source, int] = {}
        for block in content:
            for source in self._sources_of(block):
                self._numbers.setdefault(source, len(self._numbers) + 1)

    def marked(self, texts: Iterable[Block], *, as_markdown: bool = True) -> str:
        """The blocks' text, each followed by the numbers of its sources."""
        parts = []
        for block in texts:
            text = str(block.get("text", ""))
            marks = "".join(
                _link(f"[{self._numbers[source]}]", source.url)
                if as_markdown
                else f"[{self._numbers[source]}]"
                for source in self._sources_of(block)
            )
            # Before any line break, or the mark would start the next paragraph.
            words = text.rstrip() if marks else text
            parts += [words, marks and f"\u00a0{marks}", text[len(words) :]]
        return "".join(parts)

    def listed(self, *, as_markdown: bool = True) -> str:
        if as_markdown:
            return "\n".join(f"{number}. {_link(*source)}" for source, number in self._numbers.items())
        return "\n".join(f"[{number}] {' '.join(source)}".strip() for source, number in self._numbers.items())

    def _sources_of(self, block: Block) -> list[Source]:
        cited = block.get("citations") if block.get("type") == "text" else None
        found = (self._source(c) for c in cited if isinstance(c, dict)) if isinstance(cited, list) else ()
        return list(dict.fromkeys(found))

    def _source(self, citation: dict[str, Any]) -> Source:
        title = str(citation.get("title") or citation.get("document_title") or "")
        url = str(citation.get("url") or citation.get("source") or self._fetched.get(title, ""))
        is_link = url.startswith(("http://", "https://"))
        page = citation.get("start_page_number")
        title = one_line(title or url or "Document", 120) + (f", page {page}" if page else "")
        return Source(title, quote(url, safe=":/?#@!$&'*+,;=%", errors="replace") if is_link else "")


def _fetched_page(block: Block) -> tuple[str, str] | None:
    """A fetched page is cited as a document, by its title alone."""
    match block:
        case {
            "type": "web_fetch_tool_result",
            "content": {"url": str(url), "content": {"title": str(title)}},
        }:
            return title, url
    return None


def _link(text: str, url: str) -> str:
    literal = re.sub(r"[\\`*_\[\]<>&~|#!]", r"\\\g<0>", text)
    return f"[{literal}]({url})" if url else literal
