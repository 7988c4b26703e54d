"""Tours of the dialogs and panels. Each yields a name and a widget for every state worth seeing."""

import asyncio
import json

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from desktop_chat.config.profiles import BEDROCK, LOCAL_SERVERS
from desktop_chat.conversation.breakpoints import Breakpoint
from desktop_chat.qt.inspector.inspector import TABS
from desktop_chat.qt.inspector.parts import Tabs
from desktop_chat.workspace import debugger
from desktop_chat.workspace.importing import import_file
from desktop_chat.workspace.sources import FileEntry
from tests.support.debugging import click_step, inspector_of, open_tab, paused, weather
from tests.support.driving import add_tool
from tests.support.files import pdf, picture, saved
from tests.support.logs import BROKEN
from tests.support.replies import Hold, HttpError, Reply, call
from tests.support.window import labels, until

SHOP = '''
def price(item: str, count: int = 1, wrapped: bool = False) -> float:
    """What some items cost."""
    return {"tea": 2.5}[item] * count

print(price("tea"))
'''


async def _weather(arguments):
    if arguments["city"] == "Atlantis":
        raise LookupError("no such city")
    if arguments["city"] == "Forever":
        await asyncio.Event().wait()
    return f"Sunny in {arguments['city']}"


def _add_weather(user):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    add_tool(user.workspace, "weather", _weather, schema)


async def _a_turn(user, server):
    _add_weather(user)
    server.script(Reply("Looking.", weather("Oslo"), weather("Atlantis")), Reply("Sunny in Oslo."))
    await user.ask("How is the weather?")


async def _opened(user, item):
    await user.choose(item)
    return await user.dialog()


async def _closed(user, dialog):
    dialog.reject()
    await user.drawn()


async def welcome(user, server, folder):
    yield "suggestions", user.page.welcome
    await user.workspace.accounts.delete_profile(user.workspace.accounts.default_profile)
    user.page.refresh()
    yield "first-steps", user.page.welcome
    user.window.banner.tell("The settings file cannot be read.", "Open the file", lambda: None)
    yield "banner", user.window.banner
    user.window.opener.open(b"[]")
    await until(user.window.opener.isVisible)
    user.window.opener.cancel()
    await user.tasks.finish()
    user.window.opener.show()
    yield "opening", user.window.opener


async def settings(user, server, folder):
    dialog = await _opened(user, "Settings")
    yield "anthropic", dialog
    dialog.forms[0].say("Testing…", "muted")
    yield "testing", dialog
    dialog.forms[0].key.setText("sk-ant-wrong-dummy-key")
    await user.click("Test connection", dialog)
    await until(lambda: "✕" in labels(dialog))
    yield "refused", dialog
    dialog.add_preset(BEDROCK)
    for index in (1, 2):
        dialog.forms[1].credentials.setCurrentIndex(index)
        yield f"bedrock-{dialog.forms[1].credentials.currentData()}", dialog
    dialog.add_preset(LOCAL_SERVERS[0])
    yield "local", dialog
    await user.click("Save", dialog)
    await until(dialog.problem.text)
    yield "unsaved", dialog
    dialog.names.setCurrentRow(3)
    yield "network", dialog
    await _closed(user, dialog)


async def options(user, server, folder):
    dialog = await _opened(user, "Options")
    yield "plain", dialog
    await _closed(user, dialog)
    await _a_turn(user, server)
    dialog = await _opened(user, "Retry turn with")
    dialog.stop_sequences.setPlainText(" ")
    await user.click("Retry", dialog)
    yield "retry-refused", dialog
    await _closed(user, dialog)


async def _inspector_tab(user, panel, title):
    panel.show_tab(title)
    await user.tasks.finish()
    await user.drawn()


async def inspector(user, server, folder):
    panel = await inspector_of(user)
    for title in reversed(TABS):
        await _inspector_tab(user, panel, title)
        yield f"empty-{title}", panel
    await _a_turn(user, server)
    await until(lambda: len(panel.timeline.steps) == 4)
    await click_step(user, 2)
    for title in ("Arguments", "Result", "Schema", "Log"):
        tabs = next(tabs for tabs in panel.findChildren(Tabs) if tabs.isVisible())
        await open_tab(user, tabs.bar, title)
        yield f"call-{title}", panel
    panel.choose(panel.timeline.steps[3])
    for title in TABS:
        await _inspector_tab(user, panel, title)
        yield title, panel


async def inspector_troubles(user, server, folder):
    _add_weather(user)
    panel = await inspector_of(user)
    server.script(HttpError(400, "invalid_request_error", "messages.0.content.0: text must be non-empty"))
    await user.ask()
    await until(lambda: panel.timeline.steps)
    await click_step(user, 0)
    yield "failed", panel
    panel.filter.setText("nothing has this")
    await until(lambda: not panel.timeline.steps)
    yield "no-match", panel
    panel.filter.clear()
    server.script(Reply(weather("Forever")))
    user.send("Again")
    await until(lambda: any(s.kind == "call" and s.status == "running" for s in panel.timeline.steps))
    panel.choose(panel.timeline.steps[-1])
    yield "running", panel
    await user.quiet()
    (folder / "log.json").write_text(json.dumps(BROKEN))
    user.window.navigator.open(*await import_file(user.workspace, folder / "log.json"))
    await _inspector_tab(user, panel, "Problems")
    yield "problems", panel


async def pauses(user, server, folder):
    _add_weather(user)
    for moment in ("before", "after"):
        await debugger.set_breakpoint(user.chat, Breakpoint(moment), is_on=True)
    server.script(Reply(weather("Oslo")))
    await user.ask()
    (pause,) = await paused(user)
    yield "rules", user.page.rules
    yield "arguments", pause
    for name, text in (("unreadable", '{"city": '), ("edited", '{"city": "Rome"}')):
        (await paused(user))[0].editor.setPlainText(text)
        yield name, (await paused(user))[0]
    for name, button in (("supply", "Supply result…"), ("deny", "Deny…")):
        await user.click(button)
        yield name, (await paused(user))[0]
        await user.click("Back")
    await user.click("Run")
    await user.settled()
    yield "output", (await paused(user))[0]
    await user.quiet()
    add_tool(user.workspace, "pay", _weather, fingerprint="new")
    user.window.navigator.new_chat()
    server.script(Reply(call("pay", {"city": "Oslo"})))
    await user.ask()
    yield "approval", (await paused(user))[0]
    await inspector_of(user)
    yield "approval-narrow", (await paused(user))[0]


async def rules(user, server, folder):
    for name, item in (("breakpoint", "Add a breakpoint"), ("stub", "Stub a tool")):
        dialog = await _opened(user, item)
        yield name, dialog
        await _closed(user, dialog)


async def sampling(user, server, folder):
    await _a_turn(user, server)
    dialog = await _opened(user, "Sample this turn")
    yield "empty", dialog
    dialog.count.setValue(2)
    server.script(Reply(weather("Oslo")), Reply(weather("Rome")))
    await user.click("Sample", dialog)
    await user.settled()
    dialog.setup.part.setCurrentText("weather")
    yield "counted", dialog
    server.script(*[Reply("Waiting", fault=Hold(1)) for _ in range(2)])
    await user.click("Sample again", dialog)
    yield "busy", dialog
    await user.quiet()
    dialog.setup.schema.setPlainText("{")
    await user.click("Sample again", dialog)
    yield "unreadable", dialog
    await _closed(user, dialog)


async def comparing(user, server, folder):
    await _a_turn(user, server)
    add_tool(user.workspace, "weather", lambda arguments: _weather({"city": "Rome"}))
    dialog = await _opened(user, "Replay with today's tools")
    yield "replay", dialog
    dialog.left.setCurrentIndex(dialog.right.currentIndex())
    yield "same", dialog
    await _closed(user, dialog)


def _pick(bench, name):
    (item,) = bench.tree.findItems(name, Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchRecursive)
    bench.tree.setCurrentItem(item)


async def bench(user, server, folder):
    window = await _opened(user, "Tool bench")
    _pick(window, "calculate")
    yield "form", window
    for name, expression in (("result", "6 * 7"), ("error", "1 / 0")):
        window.page.set_arguments(json.dumps({"expression": expression}))
        await user.click("Run", window)
        await user.tasks.finish(patience=60)
        yield name, window
    for title in ("JSON", "Definition"):
        await open_tab(user, window.page.tabs, title)
        yield title, window
    _pick(window, "Built in")
    window.filter.setText("nothing has this")
    yield "no-match", window
    window.filter.clear()
    (folder / "broken.py").write_text("import no_such_module\ndef tool(): pass\n")
    slot = await user.workspace.toolbox.add(FileEntry(str(folder / "broken.py")))
    window.show_source(slot.entry.key)
    await user.workspace.toolbox.ready()
    window.refresh()
    yield "failed", window
    (folder / "slow.py").write_text("import time\ntime.sleep(600)\ndef slow(): pass\n")
    slot = await user.workspace.toolbox.add(FileEntry(str(folder / "slow.py"), definitions_only=False))
    window.show_source(slot.entry.key)
    yield "starting", window
    await user.workspace.toolbox.remove(slot)
    await _closed(user, window)


async def sources(user, server, folder):
    (folder / "shop.py").write_text(SHOP)
    user.window.tools.add_file(folder / "shop.py")
    dialog = await user.dialog()
    yield "file", dialog
    await _closed(user, dialog)
    dialog = await _opened(user, "From an MCP server")
    yield "server-empty", dialog
    dialog.name.setText("files")
    dialog.target.setText("some-server --read-only")
    yield "server-form", dialog
    await open_tab(user, dialog.tabs, "Paste JSON")
    dialog.pasted.setPlainText("{")
    yield "server-unreadable", dialog
    await open_tab(user, dialog.tabs, "Import")
    yield "server-import", dialog
    await _closed(user, dialog)
    dialog = await _opened(user, "From a pasted definition")
    await user.click("Add", dialog)
    await until(dialog.problem.text)
    yield "definition", dialog
    await _closed(user, dialog)


async def explanation(user, server, folder):
    QGuiApplication.clipboard().setText(
        "messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_1."
    )
    dialog = await _opened(user, "Open from the clipboard")
    yield "error", dialog
    await _closed(user, dialog)


async def chatting(user, server, folder):
    window, composer = user.window, user.page.composer
    yield "empty", window
    files = {"a.png": picture(), "b.pdf": pdf(), "c.txt": b"Some notes", "d.docx": b"PK\0\1"}
    composer.tray.attach([saved(folder, *item) for item in files.items()])
    await until(lambda: not composer.tray.readings)
    yield "attached", window
    for name in ("a.png", "c.txt"):
        await user.click(name)
        yield f"preview-{name}", (dialog := await user.dialog())
        await _closed(user, dialog)
    await _a_turn(user, server)
    yield "answered", window
    await user.choose("Find in this")
    user.page.finding.bar.query.insert("oslo")
    await user.tasks.finish()
    yield "finding", window
    user.page.finding.dismiss()
    for name, query in (("found", "sunny"), ("not-found", "nothing")):
        window.sidebar.search.field.setText(query)
        await user.tasks.finish()
        yield name, window
    window.sidebar.search.field.clear()
    server.script(Reply(weather("Forever")))
    user.send("Again")
    await user.sees("Running")
    user.send("And then")
    user.editor.insertPlainText("More")
    yield "queued", window
    await user.quiet()
    yield "not-sent", window


async def daily_dialogs(user, server, folder):
    await user.ask()
    for name, item in (
        ("spending", "Spending"),
        ("preset", "Save the prompt"),
        ("backups", "Backups"),
        ("about", "About"),
        ("manual", "Manual"),
    ):
        dialog = await _opened(user, item)
        await user.tasks.finish()
        yield name, dialog
        await _closed(user, dialog)
    await user.workspace.accounts.change_settings(lambda old: replace(old, daily_limit=0.000001))
    await user.ask()
    yield "limit", user.window
    add_tool(user.workspace, "mail", _weather, source="mail.py")
    user.window.navigator.new_chat()
    await user.chat.change_options(web_tools=("web_fetch",))
    await user.ask()
    yield "fetch", user.window


TOURS = (
    chatting,
    daily_dialogs,
    welcome,
    settings,
    options,
    inspector,
    inspector_troubles,
    pauses,
    rules,
    sampling,
    comparing,
    bench,
    sources,
    explanation,
)
