"""Citations, both ways."""

from desktop_chat.conversation.converse.extras import Json, present, read_losslessly, write_losslessly

_BLOCK_RANGE = {"start": "start_block_index", "end": "end_block_index"}
_DOCUMENT = {"documentIndex": "document_index"}
# By Converse's location: our type, our name for the title, and our names for the location's fields.
_LOCATIONS = {
    "documentChar": (
        "char_location",
        "document_title",
        _DOCUMENT | {"start": "start_char_index", "end": "end_char_index"},
    ),
    "documentPage": (
        "page_location",
        "document_title",
        _DOCUMENT | {"start": "start_page_number", "end": "end_page_number"},
    ),
    "documentChunk": ("content_block_location", "document_title", _DOCUMENT | _BLOCK_RANGE),
    "searchResultLocation": (
        "search_result_location",
        "title",
        {"searchResultIndex": "search_result_index"} | _BLOCK_RANGE,
    ),
    "web": ("web_search_result_location", "title", {"url": "url"}),
}


def citation_to_converse(citation: Json) -> Json:
    return write_losslessly(citation, _write)


def citation_from_converse(citation: Json) -> Json:
    return read_losslessly(citation, _read, _write)


def _write(citation: Json) -> Json:
    written = {"source": citation.get("source"), "sourceContent": [{"text": citation.get("cited_text", "")}]}
    for location, (kind, title, names) in _LOCATIONS.items():
        if kind == citation.get("type"):
            place = present({theirs: citation.get(ours) for theirs, ours in names.items()})
            written |= {"title": citation.get(title), "location": {location: place}}
    return present(written)


def _read(citation: Json) -> Json:
    [(location, place)] = citation["location"].items()
    kind, title, names = _LOCATIONS[location]
    return {
        "type": kind,
        "cited_text": "".join(part["text"] for part in citation.get("sourceContent", ())),
        title: citation.get("title"),
        **present({"source": citation.get("source") if kind == "search_result_location" else None}),
        **present({ours: place.get(theirs) for theirs, ours in names.items()}),
    }
