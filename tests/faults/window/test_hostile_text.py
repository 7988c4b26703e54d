"""Hostile text in the window."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QAbstractItemView, QApplication, QLabel, QTabWidget, QTextEdit

from desktop_chat.qt.viewer.viewer import Viewer
from desktop_chat.workspace.attaching import read_attachment
from desktop_chat.workspace.importing import import_file
from desktop_chat.workspace.inspection import all_steps
from tests.faults.hostile import SLOW_TO_PARSE, markup, nested
from tests.faults.servers import dripping, head
from tests.support.driving import add_tool, returning
from tests.support.replies import HttpError, RawResponse, Reply, call, thinking
from tests.support.window import click, until


def obeyed(user):
    """Every place that would draw the hostile tags instead of showing them."""
    html = []
    for widget in QApplication.allWidgets():
        guessed = [widget.toolTip()]
        if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
            guessed.append(widget.text())
        if isinstance(widget, QAbstractItemView) and (model := widget.model()):
            cells = (model.index(row, 0) for row in range(model.rowCount()))
            guessed += [cell.data(Qt.ItemDataRole.ToolTipRole) or "" for cell in cells]
        html += [(widget, text) for text in guessed]
        document = widget.document() if isinstance(widget, QTextEdit) else getattr(widget, "document", None)
        if isinstance(document, QTextDocument):
            html.append((widget, document.toHtml()))
    marks = ("<img", "<b>bold", 'href="file:', 'href="javascript:')
    return [(type(widget), text) for widget, text in html if any(mark in text for mark in marks)]


async def look_everywhere(user):
    found = obeyed(user)
    for card in user.cards:
        for header in card.headers():
            click(header)
    inspector = user.window.dock.open()
    for step in all_steps(user.chat).values():
        inspector.choose(step)
        for tabs in inspector.findChildren(QTabWidget):
            for index in range(tabs.count()):
                tabs.setCurrentIndex(index)
                await user.tasks.finish(patience=30)
                found += obeyed(user)
    user.window.sidebar.search.field.insert("bold")
    await until(lambda: user.window.sidebar.search.results.items)
    user.window.grab()
    return found + obeyed(user)


async def test_markup_is_never_obeyed(user, server, opened_links, tmp_path):
    visits = []
    with dripping(lambda: visits.append(1) or [head("image/png")]) as address:
        text = markup(address)
        citation = {"type": "web_search_result_location", "url": "file:///no/such/file", "title": text}
        add_tool(user.workspace, "echo", returning(text))
        server.script(Reply(thinking(text), text, call("echo", {text: text})), HttpError(400, text, text))
        file = await read_attachment(user.chat, ("<img src=a><b>bold.txt", b"<b>bold"), [])
        await user.chat.send(text, [file])
        await user.chat.rename(text)
        await user.sees("<b>bold</b>")
        assert await look_everywhere(user) == []
        blocks = [
            {"type": "text", "text": text, "citations": [citation]},
            {"type": text},
            {"type": "tool_use", "id": text, "name": text, "input": {}},
        ]
        result = {"type": "tool_result", "tool_use_id": text, "content": text}
        log = [("user", text), ("assistant", blocks), ("user", [result])]
        path = tmp_path / "log.json"
        body = {"model": text, "messages": [{"role": role, "content": content} for role, content in log]}
        path.write_text(json.dumps(body))
        user.window.sidebar.search.field.clear()
        user.window.navigator.open(*await import_file(user.workspace, path))
        await user.sees("<b>bold</b>")
        assert await look_everywhere(user) == []
        assert (visits, opened_links) == ([], [])


@pytest.mark.parametrize("name", SLOW_TO_PARSE)
async def test_markdown_that_is_slow_to_parse_is_drawn(user, server, name):
    server.script(Reply(f"{SLOW_TO_PARSE[name]}\n\nThe end.", chunk=20_000))
    await user.ask()
    await user.sees("The end.")
    user.window.grab()


@pytest.mark.parametrize("quoted", ["", "> "])
async def test_a_table_of_hundreds_of_columns_stays_text(user, server, quoted):
    """Each short row would be filled up with empty cells."""
    server.script(Reply("\n".join(quoted + row for row in ("|a" * 300, "|-" * 300, "|b")), chunk=20_000))
    await user.ask()
    assert "|a|a" in user.texts[-1]


async def test_a_deeply_nested_error_is_shown_as_it_came_and_not_indented(user, server):
    server.script(RawResponse(nested(5000).encode(), 400, "application/json"))
    await user.ask()
    inspector = user.window.dock.open()
    inspector.show_tab("Response")
    viewer = await until(lambda: inspector.findChild(Viewer))
    assert viewer.pages.editor.toPlainText().startswith(nested(5000)[:100])
