import pytest

from desktop_chat.conversation.titles import title_for


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Who won the 2024 Masters? I missed it.", "Who won the 2024 Masters?"),
        ("Hi Claude, could you please explain how DNS works. Keep it short.", "Explain how DNS works"),
        *((text, text) for text in ("Hello", "Hi there", "Hello world in Rust", "Good morning in Thai?")),
        *((text, text) for text in ("2**10 vs 2**8", "What is **kwargs for?")),
        ("History of Rome", "History of Rome"),
        ("Was Dr. J. Smith right about version 3.11?", "Was Dr. J. Smith right about version 3.11?"),
        ("```python\nimport os\n```\nWhy does **this** fail?", "Why does this fail?"),
        ("I have a problem. How do I undo a rebase?", "How do I undo a rebase?"),
        ("《挑战者》的配乐是谁创作的？请查一下。", "《挑战者》的配乐是谁创作的？"),
        ("get_order returns nothing", "get_order returns nothing"),
        ("word " * 40, "word " * 13 + "word…"),
        ("...", "..."),
    ],
)
def test_a_title_is_the_gist_of_the_first_message(text, title):
    assert title_for(text, []) == title


def test_attachments_name_what_the_text_does_not():
    assert title_for("", ["a.pdf", "b.png"]) == "a.pdf, b.png"
    assert title_for("Summarise this.", ["a.pdf"]) == "Summarise this · a.pdf"
