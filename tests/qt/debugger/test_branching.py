"""Going back to any point: run again, edit, retry, sample and compare."""

import json

import pytest
from PySide6.QtCore import Qt

from tests.support.debugging import paused, results_sent, table_rows, weather
from tests.support.driving import sent_blocks, texts
from tests.support.replies import HttpError, Reply, thinking
from tests.support.window import clipboard, labels, until


@pytest.fixture
def answered(user, server, ran, runner):
    user.window.resize(1100, 1200)
    server.script(
        Reply(thinking("Both."), weather("Oslo"), weather("Lima")), Reply(thinking("Done."), "First answer.")
    )
    runner.run(user.ask("Weather?"))


async def act(user, panel, button):
    if panel.viewer is None:
        await user.open_panel(panel)
    await user.click(button, panel)


async def test_run_again_reuses_the_sibling_of_the_branch_on_screen(user, server, ran, answered):
    await act(user, user.cards[1].use, "Run again")
    await user.settled()
    assert [text for text, _ in results_sent(server)] == [
        "Sunny in Oslo, reading 1",
        "Sunny in Lima, reading 2",
    ]
    assert "2 / 2" in user.seen and sent_blocks(server.requests[-1], "thinking")
    await user.click("Previous branch")
    await user.settled()
    assert user.texts[-1] == "First answer."
    await act(user, user.cards[0].use, "Run again")
    await user.settled()
    assert [text for text, _ in results_sent(server)] == [
        "Sunny in Oslo, reading 2",
        "Sunny in Lima, reading 1",
    ]
    assert "3 / 3" in user.seen


async def test_editing_a_past_result_lets_the_model_go_on_and_the_branches_compare(
    user, server, ran, answered
):
    await act(user, user.cards[0].result, "Edit and branch")
    (pause,) = await paused(user)
    pause.editor.setPlainText("Snow in Oslo")
    server.script(Reply("Second answer."))
    await user.click("Send", pause)
    await user.settled()
    assert results_sent(server)[0] == ("Snow in Oslo", False) and len(ran) == 2
    await user.click("Compare")
    dialog = await user.dialog()
    rows = await until(lambda: table_rows(dialog.table))
    assert rows[:5] == [
        ["weather", 'city: "Oslo"', 'city: "Oslo"'],
        ["    result ≠", "✓ OK Sunny in Oslo, reading 1", "✓ OK Snow in Oslo"],
        ["weather", 'city: "Lima"', 'city: "Lima"'],
        ["    result", "✓ OK Sunny in Lima, reading 1", "✓ OK Sunny in Lima, reading 1"],
        ["Answer ≠", "First answer.", "Second answer."],
    ]
    assert [row[0].removesuffix(" ≠") for row in rows[6:]] == [
        "Input tokens",
        "Output tokens",
        "Time",
        "Cost",
    ]
    assert "+ Snow in Oslo" in dialog.difference.toPlainText()


async def test_editing_past_arguments_can_be_cancelled_or_run(user, server, ran, answered):
    before = texts(user.chat)
    await act(user, user.cards[0].use, "Edit and branch")
    await user.click("Cancel", (await paused(user))[0])
    await user.settled()
    assert texts(user.chat) == before and "1 / 2" not in user.seen
    await act(user, user.cards[0].use, "Edit and branch")
    (await paused(user))[0].editor.setPlainText('{"city": "Bern"}')
    await user.press("F5")
    await user.settled()
    assert ran[2:] == [{"city": "Bern"}] and "2 / 2" in user.seen


async def test_retry_with_another_model_prompt_and_tool_set(user, server, answered):
    await user.press("Ctrl+Shift+R")
    dialog = await user.dialog()
    dialog.model.setEditText(dialog.model.model_id.replace("sonnet", "opus"))
    dialog.system.setPlainText("Be brief.")
    dialog.tools.findItems("weather", Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Unchecked)
    await user.click("Retry", dialog)
    await user.settled()
    body = server.requests[-1].body
    assert "opus" in body["model"] and "Be brief." in json.dumps(body["system"])
    assert (len(body["messages"]), len(body["tools"])) == (1, 4) and "2 / 2" in user.seen


async def test_sampling_counts_choices_before_and_after_an_edit_and_runs_no_tool(
    user, server, ran, answered, open_window
):
    before = texts(user.chat)
    await user.choose("Sample this turn")
    dialog = await user.dialog()
    dialog.count.setValue(5)
    await until(lambda: "costs up to ~$0.0" in labels(dialog))
    assert len(server.requests) == 2
    overloaded = HttpError(529, "overloaded_error", "Overloaded")
    server.script(*[Reply(weather("Oslo"))] * 3, overloaded, Reply(weather("Lima")), Reply("No need."))
    await user.click("Sample", dialog)
    await until(lambda: "Took 5 samples" in labels(dialog))
    assert server.requests[-1].raw == server.requests[0].raw
    dialog.setup.part.setCurrentText("weather")
    dialog.setup.text.setPlainText("Always use me.")
    server.respond = lambda body: Reply(weather("Oslo"))
    await user.click("Sample again", dialog)
    await until(lambda: len(server.requests) == 13 and "Took 5" in labels(dialog))
    assert table_rows(dialog.groups) == [
        ["weather", "4 of 5", "5 of 5"],
        ['{"city": "Oslo"}', "3 of 5", "5 of 5"],
        ['{"city": "Lima"}', "1 of 5", "0 of 5"],
        ["No tool call", "1 of 5", "0 of 5"],
    ]
    await user.click("Copy definition", dialog)
    assert (
        json.loads(clipboard())["description"]
        == server.requests[-1].body["tools"][-1]["description"]
        == "Always use me."
    )
    await user.click("Close", dialog)
    assert (texts(user.chat), len(ran), user.chat.notice) == (before, 2, None)
    assert "overloaded" not in user.seen
