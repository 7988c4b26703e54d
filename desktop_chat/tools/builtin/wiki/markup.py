"""Turns a wiki's HTML into readable text.

The parser releases the GIL and keeps its tree outside Python's heap. The tree is walked in Python
instead of with selectors, so that no single call holds the GIL for long.
"""

import re
from collections.abc import Iterator, Set
from urllib.parse import parse_qs, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from desktop_chat.tools.builtin.wiki.reading import Section
from desktop_chat.tools.builtin.wiki.tables import Cell, infobox_lines, table_lines

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_FOOTNOTES = "ol.references"
_LANDMARKS = ", ".join([*_HEADINGS, _FOOTNOTES])
_BLOCKS = frozenset(
    {*_HEADINGS, "p", "div", "section", "blockquote", "center", "figure", "figcaption", "br", "hr"}
    | {"li", "dl", "dt", "dd", "caption", "tr", "td", "th"}
)
_NOISE_TAGS = frozenset({"style", "script", "noscript", "audio", "video"})
_NOISE_CLASSES = frozenset(
    {"reference", "mw-ref", "mw-cite-backlink", "mw-editsection", "mw-empty-elt", "toc", "noprint"}
    | {"navbox", "vertical-navbox", "navbar", "sidebar", "sistersitebox", "ambox", "dmbox", "sortkey"}
)
_HIDDEN = re.compile(r"display\s*:\s*none")
_WHITESPACE = re.compile(r"\s+")
# Stands for a space that must survive tidying. The page's own no-break spaces are gone by then.
_INDENT = "\N{NO-BREAK SPACE}"


def plain_text(html: str) -> str:
    return " ".join(LexborHTMLParser(html).text().split())


def read_sections(html: str, marked_titles: Set[str] = frozenset()) -> list[Section]:
    """The lead, then a section per heading. Links to `marked_titles` are written as [[Title]]."""
    body = LexborHTMLParser(html).body
    assert body  # The parser always supplies one.
    if marked_titles:
        _mark_links(body, marked_titles)
    groups: list[tuple[int, str, list[LexborNode]]] = [(0, "Lead", [])]
    for node in _top_nodes(body):
        if node.tag in _HEADINGS:
            groups.append((_HEADINGS.index(node.tag) + 1, " ".join(_text(node).split()), []))
        else:
            groups[-1][2].append(node)
    return [_section(*group) for group in groups]


def _mark_links(body: LexborNode, titles: Set[str]) -> None:
    for link in body.css("a"):
        # A rendering cached before the target was written still has an edit link, with another tooltip.
        edit_target = parse_qs(urlsplit(link.attrs.get("href") or "").query).get("title")
        title = edit_target[0].replace("_", " ") if edit_target else link.attrs.get("title")
        if title and title in titles:
            link.replace_with(f"[[{title}]]" if link.text() in title else f"{link.text()} [[{title}]]")


def _top_nodes(container: LexborNode) -> Iterator[LexborNode]:
    """The page as a flat sequence, whatever is wrapped around its headings and footnotes."""
    for node in container.iter(include_text=True):
        if node.tag not in ("div", "section") or node.css_first(_LANDMARKS) is None:
            yield node
        elif not _is_noise(node):
            yield from _top_nodes(node)


def _section(level: int, title: str, nodes: list[LexborNode]) -> Section:
    text: list[str] = []
    footnotes: list[str] = []
    for node in nodes:
        (footnotes if node.tag == "ol" and "references" in _classes(node) else text).append(_text(node))
    return Section(level, title, _finished(text), _finished(footnotes))


def _finished(fragments: list[str]) -> str:
    text = "\n".join(line.rstrip() for line in _lines("".join(fragments)))
    return text.replace(_INDENT, " ").replace("\n\n\n", "\n\n").strip("\n")


def _lines(text: str) -> list[str]:
    lines = (" ".join(filter(None, line.split(" "))) for line in text.split("\n"))
    return [line for line in lines if line]


def _classes(node: LexborNode) -> list[str]:
    return (node.attrs.get("class") or "").split()


def _is_noise(node: LexborNode) -> bool:
    classes = _classes(node)
    if node.tag in _NOISE_TAGS or not _NOISE_CLASSES.isdisjoint(classes):
        return True
    return bool(_HIDDEN.search(node.attrs.get("style") or "")) and "mw-collapsible-content" not in classes


def _children(node: LexborNode, *tags: str) -> Iterator[LexborNode]:
    return (child for child in node.iter() if child.tag in tags and not _is_noise(child))


def _inner(node: LexborNode) -> str:
    return "".join([_text(child) for child in node.iter(include_text=True)])


def _text(node: LexborNode) -> str:
    """Line breaks in the result separate blocks. `_lines` tidies the spaces and empty lines."""
    if node.is_text_node:
        return _WHITESPACE.sub(" ", node.text_content or "")
    if not node.is_element_node or _is_noise(node):
        return ""
    match node.tag:
        case "table":
            return _block(_table(node))
        case "ul" | "ol":
            return _block(_list(node))
        case "pre":
            return _block([node.text().replace(" ", _INDENT)])
        case "sup" if raised := _inner(node).strip():
            return f"^{raised}" if raised.isalnum() else f"^({raised})"
        case "b" if _is_in_data_cell(node) and (bold := _inner(node)).strip():
            # Tables often mark the winner by bold type alone.
            return bold.replace(bold.strip(), f"**{bold.strip()}**")
        case "span" | "div" if "mwe-math-element" in _classes(node):
            formula = node.css_first("math")
            return (formula.attrs.get("alttext") or "") if formula else _picture_label(node)
        case tag if tag in _BLOCKS:
            return _block([_inner(node)])
    return _inner(node)


def _block(lines: list[str]) -> str:
    return "\n".join(["", *lines, ""])


def _is_in_data_cell(node: LexborNode) -> bool:
    parent = node.parent
    while parent and parent.tag not in ("td", "th"):
        parent = parent.parent
    return parent is not None and parent.tag == "td"


def _picture_label(node: LexborNode) -> str:
    picture = node.css_first("img")
    return (picture.attrs.get("alt") or "") if picture else ""


def _list(node: LexborNode) -> list[str]:
    lines = []
    for number, item in enumerate(_children(node, "li", "ul", "ol"), _number(node, "start")):
        marker = f"{number}. " if node.tag == "ol" else "- "
        for index, line in enumerate(_lines(_text(item))):
            lines.append((_INDENT * 2 if index else marker) + line)
    return lines


def _table(table: LexborNode) -> list[str]:
    captions = [_inner(caption) for caption in _children(table, "caption")]
    rows = [
        [_cell(cell) for cell in _children(row, "td", "th")]
        for group in _children(table, "thead", "tbody", "tfoot")
        for row in _children(group, "tr")
    ]
    classes = " ".join(_classes(table))
    if "infobox" in classes:
        return captions + infobox_lines(rows)
    if "wikitable" not in classes and _is_for_layout(table):
        return captions + [cell.text for row in rows for cell in row]
    # The indents become empty lines, which keep neighbouring tables apart.
    return [_INDENT, *captions, *table_lines(rows), _INDENT]


def _is_for_layout(table: LexborNode) -> bool:
    return table.attrs.get("role") == "presentation" or any(
        group.css_first("table") for group in table.iter()
    )


def _cell(cell: LexborNode) -> Cell:
    # Ticks, flags and medals are often pictures.
    text = "\n".join(_lines(_inner(cell))) or _picture_label(cell)
    return Cell(text, cell.tag == "th", _number(cell, "rowspan"), _number(cell, "colspan"))


def _number(node: LexborNode, attribute: str) -> int:
    digits = re.match(r"\s*(\d{1,6})", node.attrs.get(attribute) or "")
    return int(digits[1]) if digits else 1
