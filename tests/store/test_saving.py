"""What is saved, that it comes back, and what happens when saving fails."""

import random
import stat
import sys

import pytest

from desktop_chat.store.database import StoreError
from desktop_chat.workspace.custody import ChatError
from tests.support.driving import (
    DATABASE,
    Gate,
    add_tool,
    attempts,
    database,
    failing_saves,
    messages,
    outcomes,
    runs,
    stored_bytes,
    texts,
)
from tests.support.replies import Drop, HttpError, RawResponse, Reply, call, thinking

SUM = call("calculate", {"expression": "6 * 7"})


def everything(chat):
    conversation = chat.conversation
    return conversation.summary, chat.options, conversation.draft, messages(chat), runs(chat), attempts(chat)


@pytest.mark.parametrize("ending", ["restart", "crash"])
async def test_everything_comes_back(launcher, workspace, chat, server, ending):
    server.script(
        Reply(call("cut", '{"a'), fault=Drop(3)),
        Reply(thinking("Hm."), SUM, call("x", "[")),
        Reply("42 \ud83d"),
    )
    await chat.change_options(system="Terse \udc00", stop_sequences=("END",))
    await chat.send("Go \x00")
    await chat.rename(" Sums\n\ud83d ")
    chat.keep_draft("Half a thought \ud83d")
    await chat.commit()
    reopened = (await getattr(launcher, ending)(workspace)).open(chat.id)
    assert everything(reopened) == everything(chat)
    assert reopened.conversation.summary.title == "Sums ?"


async def test_every_attempt_gives_back_its_exact_bytes(launcher, workspace, chat, server):
    failures = [
        RawResponse(b'{"error": "busy"}', 529, "application/json"),
        RawResponse(b": nothing \xc3\xa9\n\n"),
    ]
    server.script(*failures, Reply(call("odd", {"role": {"role": "user"}})), HttpError(400, "x", "odd"))
    await chat.send('é {"role": 🙂')
    await chat.change_options(system="Other")
    await chat.send("Again")
    chat = (await launcher.restart(workspace)).open(chat.id)
    records, made = chat.journal.records, attempts(chat)
    assert [await records.request_bytes(each.id) for each in made] == [each.raw for each in server.requests]
    assert [await records.response_bytes(each.id) for each in made[:2]] == [each.body for each in failures]
    assert (await records.response_bytes(made[-1].id)).endswith(b'data: {"type":"message_stop"}\n\n')
    assert [each.status for each in made] == [529, 200, 200, 400, 200]
    for each in made:
        assert each.url == f"{server.url}/v1/messages"
        assert each.started <= each.ended
        assert each.response_headers["request-id"]


async def test_the_file_grows_linearly(chat, home):
    noise = random.Random(0)
    sizes = []
    for _ in range(3):
        for _ in range(15):
            await chat.send(noise.randbytes(2000).hex())
        with database(home) as db:
            sizes.append(db.execute("PRAGMA page_count").fetchone()[0])
    assert sizes[2] - sizes[1] < 1.2 * (sizes[1] - sizes[0])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
async def test_files_are_owner_only(chat, home):
    await chat.send("Go")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in home.iterdir() if path.is_file()}
    assert modes.keys() >= {DATABASE, f"{DATABASE}-wal", "settings.toml", "keys.json"}
    assert set(modes.values()) == {0o600}


async def test_a_delete_can_be_undone_until_the_app_closes(launcher, workspace, chat, home):
    other = workspace.new_chat()
    await chat.send("Keep me")
    await other.send("Forget me")
    await workspace.delete(other)
    await workspace.delete(chat)
    assert workspace.summaries() == []
    with pytest.raises(ChatError, match="deleted"):
        chat.send("Hello?")
    assert await workspace.undo_delete() is chat
    workspace = await launcher.restart(workspace)
    assert ([summary.title for summary in workspace.summaries()], workspace.can_undo_delete) == (
        ["Keep me"],
        False,
    )
    assert b"Keep me" in stored_bytes(home)
    assert b"Forget me" not in stored_bytes(home)


async def test_deleting_a_running_conversation_stops_it(workspace, chat, server):
    gate = Gate()
    add_tool(workspace, "gate", gate)
    server.script(Reply(call("gate")))
    chat.send("Go")
    await gate.entered()
    await workspace.delete(chat)
    assert workspace.summaries() == []
    assert outcomes(await workspace.undo_delete()) == ["stopped"]


async def test_nothing_is_sent_until_it_is_saved(launcher, workspace, chat, server, home):
    with failing_saves(home):
        await chat.send("Go")
    assert "the disk is full" in chat.notice.text
    assert (server.requests, [summary.title for summary in workspace.summaries()]) == ([], ["Go"])
    await chat.resume()
    assert everything((await launcher.crash(workspace)).open(chat.id)) == everything(chat)
    assert len(texts(chat)) == 2


async def test_retry_after_a_failed_save_keeps_the_answer(launcher, workspace, chat, server, home):
    server.script(Reply("Precious."))
    with failing_saves(home, "INSERT ON messages", "NEW.id = 2"):
        await chat.send("Go")
    assert "the disk is full" in chat.notice.text
    await chat.resume()
    assert (chat.notice, chat.holds_lock, len(server.requests)) == (None, False, 1)
    assert texts((await launcher.crash(workspace)).open(chat.id)) == ["Go", "Precious."]


async def test_a_call_that_could_not_be_saved_has_not_run_and_still_can(chat, server, home):
    server.script(Reply(SUM, SUM))
    with failing_saves(home, "INSERT ON runs"):
        await chat.send("Go")
    assert [run.state for run in runs(chat)] == ["waiting", "waiting"]
    await chat.resume()
    assert outcomes(chat) == ["ok", "ok"]


async def test_quitting_saves_what_had_failed_or_says_that_it_cannot(launcher, workspace, chat, home):
    with failing_saves(home):
        await chat.send("Saved on quitting")
    workspace = await launcher.restart(workspace)
    assert texts(workspace.open(chat.id)) == ["Saved on quitting"]
    await workspace.open(chat.id).settled()
    with failing_saves(home):
        await workspace.new_chat().send("Lost")
        with pytest.raises(StoreError, match="the disk is full"):
            await launcher.close(workspace)
