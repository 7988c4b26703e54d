"""What get_article and search_wikipedia do and say."""

import unicodedata
from threading import Event

from desktop_chat.tools.builtin.wiki.client import Client, Page, Results
from desktop_chat.tools.builtin.wiki.connection import connect
from desktop_chat.tools.builtin.wiki.markup import plain_text, read_sections
from desktop_chat.tools.builtin.wiki.reading import excerpt
from desktop_chat.tools.builtin.wiki.source import Source
from desktop_chat.tools.protocol import ToolError

_HITS = 5
_DISAMBIGUATION = (
    "This is a disambiguation page. Call get_article again with one of the titles in [[brackets]]."
)


def get_article(
    source: Source, cancelled: Event, search_term: str, language: str = "", section: str = ""
) -> str:
    term = _cleaned(search_term, "search_term")
    with connect(source, language, cancelled) as connection:
        client = Client(connection)
        page, notes = _find(client, term)
        html = client.html(page)
        choices = client.linked_articles(page) if page.is_disambiguation else set()
    if page.is_disambiguation:
        notes.append(_DISAMBIGUATION)
    heading = "\n".join([f"Title: {page.title}", f"URL: {page.url}", *notes])
    with source.converting:
        sections = read_sections(html, choices)
    try:
        return f"{heading}\n\n{excerpt(sections, section)}"
    except ToolError as error:
        raise ToolError(f"{heading}\n{error}") from error


def search_wikipedia(
    source: Source, cancelled: Event, query: str, language: str = "", limit: float = _HITS
) -> str:
    query = _cleaned(query, "query")
    with connect(source, language, cancelled) as connection:
        # JSON Schema counts 5.0 as an integer.
        results = Client(connection).search(query, int(limit))
    if not results.snippets:
        return _no_match(query, results)
    lines = [f'- "{title}": {plain_text(snippet)}' for title, snippet in results.snippets.items()]
    return "\n".join([f'Articles matching "{query}". Read one with get_article.', *lines])


def _cleaned(text: str, argument: str) -> str:
    # Control characters are separators to the API, and lone surrogates cannot be encoded.
    spaced = "".join(" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in text)
    cleaned = unicodedata.normalize("NFC", " ".join(spaced.split()))
    if not cleaned:
        raise ToolError(f"{argument} is empty. Give a title or a few keywords.")
    return cleaned


def _find(client: Client, term: str) -> tuple[Page, list[str]]:
    """The page, and notes on how it differs from what was asked for."""
    if page := client.page(term):
        if page.redirect_section:
            return page, [f'"{term}" is covered in the section "{page.redirect_section}".']
        return page, []
    results = client.search(term, _HITS)
    titles = list(results.snippets)
    # The search index can lag behind a deletion.
    while titles:
        if page := client.page(titles.pop(0)):
            notes = [f'No article is titled "{term}", so this is the best search match.']
            if titles:
                notes.append("Other matches: " + ", ".join(f'"{title}"' for title in titles))
            return page, notes
    raise ToolError(_no_match(term, results))


def _no_match(query: str, results: Results) -> str:
    hint = f' Did you mean "{results.suggestion}"?' if results.suggestion else ""
    return f'No article matches "{query}".{hint} Try fewer or different words, or another language.'
