"""What a search finds, with its snippets."""

import re
from typing import NamedTuple

from desktop_chat.conversation.folding import Folded
from desktop_chat.conversation.passages import Kind, Passage
from desktop_chat.store.search import Found

SNIPPET_BEFORE, SNIPPET_LENGTH = 24, 160
KIND_NAMES: dict[Kind, str] = {
    "title": "Title",
    "prompt": "You",
    "attachment": "Attachment",
    "reply": "Reply",
    "thinking": "Thinking",
    "call": "Call",
    "result": "Result",
}


class Hit(NamedTuple):
    message: int
    position: int
    kind: Kind
    snippet: str
    term: str
    """The part of the query that the snippet is about."""


class Result(NamedTuple):
    id: str
    title: str
    updated: float
    matches: int
    hits: list[Hit]


def results_of(found: list[Found], query: str) -> list[Result]:
    return [Result(*each[:4], [_hit(passage, query) for passage in each.passages]) for each in found]


def _hit(passage: Passage, query: str) -> Hit:
    text, start, term = Folded(passage.text), 0, query.split()[0]
    for candidate in (query.strip(), *sorted(query.split(), key=len, reverse=True)):
        if span := next(text.spans(candidate), None):
            start, term = span[0], candidate
            break
    begin = max(0, start - SNIPPET_BEFORE)
    # A snippet begins with a whole word.
    if begin and (gap := re.search(r"\s", passage.text[begin:start])):
        begin += gap.end()
    shown = passage.text[begin : begin + SNIPPET_LENGTH]
    shown = " ".join((shown.replace("**", "") if passage.kind == "reply" else shown).split())
    snippet = "…" * (begin > 0) + shown + "…" * (begin + SNIPPET_LENGTH < len(passage.text))
    return Hit(passage.message, passage.position, passage.kind, snippet, term)
