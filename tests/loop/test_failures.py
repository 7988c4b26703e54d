"""Failed requests: which are retried, what the user is told, and what is kept."""

import pytest

from desktop_chat.conversation.blocks import text_of
from desktop_chat.conversation.events import RetryScheduled
from desktop_chat.conversation.notices import Remedy
from desktop_chat.workspace.chat import ChatError
from tests.support.driving import attempts, is_set, next_event, outcomes, text_streamed, texts
from tests.support.replies import Drop, EndEarly, ErrorEvent, Hold, HttpError, RawResponse, Reply, call

OVERLOADED = HttpError(529, "overloaded_error", "Overloaded")


def rate_limited(seconds):
    return HttpError(429, "rate_limit_error", "Slow down", {"retry-after": seconds})


@pytest.mark.parametrize("fault", [EndEarly(3), EndEarly(-2), Drop(-1), Drop(3), ErrorEvent(3)])
async def test_a_broken_stream_is_shown_but_not_sent_and_its_retry_is_another_attempt(chat, server, fault):
    server.script(Reply("Partial", call("calculate", {"expression": "1"}), fault=fault), Reply("Whole."))
    await chat.send("Go")
    failed, retried = attempts(chat)
    assert failed.failure.is_error
    assert (text_of(failed.partial), failed.reply, retried.failure) == ("Partial", None, None)
    assert server.requests[0].raw == server.requests[1].raw
    assert (texts(chat), outcomes(chat)) == (["Go", "Whole."], [])


@pytest.mark.parametrize(("provider", "count"), [("anthropic", 2), ("bedrock", 1)])
async def test_the_last_event_is_needed_unless_it_only_holds_usage(chat, server, count):
    server.script(Reply("Whole.", fault=EndEarly(-1)), Reply("Whole."))
    await chat.send("Go")
    assert (texts(chat), len(attempts(chat))) == (["Go", "Whole."], count)


@pytest.mark.parametrize(
    "failure",
    [
        *(HttpError(status, "api_error", "Later") for status in (408, 409, 429, 500, 503, 529)),
        RawResponse(b""),
        RawResponse(b"<h1>Bad gateway</h1>", 502, "text/html"),
        Reply("Never seen", fault=Drop(0)),
    ],
)
async def test_a_passing_failure_is_retried(chat, server, failure):
    server.script(failure, Reply("Whole."))
    await chat.send("Go")
    assert (texts(chat), len(attempts(chat)), chat.notice) == (["Go", "Whole."], 2, None)


@pytest.mark.parametrize(
    ("failure", "words", "remedy"),
    [
        (HttpError(401, "authentication_error", "no"), "API key", Remedy.SETTINGS),
        (HttpError(402, "billing_error", "no"), "credit", Remedy.BILLING),
        (HttpError(400, "invalid_request_error", "Your credit balance is too low"), "credit", Remedy.BILLING),
        (HttpError(403, "permission_error", "no"), "not allowed", Remedy.SETTINGS),
        (HttpError(404, "not_found_error", "model: x"), "model", Remedy.CHOOSE_MODEL),
        (HttpError(413, "request_too_large", "no"), "larger", Remedy.SHRINK),
        (HttpError(400, "invalid_request_error", "prompt is too long"), "context window", Remedy.SHRINK),
        (HttpError(400, "invalid_request_error", "odd"), "rejected", Remedy.EDIT),
        (HttpError(500, "api_error", "no", {"x-should-retry": "false"}), "failed", Remedy.RETRY),
        (rate_limited("3600"), "rate limit", Remedy.RETRY),
    ],
)
async def test_a_lasting_failure_is_explained_at_once(chat, server, failure, words, remedy):
    server.script(failure, Reply("Mended."))
    await chat.send("Go")
    assert words in chat.notice.text
    assert remedy in chat.notice.remedies
    assert (len(server.requests), chat.conversation.summary.status) == (1, "failed")
    await chat.resume()
    assert (texts(chat), chat.conversation.summary.status) == (["Go", "Mended."], "idle")


@pytest.mark.parametrize(
    ("provider", "kind", "remedy"),
    [("anthropic", "billing_error", Remedy.BILLING), ("bedrock", "validationException", Remedy.EDIT)],
)
async def test_a_lasting_failure_inside_a_stream_is_not_retried(chat, server, kind, remedy):
    server.script(Reply("Hi", fault=ErrorEvent(3, kind, "no")))
    await chat.send("Go")
    assert remedy in chat.notice.remedies
    assert (len(server.requests), chat.conversation.summary.status) == (1, "failed")


async def test_retries_are_announced_and_limited_and_the_failure_survives_a_restart(
    launcher, workspace, chat, server
):
    events = []
    workspace.listeners.append(lambda _, event: events.append(event))
    server.respond = lambda body: OVERLOADED
    await chat.send("Go")
    retries = [(event.number, event.limit) for event in events if isinstance(event, RetryScheduled)]
    assert (retries, len(server.requests)) == ([(1, 4), (2, 4), (3, 4), (4, 4)], 5)
    assert (await launcher.restart(workspace)).open(chat.id).notice.text == "The server is overloaded."


async def test_a_countdown_follows_the_server_and_can_be_stopped(workspace, chat, server):
    server.script(rate_limited("100"))
    scheduled = next_event(workspace, RetryScheduled)
    turn = chat.send("Go")
    retry = await scheduled
    assert retry.at >= retry.attempt.ended + 100
    assert chat.journal.retry == retry
    chat.stop()
    await turn
    assert (chat.journal.retry, len(server.requests)) == (None, 1)
    assert "rate limit" in chat.notice.text


async def test_a_stalled_stream_is_dropped_and_retried(workspace, chat, server, monkeypatch):
    monkeypatch.setattr("desktop_chat.loop.recording.SAVE_INTERVAL", 0.01)
    hold = Hold(3)
    server.script(Reply("Partial", fault=hold), Reply("Whole."))
    streamed, scheduled = text_streamed(workspace, "Partial"), next_event(workspace, RetryScheduled)
    turn = chat.send("Go")
    await streamed
    with monkeypatch.context() as patch:
        patch.setattr("desktop_chat.loop.recording.STALL_SECONDS", 0)
        await scheduled
    await turn
    assert "sent nothing" in attempts(chat)[0].failure.text
    assert await is_set(hold.abandoned)
    assert texts(chat) == ["Go", "Whole."]


@pytest.mark.parametrize("fault", [Drop(99), Hold(99)])
async def test_what_the_connection_does_after_the_last_event_does_not_matter(
    chat, server, monkeypatch, fault
):
    monkeypatch.setattr("desktop_chat.loop.recording.SAVE_INTERVAL", 0.01)
    server.script(Reply("Whole.", fault=fault))
    await chat.send("Go")
    assert (texts(chat), len(server.requests)) == (["Go", "Whole."], 1)


async def test_an_unexpected_exception_is_logged_and_shown_and_the_chat_lives_on(chat, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr("desktop_chat.loop.requesting.check", lambda body: 1 / 0)
        await chat.send("Go")
    assert "ZeroDivisionError" in chat.notice.detail
    assert "ZeroDivisionError" in caplog.text
    await chat.resume()
    assert (len(texts(chat)), chat.notice) == (2, None)


async def test_actions_that_make_no_sense_change_nothing(workspace, chat):
    for action in (lambda: chat.send(" \n"), chat.resume, chat.shrink, lambda: chat.retry_with(max_tokens=1)):
        with pytest.raises(ChatError):
            action()
    assert (workspace.summaries(), chat.holds_lock, chat.options.max_tokens) == ([], False, 16_000)
