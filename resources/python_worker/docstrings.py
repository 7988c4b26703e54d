"""Splits a Google, NumPy or reST docstring into a description and notes on the parameters."""

import re

_TITLES = r"(?:args|arguments|parameters|params|keyword args|keyword arguments|other parameters)"
_NUMPY = re.compile(rf"(?ims)^{_TITLES}\n-{{3,}}\n(.*?)(?=^\w[\w ]*\n-{{3,}}$|\Z)")
_GOOGLE = re.compile(rf"(?im)^{_TITLES}: *\n((?:(?:[ \t-].*)?(?:\n|\Z))+)")
# Where the title is on the docstring's first line, its entries lose their indentation.
_GOOGLE_FIRST = re.compile(rf"(?i)\A{_TITLES}: *\n((?:\S.*(?:\n|\Z))(?:.+(?:\n|\Z))*)")
_REST = re.compile(r"(?m)^:(param|parameter|arg|keyword|type) (?:[^:\n]* )?(\w+):(.*(?:\n[ \t]+.*)*)\n?")
_GOOGLE_ENTRY = re.compile(r"(?s)[-* ]*(\w+)\s*(?:\(.*?\))?\s*[:-](.*)")


def parse_docstring(text: str) -> tuple[str, dict[str, str]]:
    """What it says of results and errors stays in the description, since it helps the model."""
    notes = {name: note for field, name, note in _REST.findall(text) if field != "type"}
    text = _REST.sub("", text)
    for section in _NUMPY.findall(text):
        for entry in _entries(section):
            heading, _, note = entry.partition("\n")
            notes.update(dict.fromkeys(re.findall(r"\w+", heading.partition(":")[0]), note))
    text = _NUMPY.sub("", text)
    for style in (_GOOGLE_FIRST, _GOOGLE):
        for section in style.findall(text):
            notes.update(found.groups() for found in map(_GOOGLE_ENTRY.match, _entries(section)) if found)
        text = style.sub("", text)
    return text.strip(), {name: " ".join(note.split()) for name, note in notes.items()}


def _entries(section: str) -> list[str]:
    """Each starts at the first one's indentation, and runs on through deeper lines."""
    section = section.lstrip("\n")
    indentation = section[: len(section) - len(section.lstrip())]
    return re.split(rf"\n{indentation}(?=\S)", section.strip())
