"""Errors appear in place, with the action that mends them."""

import asyncio
import sys

import pytest
from PySide6.QtCore import QTimer

from desktop_chat.config.profiles import BILLING_PAGE
from desktop_chat.qt.application import report_errors_to
from tests.support.driving import sent_texts
from tests.support.replies import ErrorEvent, Hold, HttpError, Reply, call, thinking
from tests.support.window import labels, until

SUM = call("calculate", {"expression": "1 + 1"})


async def mend(user, remedy):
    await user.click(remedy, user.transcript)
    await user.settled()


async def test_a_wrong_key_opens_settings_and_saving_them_retries(user, server):
    server.key = "sk-ant-another-dummy-key"
    await user.ask()
    assert "did not accept the API key" in user.seen
    await user.click("Open Settings")
    dialog = await user.dialog()
    dialog.forms[0].key.setText(server.key)
    await user.click("Save", dialog)
    await user.sees("Hello from the test server.")
    assert user.texts == ["Go", "Hello from the test server."]


async def test_no_credit_links_to_billing(user, server, opened_links):
    server.script(HttpError(402, "billing_error", "Your credit balance is too low."))
    await user.ask()
    await user.click("Add credit")
    assert opened_links == [BILLING_PAGE]


async def test_a_retry_counts_down_and_can_be_stopped(user, server):
    server.script(HttpError(429, "rate_limit_error", "Slow down.", {"retry-after": "100"}))
    user.send("Go")
    await user.sees("Retry 1 of 4 in 9")
    await user.click("Stop", user.transcript)
    await user.settled()
    assert len(server.requests) == 1 and "rate limit" in user.seen and "Retry 1" not in user.seen


async def test_a_failed_partial_reply_stays_visible(user, server):
    server.script(Reply("Half of a thought, lost", fault=ErrorEvent(3)), Reply("Whole."))
    await user.ask()
    assert user.texts == ["Go", "Half of a though", "Whole."]
    assert "overloaded. The partial reply above is not sent back" in user.seen


async def test_a_refused_forced_choice_offers_auto(user, server):
    await user.choose("any:", user.page.composer.tool_picker)
    await user.ask()
    assert "refuses a forced tool choice" in user.seen and len(server.rejections) == 1
    server.rejections.clear()
    await mend(user, "Retry with auto")
    assert user.page.composer.tool_picker.text() == "Tools: 4 · auto"
    assert user.texts[-1] == "Hello from the test server."


async def test_a_cut_off_call_shows_its_fragment_and_offers_a_higher_limit(user, server):
    server.script(Reply(call("calculate", '{"expression": "1 +'), stop_reason="max_tokens"))
    await user.ask()
    assert '{"expression": "1 +' in user.seen and "cut off at the output limit" in user.seen
    await mend(user, "Retry with a higher limit")
    assert server.requests[-1].body["max_tokens"] == 32_000 and "2 / 2" in user.seen


async def test_the_round_limit_offers_continue(user, server):
    await user.chat.change_options(round_limit=1)
    server.script(Reply(SUM), Reply("Two."))
    await user.ask()
    assert "round limit" in user.seen
    await mend(user, "Continue")
    assert user.texts[-1] == "Two."


async def test_a_full_context_offers_less_history_and_marks_what_is_left_out(user, server, open_window):
    too_long = HttpError(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum")
    server.script(Reply(SUM), Reply("Two."), too_long, too_long)
    await user.ask("Old")
    await user.ask("New")
    await mend(user, "Retry with less history")
    assert "✓ OK Cleared" in user.seen
    await mend(user, "Retry with less history")
    assert sent_texts(server.requests[-1]) == ["New"]
    user = await open_window.restart(user)
    await user.sees("Everything above is no longer sent")


async def test_thinking_that_is_left_out_is_marked(user, server):
    server.script(Reply(thinking("Hm."), "One."))
    await user.ask()
    await user.choose("calculate", user.page.composer.tool_picker)
    await user.ask("Again")
    assert "Earlier thinking is left out" in user.seen


async def test_a_crash_leaves_the_partial_reply_and_a_way_on(user, server, launcher, open_window):
    server.script(Reply("Saved so far, and then", fault=Hold(3)))
    user.send("Go")
    await until(lambda: user.chat.journal.records.streamed_events(1))
    await open_window.close(user)
    user = open_window(await launcher.crash(user.workspace))
    await user.sees("The app closed before this reply was complete.")
    assert user.texts == ["Go", "Saved so far, an"]
    await mend(user, "Retry")
    assert user.texts[-1] == "Hello from the test server."


async def test_a_retry_that_fails_leads_back_to_the_earlier_reply(user, server):
    server.script(Reply("The first."), HttpError(400, "invalid_request_error", "No."))
    await user.ask()
    await user.press("Ctrl+R")
    await mend(user, "Back to the earlier reply")
    assert user.texts == ["Go", "The first."]


@pytest.mark.qt_no_exception_capture
async def test_an_unexpected_exception_is_logged_and_shown_and_the_app_lives_on(user, caplog, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    report_errors_to(user.tasks)
    QTimer.singleShot(0, lambda: 1 / 0)
    await until(lambda: "ZeroDivisionError" in labels(user.window.banner))
    asyncio.get_running_loop().call_soon(lambda: {}["missing"])
    await until(lambda: "KeyError" in labels(user.window.banner))
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError, KeyError]
    caplog.clear()
    await user.ask()
    assert user.texts[-1] == "Hello from the test server."
