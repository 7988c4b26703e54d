"""The timeline and the records behind it, for a conversation from before a restart."""

import base64
import json

import pytest
from PySide6.QtWidgets import QTabBar, QTableView

from desktop_chat.qt.inspector.waterfall import Axis
from desktop_chat.workspace.exports import export_text
from tests.support.debugging import (
    click_step,
    inspector_of,
    open_tab,
    table_rows,
    titles,
    viewed,
    viewers,
    weather,
)
from tests.support.driving import Gate, add_tool
from tests.support.replies import HttpError, Reply, call, thinking
from tests.support.window import click, clipboard, labels, until

STEPS = ["Request 1", "Request 2", "weather", "weather", "weather", "Request 3"]


@pytest.fixture
def old(user, server, ran, runner, open_window):
    async def converse():
        calls = [weather("Oslo", id="oslo"), weather("Atlantis"), call("weather", {"city": 5})]
        server.script(
            HttpError(529, "overloaded_error", "Overloaded"),
            Reply(thinking("Hm."), *calls),
            Reply("Filler.\n\n" * 60),
        )
        await user.ask("Weather?")
        again = await open_window.restart(user)
        assert again.window.dock.inspector is None
        await inspector_of(again)
        return again

    return runner.run(converse())


async def detail_tab(user, title):
    inspector = user.window.dock.inspector
    await open_tab(
        user,
        [bar for bar in inspector.findChildren(QTabBar) if bar.isVisible() and bar is not inspector.tabs][-1],
        title,
    )


async def test_the_timeline_filters_by_tool_status_and_text(old):
    inspector = old.window.dock.inspector
    assert titles(inspector) == STEPS
    inspector.status.setCurrentText("Failed")
    assert titles(inspector) == ["Request 1", "weather", "weather"]
    inspector.filter.setText("weath")
    await until(lambda: titles(inspector) == ["weather", "weather"])
    inspector.status.setCurrentText("Any status")
    inspector.filter.setText("SUNNY in")
    await until(lambda: [step.position for step in inspector.timeline.steps] == [1])


async def test_selecting_in_one_place_selects_in_the_other(old):
    inspector = old.window.dock.inspector
    assert not old.cards
    await click_step(old, 2)
    assert old.cards[0].row.run.id == old.transcript.host.marked_run == inspector.selected.id
    click(old.cards[2].use.header)
    assert inspector.timeline.currentIndex().row() == 4
    await old.press("F8")
    assert inspector.timeline.currentIndex().row() == 3


async def test_a_call_shows_its_schema_violations_traceback_and_requests(old):
    inspector = old.window.dock.inspector
    await click_step(old, 4)
    await until(lambda: "✕ city: 5 is not of type 'string'" in labels(inspector))
    await detail_tab(old, "Schema")
    assert json.loads(viewed(inspector)[0])["input_schema"]["required"] == ["city"]
    await click_step(old, 3)
    await detail_tab(old, "Log")
    assert "Traceback" in viewed(inspector)[0] and "no such city" in viewed(inspector)[0]
    await old.click("Request 3", inspector)
    assert inspector.selected.key == ("request", 3) and "end_turn" in labels(inspector)


async def test_request_and_response_are_exact_and_hold_no_credential(old, server, provider):
    inspector = old.window.dock.inspector
    await click_step(old, 1)
    await open_tab(old, inspector.tabs, "Request")
    (viewer,) = await until(lambda: viewers(inspector))
    await old.click("Raw", viewer)
    await old.click("Copy", viewer)
    assert clipboard().encode() == server.requests[1].raw
    await detail_tab(old, "Headers")
    assert {name.lower(): value for name, value in json.loads(viewed(inspector)[0]).items()}[
        "authorization"
    ] == "(hidden)"
    await open_tab(old, inspector.tabs, "Response")
    await until(lambda: "Request id" in labels(inspector))
    assert viewed(inspector)[0].startswith("messageStart" if provider == "bedrock" else "message_start")
    await old.click("Tree", inspector)
    assert viewers(inspector)[0].tree.topLevelItemCount() > 10


async def test_har_has_every_attempt_byte_for_byte(old, server, provider):
    text = await export_text(old.workspace, old.chat.id, "har")
    entries = json.loads(text)["log"]["entries"]
    assert [entry["request"]["postData"]["text"].encode() for entry in entries] == [
        r.raw for r in server.requests
    ]
    assert [entry["response"]["status"] >= 500 for entry in entries] == [True, False, False]
    content = entries[1]["response"]["content"]
    received = base64.b64decode(content["text"]) if provider == "bedrock" else content["text"].encode()
    assert received == await old.chat.journal.records.response_bytes(2) and len(received) == content["size"]
    assert server.key not in text and server.aws.key_id not in text


async def test_changes_say_why_the_cache_missed_and_thinking_was_left_out(old):
    inspector = old.window.dock.inspector
    await open_tab(old, inspector.tabs, "Changes")
    await until(lambda: "7 blocks added at the end" in labels(inspector))
    assert "Thinking" not in labels(inspector)
    await old.chat.change_options(system="Be brief.")
    await old.ask("Again")
    await until(lambda: "Request 4, against request 3" in labels(inspector))
    assert "The prompt cache missed because the system prompt changed" in labels(inspector)
    assert "signature covers all that came before it, and the system prompt changed" in labels(inspector)


async def test_tokens_and_cost_by_request_and_by_tool(old):
    inspector = old.window.dock.inspector
    await open_tab(old, inspector.tabs, "Tokens")
    tools, requests = (table_rows(table) for table in inspector.findChildren(QTableView) if table.isVisible())
    assert next(row for row in tools if row[0] == "weather")[2] == "3"
    first = old.chat.conversation.message(2).reply
    assert requests[0][:2] == ["Request 2", f"{first.usage.input:,}"]
    assert first.cost == pytest.approx((first.usage.input * 2 + first.usage.output * 10) / 1e6)
    assert "of 1,000,000" in labels(inspector) and "~$0.0" in labels(old.window.status)


async def test_an_unknown_price_shows_as_unknown(user, server, monkeypatch):
    monkeypatch.setattr("desktop_chat.workspace.accounts.cost_of", lambda *arguments: None)
    await user.ask()
    assert "price unknown" in labels(user.window.status) and "$" not in user.seen


async def test_the_timeline_is_live_and_shows_overlap(user, server):
    gate = Gate()
    add_tool(user.workspace, "gate", gate)
    inspector = await inspector_of(user)
    server.script(Reply(call("gate"), call("gate")))
    user.send("Go")
    await gate.entered(2)
    await until(lambda: [step.status for step in inspector.timeline.steps] == ["ok", "running", "running"])
    gate.opened.set()
    await until(lambda: [step.status for step in inspector.timeline.steps] == ["ok"] * 4)
    request, first, second, last = steps = inspector.timeline.steps
    place = Axis(steps, last.ended).place
    assert 0 == place(request.queued) < place(second.started) < place(first.ended) < place(last.ended) == 1
