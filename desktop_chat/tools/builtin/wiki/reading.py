"""Chooses the piece of an article to return, and says how to get the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from desktop_chat.tools.builtin.wiki.tables import RULE
from desktop_chat.tools.protocol import ToolError

MAX_CHARACTERS = 24_000
_MAX_OUTLINE = 6_000
_MAX_LINE = 4_000


@dataclass(frozen=True)
class Section:
    """A heading and what follows it up to the next heading. Its number is its place in the article."""

    level: int
    """2 to 6 as in HTML, rarely 1. The lead has 0."""
    title: str
    text: str
    footnotes: str


def excerpt(sections: list[Section], request: str) -> str:
    """`request` is a heading, a number, or "all" or empty for the whole article, and may end in "part N"."""
    name, part = _split_request(sections, request.strip())
    if _key(name) in ("", "all"):
        return _whole(sections, part)
    number = _find(sections, name)
    if number is None:
        return _instead_of(sections, name)
    text = "\n\n".join(_written(each, each.footnotes) for each in _with_subsections(sections, number))
    return _part(_split(text, MAX_CHARACTERS), part, str(number))


def _whole(sections: list[Section], part: int) -> str:
    text = _without_footnotes(sections)
    outline = _outline(sections) if len(text) > MAX_CHARACTERS and len(sections) > 1 else ""
    chosen = _part(_split(text, MAX_CHARACTERS - len(outline)), part, "all")
    return f"{chosen}\n\n{outline}" if outline and part == 1 else chosen


def _instead_of(sections: list[Section], missing: str) -> str:
    """Models guess section names. A short article holds the answer anyway, which saves a round."""
    text = _without_footnotes(sections)
    if len(text) > MAX_CHARACTERS:
        raise ToolError(f'There is no section "{missing}".\n{_outline(sections)}')
    return f'There is no section "{missing}", so this is the whole page.\n\n{text}'


def _without_footnotes(sections: list[Section]) -> str:
    """Citations can outweigh the article itself, so they come only on request."""
    return "\n\n".join(
        _written(section, section.footnotes and f'(For the footnotes, use section="{number}".)')
        for number, section in enumerate(sections)
    )


def _split_request(sections: list[Section], request: str) -> tuple[str, int]:
    match = re.fullmatch(r"(.*?)[ ,(]*\bpart (\d{1,6})\)?", request, re.IGNORECASE)
    # A heading can itself be "Part 2".
    if not match or any(_key(section.title) == _key(request) for section in sections):
        return request, 1
    return match[1], int(match[2])


def _key(heading: str) -> str:
    return heading.replace("_", " ").strip("#= ").casefold()


def _find(sections: list[Section], name: str) -> int | None:
    keys = [_key(section.title) for section in sections]
    wanted = _key(name)
    as_listed = [(str(number), f"{number}. {key}") for number, key in enumerate(keys)]
    matches = (
        [number for number, forms in enumerate(as_listed) if wanted in forms]
        or [number for number, key in enumerate(keys) if wanted == key]
        or [number for number, key in enumerate(keys) if wanted in key]
    )
    if len(matches) > 1:
        choices = _listing(sections, matches)[:_MAX_OUTLINE]
        raise ToolError(f'Several sections match "{name}". Pass one number as section:\n{choices}')
    return matches[0] if matches else None


def _with_subsections(sections: list[Section], number: int) -> list[Section]:
    end = number + 1
    while number > 0 and end < len(sections) and sections[end].level > sections[number].level:
        end += 1
    return sections[number:end]


def _written(section: Section, footnotes: str) -> str:
    heading = f"{'#' * section.level} {section.title}" if section.level else ""
    return "\n".join(filter(None, [heading, section.text, footnotes]))


def _outline(sections: list[Section]) -> str:
    """Gives up the deepest headings first when they do not all fit."""
    for depth in range(6, 1, -1):
        listing = _listing(sections, [number for number, each in enumerate(sections) if each.level <= depth])
        if len(listing) <= _MAX_OUTLINE:
            break
    else:
        listing = listing[:_MAX_OUTLINE].rpartition("\n")[0] + f"\n… and so on, up to {len(sections) - 1}."
    return f"Outline (pass a number or heading as section):\n{listing}"


def _listing(sections: list[Section], numbers: list[int]) -> str:
    return "\n".join(f"{'  ' * (sections[n].level - 2)}{n}. {sections[n].title}" for n in numbers)


def _part(parts: list[str], number: int, address: str) -> str:
    if not 1 <= number <= len(parts):
        raise ToolError(f"There is no part {number}. The last is part {len(parts)}.")
    text = parts[number - 1]
    if len(parts) == 1:
        return text
    more = f' For the next, call get_article again with section="{address} part {number + 1}".'
    return f"{text}\n\n[Part {number} of {len(parts)}.{more if number < len(parts) else ''}]"


def _split(text: str, size: int) -> list[str]:
    """Breaks between lines. A table that runs on into the next part repeats its header there."""
    parts: list[list[str]] = [[]]
    used = 0
    header: list[str] = []
    previous = ""
    for line in _short_lines(text):
        if not line.startswith("|"):
            header = []
        if used + len(line) > size:
            parts.append(header.copy())
            used = sum(len(each) + 1 for each in header)
        parts[-1].append(line)
        used += len(line) + 1
        if line.startswith(RULE):
            header = [previous, line]
        previous = line
    return ["\n".join(lines).strip("\n") for lines in parts]


def _short_lines(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        start = 0
        while len(line) - start > _MAX_LINE:
            end = line.rfind(" ", start, start + _MAX_LINE) + 1 or start + _MAX_LINE
            yield line[start:end]
            start = end
        yield line[start:]
