"""Cost follows what is on screen, and the view holds still."""

import pytest
from PySide6.QtWidgets import QAbstractSlider, QWidget

from desktop_chat.qt.transcript.text_widget import TextWidget
from tests.support.long_chats import store_long_chat
from tests.support.replies import Hold, Reply
from tests.support.window import until


@pytest.fixture
def long_chat(open_window, launcher, workspace):
    async def open_one(messages):
        conversation_id = await store_long_chat(workspace, messages)
        return open_window(await launcher.restart(workspace), conversation_id)

    return open_one


def tops(user):
    return {widget.document.toPlainText(): widget.y() for widget in user.widgets(TextWidget)}


async def test_a_long_conversation_reads_and_builds_only_what_is_in_view(long_chat):
    user = await long_chat(2000)
    await user.sees("Answer 499")
    conversation = user.chat.conversation
    assert len(conversation.unread(conversation.branch)) > 1950
    bar = user.transcript.verticalScrollBar()
    bar.setSliderPosition(bar.maximum() // 2)
    await user.drawn()
    assert any(f"Question {n}" in user.seen for n in range(240, 260))
    bar.triggerAction(QAbstractSlider.SliderAction.SliderToMinimum)
    await user.drawn()
    assert user.texts[0].startswith("Question 0")
    assert len(user.transcript.findChildren(QWidget)) < 150


async def test_scrolling_moves_by_exactly_the_pixels_asked_for(long_chat):
    user = await long_chat(200)
    await user.sees("Answer 49")
    for pixels in (-200, -333, -90, 250):
        before = tops(user)
        user.transcript.scroll_by(pixels)
        moved = {
            y - before[text]
            for text, y in tops(user).items()
            if text in before and text.startswith(("Q", "A"))
        }
        assert moved == {-pixels}


async def test_the_view_follows_a_stream_only_while_at_the_bottom(user, server):
    hold = Hold(62)
    server.script(Reply("".join(f"Paragraph {n:03}.\n\n" for n in range(120)), fault=hold))
    user.send("Go")
    await user.sees("Paragraph 059")
    user.transcript.scroll_by(-300)
    before = tops(user)
    hold.release()
    await user.settled()
    assert tops(user) == before
    await user.click("Jump to the end")
    await until(lambda: user.texts[-1] == "Paragraph 119.")
