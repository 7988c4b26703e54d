"""Turns mended messages back into JSON, without the thinking that the mending made invalid."""

from collections.abc import Iterator
from typing import Any

from desktop_chat.conversation.rules.report import Report
from desktop_chat.conversation.rules.spelling import Json, Spelling
from desktop_chat.conversation.rules.turns import Entry


def without_unbound_thinking(entries: list[Entry], source: list[Any], report: Report) -> list[Entry]:
    """A signature covers all that comes before it, so no thinking survives the first change."""
    originals = _blocks(source)
    is_intact = True
    kept = []
    for entry in entries:
        parts = []
        for part in entry.parts:
            is_intact = is_intact and next(originals, None) == (entry.role, part.written(report.spelling))
            if is_intact or part.kind != "thinking":
                parts.append(part)
            else:
                report.changes.append(
                    f"{part.path}: The thinking was removed, as what it was bound to changed."
                )
        if any(part.kind != "cachePoint" for part in parts):
            kept.append(Entry(entry.role, parts, entry.position))
    return kept


def _blocks(messages: list[Any]) -> Iterator[tuple[Any, Any]]:
    for message in messages:
        match message:
            case {"role": role, "content": str(text)}:
                yield role, {"type": "text", "text": text}
            case {"role": role, "content": [_, *_] as content}:
                yield from ((role, block) for block in content)
            case _:
                yield None, message


def joined(entries: list[Entry]) -> list[Entry]:
    turns: list[Entry] = []
    for entry in entries:
        if turns and turns[-1].role == entry.role:
            turns[-1].parts += entry.parts
        else:
            turns.append(Entry(entry.role, list(entry.parts), entry.position))
    return turns


def written(entries: list[Entry], source: list[Any], spelling: Spelling) -> list[Json]:
    messages = []
    for entry in entries:
        content: Any = [part.written(spelling) for part in entry.parts]
        match None if entry.position is None else source[entry.position]:
            case {"content": str(text)} if content == [{"type": "text", "text": text}]:
                content = text
        messages.append({"role": entry.role, "content": content})
    return messages
