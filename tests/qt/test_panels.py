"""Each tool_use and each tool_result has its own collapsible panel."""

import base64
import io
import json

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from desktop_chat.qt.viewer.pictures import Picture
from desktop_chat.tools.protocol import Blocks
from tests.support.driving import Gate, add_tool, returning
from tests.support.replies import Hold, Reply, call
from tests.support.window import clipboard, labels, until

SUM = call("calculate", {"expression": "6 * 7"}, id="toolu_0000x7Qa")


async def result_panel(user, server, value):
    add_tool(user.workspace, "fetch", returning(value))
    server.script(Reply(call("fetch")))
    await user.ask()
    return await user.open_panel(user.cards[0].result)


def shown(viewer):
    return viewer.pages.editor.toPlainText()


async def test_collapsed_panels_tell_the_essentials(user, server):
    server.script(Reply(SUM, call("calculate", {"expression": "1 / 0"})))
    await user.ask()
    good, bad = user.cards
    assert good.use.header.accessibleName() == "tool_use calculate Work out 6 * 7 …0x7Qa"
    assert good.result.header.accessibleName().startswith("tool_result ✓ OK 42 2 B · ")
    assert good.result.header.accessibleName().endswith("s")
    assert "✕ Error" in bad.result.header.accessibleName()
    assert [panel.body for card in user.cards for panel in (card.use, card.result)] == [None] * 4


async def test_arguments_appear_as_they_stream_and_status_is_live(user, server):
    gate, hold = Gate(), Hold(4)
    add_tool(user.workspace, "gate", gate)
    server.script(Reply(call("gate", {"text": "the start of it, and then the end"}), fault=hold))
    user.send("Go")
    await user.sees('{"text": "the start')
    assert "Writing arguments" in user.seen
    viewer = await user.open_panel(user.cards[0].use)
    assert "the start" in shown(viewer) and "the end" not in shown(viewer)
    hold.release()
    await user.sees("● Running")
    assert "Running gate" in labels(user.window.status)
    assert json.loads(shown(user.cards[0].use.viewer)) == {"text": "the start of it, and then the end"}
    gate.opened.set()
    await user.sees("✓ OK")


async def test_json_has_text_tree_and_raw_views(user, server):
    value = {"city": "Zürich", "days": [1, 2]}
    viewer = await result_panel(user, server, value)
    assert shown(viewer) == json.dumps(value, indent=2, ensure_ascii=False)
    await user.click("Tree", viewer)
    city, days = map(viewer.tree.topLevelItem, (0, 1))
    assert (city.text(0), city.text(1), days.text(1), days.child(1).text(1)) == (
        "city",
        '"Zürich"',
        "[2 items]",
        "2",
    )
    await user.click("Raw", viewer)
    await user.click("Copy", viewer)
    assert json.loads(clipboard()) == server.requests[1].body["messages"][-1]["content"][0]


async def test_a_wide_tree_is_grouped(user, server):
    viewer = await result_panel(user, server, list(range(5000)))
    await user.click("Tree", viewer)
    last = viewer.tree.topLevelItem(49)
    last.setExpanded(True)
    assert (viewer.tree.topLevelItemCount(), last.text(0), last.child(99).text(1)) == (
        50,
        "4900 … 4999",
        "4999",
    )


async def test_all_of_a_large_result_can_be_found_and_copied(user, server):
    text = "".join(f"line {n} 🎉\n" for n in range(30_000)) + "x" * 200_000 + "the Needle, another needle"
    viewer = await result_panel(user, server, text)
    assert len(shown(viewer)) < 1000
    assert "Cut to the first 100,000" in labels(user.cards[0])
    await user.click("Show all 30,001 lines")
    assert "line 1000 " in shown(viewer)
    await user.click("Find", viewer)
    QTest.keyClicks(viewer.find_bar.query, "needle")
    assert (viewer.find_bar.found.text(), viewer.pages.editor.textCursor().selectedText()) == (
        "1 of 2",
        "Needle",
    )
    viewer.find_bar.query.setText("line 29123")
    assert viewer.pages.editor.textCursor().selectedText() == "line 29123"
    await user.click("Copy", viewer)
    assert clipboard() == text


async def test_an_image_is_shown_as_an_image(user, server):
    data = io.BytesIO()
    Image.new("RGB", (40, 30), "red").save(data, "PNG")
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(data.getvalue()).decode()}
    viewer = await result_panel(user, server, Blocks([{"type": "image", "source": source}]))
    picture = viewer.findChild(Picture)
    await until(lambda: not picture.pixmap().isNull())
    assert picture.pixmap().toImage().pixelColor(39, 29).name() == "#ff0000"
    assert "1 image" in user.seen


async def test_server_side_and_unknown_blocks_are_shown(user, server):
    search = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "tea"}}
    found = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [{"title": "Oolong"}]}
    server.script(Reply(search, found, {"type": "hologram", "depth": 3}, "Done."))
    await user.ask()
    paired, unknown = user.cards
    assert "On the server · cannot be paused" in paired.use.header.accessibleName()
    assert "Oolong" in shown(await user.open_panel(paired.result))
    assert unknown.use.header.accessibleName() == "hologram depth: 3"


async def test_expand_all_and_collapse_all(user, server):
    server.script(Reply(SUM))
    await user.ask()
    (card,) = user.cards
    closed = card.height()
    await user.press("Ctrl+Shift+E")
    assert shown(card.result.viewer) == "42" and card.use.viewer
    assert card.height() > closed + card.use.body.height()
    await user.press("Ctrl+Shift+C")
    assert (card.use.body, card.result.body, card.height()) == (None, None, closed)


async def test_the_keyboard_reaches_and_opens_panels_out_of_view(user, server):
    server.script(Reply(SUM), Reply("Filler.\n\n" * 100))
    await user.ask()
    assert not user.cards
    await user.press("Alt+Up")
    (card,) = user.cards
    assert QApplication.focusWidget() is card.result.header
    await user.press("Up")
    await user.press("Return")
    assert "6 * 7" in shown(card.use.viewer)
    await user.press("Left")
    assert card.use.viewer is None


async def test_an_open_panel_survives_scrolling_away_and_switching_chats(user, server):
    viewer = await result_panel(user, server, {"a": 1})
    await user.click("Raw", viewer)
    server.script(Reply("Filler.\n\n" * 100))
    await user.ask()
    assert not user.cards
    await user.press("Ctrl+N")
    await user.press("Ctrl+PgDown")
    user.transcript.setFocus()
    await user.press("Home")
    assert "tool_use_id" in shown(user.cards[0].result.viewer)


async def test_a_very_large_json_result_opens_as_written_and_as_a_tree(user, open_window, server):
    rows = [{"id": number, "text": "é" * 100} for number in range(12_000)]
    add_tool(user.workspace, "rows", returning(json.dumps({"big": {"rows": rows}, "odd": 10**400})))
    server.script(Reply(call("rows")))
    await user.ask()
    first = user.chat.id
    await user.press("Ctrl+N")
    user = await open_window.restart(user)
    user.window.navigator.open(first)
    assert user.chat.id != first
    await user.sees("tool_result")
    viewer = await user.open_panel(user.cards[0].result)
    assert viewer.pages.text.startswith('{"big": {"rows": [{"id": 0')
    viewer.choose("Tree")
    item = viewer.tree.topLevelItem(0)
    for index in (0, -1, -1, -1, 0):
        item.setExpanded(True)
        item = item.child(index % item.childCount())
    assert (item.text(0), item.text(1)) == ("id", "11999") and viewer.tree.topLevelItemCount() == 2
    viewer.tree.setFocus()
    viewer.tree.setCurrentItem(viewer.tree.topLevelItem(0))
    QTest.keyClick(viewer.tree, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    copied = QApplication.clipboard().text()
    assert "\n" not in copied and json.loads(copied) == {"rows": rows}
