"""Compares text as people search for it: without regard to case, accents or character width."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator

# Accents, Hebrew and Arabic vowel points, and invisible marks. Japanese voicing marks make other letters.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u00ad\u200b-\u200f\ufe00-\ufe0f]"
)
# These have no decomposition.
_PLAINER = dict(zip("đðłøħı‘’“”", "ddlohi''\"\"", strict=True)) | {"æ": "ae", "œ": "oe"}
_HAS_PLAINER = re.compile(f"[{''.join(_PLAINER)}]")
_STRETCH = 2000


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _HAS_PLAINER.sub(lambda match: _PLAINER[match[0]], unicodedata.normalize("NFC", bare))


class Folded:
    """A text that can be searched many times."""

    def __init__(self, text: str) -> None:
        self.text = text
        # In stretches, so that another thread gets its turn during a long text.
        self._folded = "".join(
            fold(text[start : start + _STRETCH]) for start in range(0, len(text), _STRETCH)
        )

    def count(self, query: str) -> int:
        return self._folded.count(wanted) if (wanted := fold(query)) else 0

    def spans(self, query: str, first: int = 0) -> Iterator[tuple[int, int]]:
        """Where the matches are in the text as it was written, from the match with this index on."""
        matches = re.finditer(re.escape(wanted), self._folded) if (wanted := fold(query)) else ()
        for index, match in enumerate(matches):
            if index >= first:
                yield self._unfolded(match.start()), self._unfolded(match.end())

    def _unfolded(self, offset: int) -> int:
        text = self.text
        if len(self._folded) == len(text) and len(fold(text[:offset])) == offset:
            return offset
        # Whole stretches are skipped first, so that a long text is folded once more, not once for each step.
        start = 0
        while start + _STRETCH < len(text) and (length := len(fold(text[start : start + _STRETCH]))) < offset:
            start, offset = start + _STRETCH, offset - length
        ends = range(start, min(start + _STRETCH, len(text)) + 1)
        return ends[bisect_right(ends, offset, key=lambda end: len(fold(text[start:end]))) - 1]


def markdown_forms(text: str) -> list[Folded]:
    """As written and roughly as shown, so that a phrase is found across emphasis."""
    return list(map(Folded, {text, re.sub(r"[*`]", "", text)}))
