import pytest

from desktop_chat.conversation import wording


@pytest.mark.parametrize(
    ("describe", "value", "words"),
    [
        (wording.duration, 0, "1 ms"),
        (wording.duration, 0.9996, "1.0 s"),
        (wording.duration, 125, "2 min 5 s"),
        (wording.size, 999, "999 B"),
        (wording.size, 999_600, "1.0 MB"),
        (wording.tokens, 16_000, "16K"),
        (wording.tokens, 999_990, "1M"),
        (wording.outcome_label, "timed out", "✕ Timed out"),
        (wording.arguments_line, {"a": "é\n", "b": [1]}, 'a: "é\\n", b: [1]'),
    ],
)
def test_values_read_well_at_their_edges(describe, value, words):
    assert describe(value) == words


@pytest.mark.parametrize(
    ("text", "line"),
    [(" a\n\tb ", "a b"), ("abcde", "abcde"), ("abcdef", "abcd…"), (" " * 99 + "abc", "abc")],
)
def test_one_line_marks_what_it_cuts(text, line):
    assert wording.one_line(text, 5) == line
