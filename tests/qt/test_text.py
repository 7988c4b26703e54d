"""Replies as Markdown, and text that stays text."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextTable
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QScrollBar

from desktop_chat.qt.transcript.footer_widget import FooterWidget
from desktop_chat.qt.transcript.small_widgets import FoldWidget
from desktop_chat.qt.transcript.text_widget import TextWidget
from tests.support.replies import Hold, Reply, thinking
from tests.support.window import click, clipboard, until

LEFT = Qt.MouseButton.LeftButton


def formats(widget):
    block = widget.document.begin()
    while block.isValid():
        yield from ((block.text()[r.start : r.start + r.length], r.format) for r in block.textFormats())
        block = block.next()


async def test_a_reply_appears_while_it_streams(user, server):
    hold = Hold(3)
    server.script(Reply("The first part. And the rest of it.", fault=hold))
    user.send("Go")
    await user.sees("The first part.")
    assert "rest" not in user.seen
    hold.release()
    await user.settled()
    assert user.texts == ["Go", "The first part. And the rest of it."]


async def test_tables_and_highlighted_code(user, server):
    code = "def f():\n\n    return 'a < b'"
    server.script(Reply(f"**Bold**\n\n| A | B |\n|---|--:|\n| 1 | 2 |\n\n```python\n{code}\n```"))
    await user.ask()
    _, prose, table, listing = user.widgets(TextWidget)
    assert [(text, style.fontWeight()) for text, style in formats(prose)] == [("Bold", 700)]
    (frame,) = table.document.rootFrame().childFrames()
    assert isinstance(frame, QTextTable) and (frame.rows(), frame.columns()) == (2, 2)
    await until(lambda: len({style.foreground().color().name() for _, style in formats(listing)}) >= 4)
    assert listing.document.toPlainText() == code
    await user.click("Copy code")
    assert clipboard() == code


async def test_a_long_table_shows_each_row_once(user, server):
    server.script(Reply("| N | Square |\n|---|---|\n" + "".join(f"| n{n} | {n * n} |\n" for n in range(21))))
    await user.ask()
    assert [word for word in " ".join(user.texts).split() if word[0] in "nN"] == [
        "N",
        *(f"n{n}" for n in range(21)),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a < b > c & d",
        '<img src="http://127.0.0.1:9/x.png"> <b>not bold</b>',
        "![](http://127.0.0.1:9/?q=chat)",
        "![alt](file:///etc/hostname)",
        "[run](javascript:alert(1)) [file](file:///etc/hostname)",
        "See [this][1].\n[1]: nowhere",
    ],
)
async def test_html_images_and_odd_links_appear_as_written(user, server, text):
    server.script(Reply(text))
    await user.ask(text)
    assert user.texts == [text, text]
    assert not any(
        style.isImageFormat() for widget in user.widgets(TextWidget) for _, style in formats(widget)
    )


async def test_a_lone_surrogate_is_shown_as_a_question_mark(user, server):
    server.script(Reply("half \ud83d an emoji"))
    await user.ask()
    assert user.texts[-1] == "half ? an emoji"


@pytest.mark.parametrize(
    "text", ["[a long link text](https://example.org/a?b=1&c=2)", "https://example.org/a?b=1&c=2."]
)
async def test_a_link_opens_when_it_is_clicked(user, server, opened_links, text):
    server.script(Reply(text))
    await user.ask()
    assert opened_links == []
    QTest.mouseClick(user.transcript.viewport(), LEFT, pos=user.widgets(TextWidget)[-1].pos() + QPoint(20, 8))
    assert opened_links == ["https://example.org/a?b=1&c=2"]


async def test_a_selection_spans_rows_and_outlives_their_widgets(user, server):
    server.script(Reply("\n\n".join(f"Paragraph **{n}**" for n in range(100))))
    await user.ask()
    viewport = user.transcript.viewport()
    first, _, last = user.widgets(TextWidget)[-3:]
    QTest.mousePress(viewport, LEFT, pos=first.pos() + QPoint(0, 5))
    QTest.mouseMove(viewport, last.geometry().bottomRight())
    QTest.mouseRelease(viewport, LEFT, pos=last.geometry().bottomRight())
    await user.press("Home")
    assert "Paragraph 99" not in user.seen
    await user.press("Ctrl+C")
    assert clipboard() == "Paragraph 97\n\nParagraph 98\n\nParagraph 99"


async def test_copying_a_message_gives_its_markdown(user, server):
    server.script(Reply("Some **bold** text"))
    await user.ask()
    await user.click("Copy message", user.widgets(FooterWidget)[-1])
    assert clipboard() == "Some **bold** text"


async def test_thinking_is_collapsed_until_it_is_opened(user, server):
    server.script(Reply(thinking("A private plan."), "The answer."))
    await user.ask()
    assert "Thought" in user.seen and "private" not in user.seen
    click(user.widgets(FoldWidget)[0].header)
    await user.sees("A private plan.")


async def test_a_short_answer_keeps_the_full_reply_one_click_away(user, server):
    server.script(Reply("Some reasoning. <answer>1815</answer>", chunk=3))
    await user.click("Short answers")
    await user.ask("When?")
    assert user.texts == ["When?", "1815"]
    await user.click("Full reply")
    assert user.texts[-1] == "Some reasoning. <answer>1815</answer>"


async def test_a_wide_table_scrolls_sideways(user, server):
    server.script(Reply("|" + "Population|" * 16 + "\n|" + "-|" * 16 + "\n|" + "1234567|" * 16))
    await user.ask()
    table = user.widgets(TextWidget)[-1]
    assert table.height() < 100
    bar = user.transcript.viewport().findChild(QScrollBar)
    bar.setValue(bar.maximum())
    assert bar.isVisible() and table.geometry().contains(bar.geometry().center())
    (frame,) = table.document.rootFrame().childFrames()
    right_edge = table.document.documentLayout().frameBoundingRect(frame).width()
    assert table.side_offset + table.width() >= right_edge > table.width()


async def test_a_long_table_that_fits_has_no_sideways_bar(user, server):
    server.script(Reply("|Name|Value|\n|-|-|\n" + "|a|1|\n" * 26))
    await user.ask()
    assert len(user.texts) > 1 and not user.transcript.side_bars.bars


async def test_a_stream_does_not_move_text_that_is_being_selected(user, server):
    hold = Hold(62)
    server.script(Reply("".join(f"Paragraph {n:03}.\n\n" for n in range(120)), fault=hold))
    user.send("Go")
    await user.sees("Paragraph 059")
    widget, viewport = user.widgets(TextWidget)[-3], user.transcript.viewport()
    start = widget.pos() + QPoint(0, 5)
    QTest.mousePress(viewport, LEFT, pos=start)
    QTest.mouseMove(viewport, start + QPoint(300, 0))
    QTest.mouseRelease(viewport, LEFT, pos=start + QPoint(300, 0))
    hold.release()
    await user.settled()
    assert (widget.pos() + QPoint(0, 5), user.transcript.selection.text()) == (start, "Paragraph 057.")
