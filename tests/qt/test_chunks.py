"""Markdown is cut the same way however it arrives, and nothing is lost."""

from hypothesis import given
from hypothesis import strategies as st

from desktop_chat.qt.markdown.chunks import MAX_CHARACTERS, Chunker

PIECES = [
    "word ",
    "\n",
    "\n\n",
    "```",
    "```py\n",
    "~~~\n",
    "| a | b |\n",
    "|---|---|\n",
    "- ",
    "1. ",
    "    ",
    "x" * 1700,
]
markdown = st.lists(st.sampled_from(PIECES), max_size=80).map("".join)


def chunks_of(text, cuts=()):
    chunker = Chunker()
    for cut in sorted(cuts):
        chunker.extend_to(text[:cut])
    tail = chunker.extend_to(text)
    return chunker.settled + tail


@given(markdown, st.lists(st.integers(0, 6000), max_size=12))
def test_streaming_gives_the_same_chunks(text, cuts):
    assert chunks_of(text, cuts) == chunks_of(text)


@given(markdown)
def test_chunks_are_bounded_and_keep_the_table_cells(text):
    chunks = chunks_of(text)
    assert all(len(chunk.text) <= 2 * MAX_CHARACTERS for chunk in chunks)
    if "```" not in text and "~~~" not in text:
        assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())


def test_long_code_is_cut_but_joins_up_exactly():
    code = "".join(f"def f{n}():\n    return {n}\n\n" for n in range(200)) + "y" * 9000 + "\n"
    chunks = chunks_of(f"Before\n```python\n{code}```\nAfter")
    inside = [chunk for chunk in chunks if chunk.kind == "code"]
    assert "".join(chunk.text for chunk in inside) == code
    assert [(c.is_first, c.is_last) for c in (inside[0], inside[1], inside[-1])] == [
        (True, False),
        (False, False),
        (False, True),
    ]
    assert (chunks[0].text, chunks[-1].text) == ("Before\n", "After")


def test_a_longer_fence_holds_a_shorter_one():
    assert [chunk.text for chunk in chunks_of("````md\n```\ninner\n```\n````\n")] == ["```\ninner\n```\n"]


def test_a_list_goes_on_after_the_code_in_an_item():
    chunks = chunks_of("1. One\n    ```\n    a\n    ```\n    more\n2. Two\n")
    assert [chunk.text for chunk in chunks] == ["1. One\n", "a\n", "more\n", "2. Two\n"]


def test_a_loose_list_stays_together():
    assert len(chunks_of("1. One\n\n1. Two\n\n   more\n\n1. Three\n")) == 1
