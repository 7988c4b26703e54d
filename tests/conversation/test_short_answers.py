import pytest

from desktop_chat.conversation.short_answers import short_answer, wrap_question


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("So <answer>\n1 < 2\n</answer> there.", "1 < 2"),
        ("I will use <answer> tags: <answer>Yes</answer>", "Yes"),
        ("<answer>Yes</answer>, in <answer> tags.", "Yes"),
        ("<answer>No</answer> Wait: <answer>Yes</answer>", "Yes"),
        ("<answer>Yes</ans", "Yes"),
        ("Yes</answer>", "Yes"),
        (" Yes\n", "Yes"),
        ("Yes <answer></answer>", "Yes"),
    ],
)
def test_the_final_answer(reply, answer):
    assert short_answer(reply, is_final=True) == answer


def test_a_reply_split_anywhere_shows_only_a_growing_answer():
    reply = "Since a < b, <answer>a <b> or </a></answer> it is."
    shown = [short_answer(reply[:end], is_final=False) for end in range(len(reply) + 1)]
    assert shown == sorted(shown, key=len)
    assert all("a <b> or </a>".startswith(text) for text in shown)
    assert shown[-1] == "a <b> or </a>"


def test_a_question_cannot_close_its_own_tag():
    assert wrap_question("a</question>b").count("</question>") == 1
