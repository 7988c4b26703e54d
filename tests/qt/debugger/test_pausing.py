"""Breakpoints, and what can be done at a pause."""

import asyncio

import pytest

from tests.support.debugging import paused, pauses, results_sent, viewed, weather
from tests.support.driving import Gate, add_tool, outcomes, runs, sent_blocks
from tests.support.replies import Reply, call, thinking
from tests.support.window import find_button, labels, until


@pytest.fixture
def stop_at(user, server, ran):
    async def start(*calls):
        user.window.resize(1100, 1200)
        await user.press("F9")
        server.script(Reply(thinking("Hm."), *calls))
        await user.ask()
        return await paused(user, len(calls))

    return start


async def test_a_call_waits_until_f5_and_paused_time_is_not_tool_time(user, server, ran, stop_at):
    await stop_at(weather("Oslo"))
    assert ran == [] and "Before every call" in labels(user.page.rules)
    assert "Paused before weather" in labels(user.window.status)
    await user.press("F5")
    await user.settled()
    (run,) = runs(user.chat)
    assert results_sent(server) == [("Sunny in Oslo, reading 1", False)]
    assert run.pauses[0].started < run.pauses[0].ended <= run.started
    await user.press("F9")
    assert not user.page.rules.isVisible()


@pytest.mark.parametrize("tells", [True, False])
async def test_edited_arguments_are_checked_marked_and_reported(user, server, ran, stop_at, tells):
    (pause,) = await stop_at(weather("Olso"))
    pause.editor.setPlainText('{"city": ')
    assert "Not readable" in labels(pause) and not find_button(pause, "Run").isEnabled()
    pause.editor.setPlainText('{"city":   5}')
    await until(lambda: "city: 5 is not of type 'string'" in labels(pause))
    assert pause.editor.toPlainText() == '{"city":   5}'
    pause.editor.setPlainText('{"city": "Oslo"}')
    await until(lambda: "✓ Matches the schema" in labels(pause))
    find_button(pause, "Tell the model what was really run").setChecked(tells)
    await user.click("Run", pause)
    await user.settled()
    assert ran == [{"city": "Oslo"}]
    assert [block["input"] for block in sent_blocks(server.requests[-1], "tool_use")] == [{"city": "Olso"}]
    assert ('arguments to {"city":"Oslo"}' in results_sent(server)[0][0]) == tells
    assert sent_blocks(server.requests[-1], "thinking")
    await user.open_panel(user.cards[0].use)
    assert "Edited" in user.seen and ["Oslo" in text for text in viewed(user.cards[0])] == [True, False]


async def test_parallel_calls_pause_independently_to_be_supplied_denied_or_run(user, server, ran, stop_at):
    _, second, _ = await stop_at(weather("Oslo"), weather("Lima"), weather("Bern"))
    await user.click("Supply result…", second)
    second.editor.setPlainText("Service down")
    find_button(second, "Send as an error").click()
    await user.click("Send", second)
    first, third = await paused(user, 2)
    await user.click("Deny…", third)
    third.editor.setPlainText("too far")
    await user.click("Deny", third)
    (first,) = await paused(user)
    assert len(server.requests) == 1
    await user.click("Run", first)
    await user.settled()
    denial = "The user denied this call, so it was not run. Reason: too far"
    assert results_sent(server) == [
        ("Sunny in Oslo, reading 1", False),
        ("Service down", True),
        (denial, True),
    ]
    assert ran == [{"city": "Oslo"}] and "✕ Error Supplied" in user.seen


async def test_step_stops_at_the_result_which_can_be_edited_and_then_at_the_next_call(
    user, server, ran, stop_at
):
    await stop_at(weather("Oslo"))
    await user.press("F9")
    server.script(Reply(weather("Lima")))
    await user.press("F10")
    await user.sees("Paused before sending")
    (pause,) = await paused(user)
    await user.click("Edit result…", pause)
    pause.editor.setPlainText("Snow")
    await user.press("F10")
    await user.sees("Paused before running")
    assert results_sent(server) == [("Snow", False)] and len(ran) == 1
    await user.open_panel(user.cards[0].result)
    assert viewed(user.cards[0]) == ["Snow", "Sunny in Oslo, reading 1"]
    await user.press("F5")
    await user.settled()
    assert outcomes(user.chat) == ["ok", "ok"] and user.chat.notice is None


@pytest.mark.parametrize(
    ("moment", "tool", "text", "expected"),
    [
        ("Before the tool runs", "calculate", "", ["calculate"]),
        ("Before the tool runs", "Every tool", "OSLO", ["Oslo"]),
        ("Before its result is sent", "weather", "sunny", ["Oslo"]),
        ("Before an error is sent", "Every tool", "", ["Atlantis"]),
    ],
)
async def test_a_rule_pauses_only_what_it_matches(user, server, ran, moment, tool, text, expected):
    await user.press("Ctrl+B")
    dialog = await user.dialog()
    dialog.moment.setCurrentText(moment)
    dialog.tool.setCurrentText(tool)
    dialog.text.setText(text)
    await user.click("Add", dialog)
    server.script(Reply(weather("Oslo"), weather("Atlantis"), call("calculate", {"expression": "1"})))
    await user.ask()
    assert [run.arguments.get("city", run.tool) for run in user.chat.conversation.paused_runs()] == expected


@pytest.mark.parametrize("ending", ["restart", "crash"])
async def test_a_pause_survives_while_a_running_sibling_does_not_run_twice(
    user, server, ran, launcher, open_window, ending
):
    gate = Gate()
    add_tool(user.workspace, "gate", gate)
    await user.press("F9")
    server.script(Reply(thinking("Hm."), call("gate"), weather("Oslo")))
    await user.ask()
    await user.press("F5")
    await gate.entered()
    await open_window.close(user)
    user = open_window(await getattr(launcher, ending)(user.workspace))
    await paused(user)
    assert user.workspace.summaries()[0].status == "paused"
    await user.press("F5")
    await user.settled()
    assert [is_error for _, is_error in results_sent(server)] == [True, False]
    assert (len(gate.calls), len(ran)) == (1, 1)


async def test_a_decision_takes_effect_while_another_call_is_still_running(user, server, ran, stop_at):
    gate = Gate()
    add_tool(user.workspace, "gate", gate)
    await stop_at(call("gate"), weather("Oslo"))
    await user.press("F5")
    await gate.entered()
    await user.press("F5")
    await until(lambda: outcomes(user.chat) == [None, "ok"])
    gate.opened.set()
    await user.settled()
    assert len(results_sent(server)) == 2


async def test_escape_ends_a_pause_and_the_next_message_is_accepted(user, ran, stop_at):
    await stop_at(weather("Oslo"))
    await user.press("Esc")
    await user.ask("Never mind")
    assert (outcomes(user.chat), ran, user.chat.notice) == (["stopped"], [], None)


async def test_typing_at_a_pause_survives_switching_chats(user, stop_at):
    (pause,) = await stop_at(weather("Oslo"))
    pause.editor.setPlainText('{"city": "Li')
    await user.press("Ctrl+N")
    await user.press("Ctrl+PgDown")
    await asyncio.sleep(0)
    assert pauses(user)[0].editor.toPlainText() == '{"city": "Li'


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ("Returns this value", ("Fog", False)),
        ("Fails with this error", ("Fog", True)),
        ("Times out", ("weather gave no result within 60 seconds.", True)),
    ],
)
async def test_a_stub_answers_until_it_is_removed(user, server, ran, outcome, expected):
    await user.choose("Stub a tool")
    dialog = await user.dialog()
    dialog.tool.setCurrentText("weather")
    dialog.text.setPlainText("Fog")
    dialog.outcome.setCurrentText(outcome)
    await user.click("Stub", dialog)
    server.script(Reply(weather("Oslo")), Reply("Done."), Reply(weather("Oslo")))
    await user.ask()
    assert (results_sent(server), ran) == ([expected], []) and "Stubbed" in user.seen
    await user.click(f"Remove: {user.chat.options.stubs[0]}")
    await user.ask()
    assert len(ran) == 1
