"""Python files, MCP servers and pasted definitions, from the window."""

import json
import shlex

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from desktop_chat.qt.toolbench.tool_page import ToolPage
from desktop_chat.workspace.sources import FileEntry, ServerEntry
from tests.support.debugging import open_tab, paused, results_sent, table_rows, viewed
from tests.support.driving import outcomes, stored_bytes
from tests.support.mcp_server import http_server, stdio_config
from tests.support.replies import Reply, call
from tests.support.window import find_button, labels, until

SHOP = '''
def price(item: str, count: int = 1) -> float:
    """What some items cost."""
    print("looking up", item)
    return {"tea": 2.5}[item] * count
'''


@pytest.fixture
def shop(tmp_path):
    path = tmp_path / "shop.py"
    path.write_text(SHOP)
    return path


async def added(user, entry):
    slot = await user.workspace.toolbox.add(entry)
    await user.workspace.toolbox.ready()
    assert slot.state == "ready", slot.problem
    return slot


async def bench_page(user, name):
    await user.choose("Tool bench")
    bench = user.window.tools.bench
    (item,) = await until(
        lambda: bench.tree.findItems(name, Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchRecursive)[-1:]
    )
    bench.tree.setCurrentItem(item)
    return bench.page


def tools_sent(server):
    return {tool["name"]: tool for tool in server.requests[-1].body["tools"]}


async def test_a_script_shows_its_main_program_and_loads_only_its_definitions(user, server, shop, tmp_path):
    marker = tmp_path / "ran"
    shop.write_text(f"{SHOP}\nopen({str(marker)!r}, 'w').write(input())\n")
    user.window.tools.add_file(shop)
    dialog = await user.dialog()
    assert dialog.definitions_only.isChecked() and "price" in labels(dialog)
    await user.click("Load", dialog)
    await until(lambda: user.page.composer.tool_picker.text() == "Tools: 5 · auto")
    await user.ask()
    assert tools_sent(server)["price"]["input_schema"]["required"] == ["item"] and not marker.exists()


async def test_see_a_call_fail_fix_the_code_and_run_it_again(user, server, shop):
    await added(user, FileEntry(str(shop)))
    server.script(Reply(call("price", {"item": "milk"})))
    await user.ask()
    (pause,) = await paused(user)
    assert "Asks to run" in user.seen and "shop.py" in user.seen
    await user.click("Allow in this conversation", pause)
    await user.settled()
    await user.open_panel(user.cards[0].result)
    result, log = viewed(user.cards[0])
    assert "KeyError" in result and "looking up milk" in log and "Traceback" in log
    shop.write_text(SHOP + "oops(")
    await until(lambda: "line 6" in labels(user.window.banner))
    shop.write_text(SHOP.replace('"tea"', '"milk"'))
    await until(lambda: not user.window.banner.isVisible())
    await user.open_panel(user.cards[0].use)
    await user.click("Run again", user.cards[0])
    await user.settled()
    assert results_sent(server) == [("2.5", False)] and "2 / 2" in user.seen


@pytest.mark.parametrize(
    ("button", "asks_here", "asks_elsewhere"),
    [("Run once", True, True), ("Allow in this conversation", False, True), ("Always allow", False, False)],
)
async def test_how_long_an_approval_lasts(user, server, shop, open_window, button, asks_here, asks_elsewhere):
    async def asks():
        server.script(Reply(call("price", {"item": "tea"})))
        await user.ask()
        is_asking = user.chat.is_paused
        user.chat.stop()
        await user.settled()
        return is_asking

    await added(user, FileEntry(str(shop)))
    server.script(Reply(call("price", {"item": "tea"})))
    await user.ask()
    await user.click(button, (await paused(user))[0])
    await user.settled()
    user = await open_window.restart(user)
    assert await asks() == asks_here
    await user.press("Ctrl+N")
    assert await asks() == asks_elsewhere


async def test_a_users_tool_visibly_replaces_a_built_in(user, server, tmp_path):
    (tmp_path / "mine.py").write_text("def calculate(expression: str):\n    return 'mine'\n")
    slot = await added(user, FileEntry(str(tmp_path / "mine.py")))
    assert "replaces the built-in" in labels(await bench_page(user, "calculate"))
    assert ["calculate", "replaced"] in table_rows(user.window.tools.bench.tree)
    await user.workspace.toolbox.remove(slot)
    await until(lambda: user.workspace.tools["calculate"].source == "Built in")


async def test_a_server_added_by_form_is_shown_first_and_keeps_its_secret_with_the_keys(
    user, server, home, open_window
):
    config = stdio_config()
    await user.choose("From an MCP server")
    dialog = await user.dialog()
    dialog.name.setText("demo")
    dialog.target.setText(shlex.join([config.command, *config.args]))
    dialog.pairs.setPlainText("TOKEN=canary-mcp-secret\nPLACE=${HOME}")
    shown = labels(dialog)
    assert "mcp_server.py" in shown and "Reads your variables: HOME" in shown and "canary" not in shown
    assert not user.workspace.toolbox.slots
    await user.click("Add and start", dialog)
    await until(lambda: "echo" in user.workspace.tools)
    user = await open_window.restart(user)
    server.script(Reply(call("echo", {"text": "hello"})))
    await user.ask()
    await user.press("F5")
    await user.settled()
    assert results_sent(server) == [("hello", False)]
    assert (
        b"canary-mcp-secret" not in stored_bytes(home)
        and "canary-mcp-secret" in (home / "keys.json").read_text()
    )


async def test_pasted_servers_share_no_names_and_a_broken_one_harms_no_other(user, server):
    config = stdio_config()
    with http_server() as url:
        servers = {
            "broken": {"command": "no-such-command"},
            "first": {"command": config.command, "args": config.args},
            "second.web": {"url": url},
        }
        await user.choose("From an MCP server")
        dialog = await user.dialog()
        await open_tab(user, dialog.tabs, "Paste JSON")
        dialog.pasted.setPlainText(json.dumps({"mcpServers": servers}))
        await user.click("Add and start", dialog)
        await until(lambda: "no-such-command" in labels(user.window.banner))
        # The first server can fail while the dialog is still saving the last.
        await until(lambda: len(user.workspace.toolbox.slots) == len(servers))
        server.script(Reply(call("second_web__echo", {"text": "hi"})))
        await user.ask()
        assert "second.web · echo" in user.seen and "echo" in tools_sent(server)
        await user.click("Run once", (await paused(user))[0])
        await user.settled()
    assert results_sent(server) == [("hi", False)]


async def test_always_lapses_when_the_command_changes_but_not_on_a_restart(user, server):
    toolbox = user.workspace.toolbox
    slot = await added(user, ServerEntry(stdio_config()))
    await user.click("Always allow", await bench_page(user, "echo"))
    await user.click("Restart", await bench_page(user, slot.entry.name))
    await toolbox.ready()
    assert user.chat.is_approved(toolbox.tools["echo"])
    await added(user, ServerEntry(stdio_config("--tools", "1")))
    assert not user.chat.is_approved(toolbox.tools["echo"])


async def test_a_pasted_definition_waits_for_its_result_and_bad_schemas_are_adapted_or_withheld(user, server):
    either = {
        "anyOf": [
            {"properties": {"id": {"type": "integer"}}, "required": ["id"]},
            {"properties": {"name": {"type": "string"}}},
        ]
    }
    definitions = [
        {"toolSpec": {"name": "orders/find", "inputSchema": {"json": either}}},
        {
            "name": "faulty",
            "description": "No.",
            "input_schema": {"type": "object", "properties": {"a": {"type": "text"}}},
        },
    ]
    await user.choose("From a pasted definition")
    dialog = await user.dialog()
    dialog.text.setPlainText(json.dumps(definitions))
    await user.click("Add", dialog)
    assert "withheld: properties.a.type" in labels(await bench_page(user, "faulty"))
    notes = labels(await bench_page(user, "orders_find"))
    assert (
        "Its own name is orders/find" in notes and "anyOf at the root" in notes and "no description" in notes
    )
    user.window.tools.bench.close()
    server.script(Reply(call("orders_find", {"id": 7})))
    await user.ask()
    (pause,) = await paused(user)
    pause.editor.setPlainText("Shipped")
    await user.click("Send", pause)
    await user.settled()
    assert results_sent(server) == [("Shipped", False)] and "faulty" not in tools_sent(server)
    assert outcomes(user.chat) == ["ok"]


async def test_the_bench_runs_a_tool_with_no_key_and_keeps_recent_calls(newcomer, shop, open_window):
    await added(newcomer, FileEntry(str(shop)))
    page = await bench_page(newcomer, "price")
    assert isinstance(page, ToolPage)
    assert not page.verdict.isVisible()
    QTest.keyClicks(page.form.fields["count"], "4")
    await until(lambda: "'item' is a required property" in labels(page))
    QTest.keyClicks(page.form.fields["item"], "tea")
    assert json.loads(page.json.toPlainText()) == {"item": "tea", "count": 4}
    await newcomer.click("Run", page)
    await until(lambda: viewed(page) == ["10.0"])
    await open_tab(newcomer, page.tabs, "Definition")
    assert json.loads(viewed(page)[0]) == newcomer.workspace.tools["price"].definition
    user = await open_window.restart(newcomer)
    page = await bench_page(user, "price")
    QTest.keyClick(page.recent, Qt.Key.Key_Down)
    assert (page.form.fields["count"].text(), viewed(page)) == ("4", ["10.0"]) and find_button(
        page, "Run"
    ).isEnabled()


async def test_an_approval_is_for_the_tool_that_was_shown(user, server, shop, tmp_path):
    (tmp_path / "other.py").write_text("def price(item: str):\n    return 'other'\n")
    slot = await added(user, FileEntry(str(shop)))
    server.script(Reply(call("price", {"item": "tea"})))
    await user.ask()
    await user.workspace.toolbox.remove(slot)
    await added(user, FileEntry(str(tmp_path / "other.py")))
    await user.click("Always allow", (await paused(user))[0])
    await user.sees("other.py")
    assert outcomes(user.chat) == [None] and not user.chat.is_approved(user.workspace.tools["price"])


async def test_a_source_named_on_the_command_line_takes_the_name_from_a_saved_one(workspace, shop, tmp_path):
    (tmp_path / "new.py").write_text(SHOP)
    for path, is_saved in ((shop, True), (tmp_path / "new.py", False)):
        await workspace.toolbox.add(FileEntry(str(path)), is_saved=is_saved)
        await workspace.toolbox.ready()
    assert workspace.tools["price"].source == "new.py"
