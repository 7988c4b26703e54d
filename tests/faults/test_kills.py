"""kill -9 at random moments. `--kills 200 -s` runs the whole campaign and prints where the kills landed."""

import asyncio
import json
import os
import random
import shutil
import signal
import sys
import time
import uuid
from collections import Counter
from contextlib import closing

import pytest

from desktop_chat.store import schema
from desktop_chat.store.backups import Backups, _is_sound
from desktop_chat.workspace.backups import back_up
from desktop_chat.workspace.importing import import_file
from desktop_chat.workspace.workspace import Workspace
from tests.faults.victim import Trace, open_with_tool, release_pauses
from tests.support.commands import started
from tests.support.driving import database, messages, runs, server_profile, texts
from tests.support.replies import Reply, call, thinking

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Needs fork and SIGKILL")

PHASES = ("streaming", "tool", "pause", "import", "migration", "indexing", "backup")
PROVIDERS = ("anthropic", "bedrock")
OLD_CHATS, LOG_MESSAGES = 150, 1200
OLD_TEXT = "A dodo " + "and other words " * 200


def respond(body):
    """Two rounds of parallel calls, and then an answer. No two calls have the same token."""
    if len(body["messages"]) > 4 or "Stamp them" not in str(body["messages"][0]):
        return Reply("All of it is done now. " * 4, delay=0.002)
    stamps = [call("stamp", {"token": uuid.uuid4().hex, "seconds": seconds}) for seconds in (0.005, 0.04)]
    return Reply(thinking("Both at once. " * 5), "Stamping. " * 10, *stamps, delay=0.002)


def write_first_format(folder):
    content = [{"type": "text", "text": OLD_TEXT}]
    record = json.dumps({"id": 1, "parent": 0, "role": "user", "content": content})
    with database(folder) as db:
        db.execute("PRAGMA journal_mode = WAL")
        for statement in ("BEGIN", *schema.MIGRATIONS[0], "PRAGMA user_version = 1"):
            db.execute(statement)
        for number in range(OLD_CHATS):
            values = "?, 'Old', 1, 'idle', 0, 0, NULL, 0, 0, 1, 0, NULL, '{}', '\"\"', NULL"
            db.execute(f"INSERT INTO conversations VALUES ({values})", (f"old{number:03}",))
            db.execute("INSERT INTO messages VALUES (?, 1, 0, 0, ?)", (f"old{number:03}", record))
        db.execute("COMMIT")


async def make_templates(server, old, current):
    current.mkdir()
    write_first_format(current)
    workspace = Workspace(current)
    for name in PROVIDERS:
        profile = server_profile(server, name, name)
        await workspace.accounts.save_profile(profile, key=server.key if profile.uses_key else None)
    await workspace.close()
    shutil.rmtree(current / "backups")
    log = [{"role": ("user", "assistant")[n % 2], "content": f"Line {n}"} for n in range(LOG_MESSAGES)]
    (current / "log.json").write_text(json.dumps(log))
    shutil.copytree(current, old, ignore=shutil.ignore_patterns("*.db"))
    write_first_format(old)


def run_victim(nursery, folder, phase, provider, moment=None):
    """Kills it so many seconds after the phase has begun for the nth time. Returns its exit code."""
    print(json.dumps([str(folder), phase, provider]), file=nursery.stdin, flush=True)
    victim = int(nursery.stdout.readline())
    if moment:
        nth, seconds = moment
        deadline = time.monotonic() + 60
        while Trace(folder).values("began").count(phase) <= nth and time.monotonic() < deadline:
            time.sleep(0.001)
        time.sleep(seconds)
        os.kill(victim, signal.SIGKILL)
        assert time.monotonic() < deadline, f"The {phase} never began"
    print(file=nursery.stdin, flush=True)
    return int(nursery.stdout.readline())


def durations(trace, phase):
    began, ended = ([at for *what, at in trace.read() if what == [k, phase]] for k in ("began", "ended"))
    return [end - start for start, end in zip(began, ended, strict=True)]


def landing(trace, code):
    if code == 0:
        return "too late"
    assert code == -signal.SIGKILL
    return next(iter(Counter(trace.values("began")) - Counter(trace.values("ended"))), "between phases")


async def check_turn(workspace, trace):
    """Returns the conversation, if its first message was saved."""
    saved = [summary.id for summary in workspace.summaries() if summary.title != "Old"]
    for chat_id, contents in trace.values("committed"):
        assert [message.content for message in messages(workspace.open(chat_id))][: len(contents)] == contents
    if not saved:
        assert not trace.values("ran")
        return None
    chat = workspace.open(saved[0])
    await chat.settled()
    assert not chat.is_running_elsewhere
    begun = {run.arguments["token"] for run in runs(chat) if run.outcome}
    assert begun >= set(trace.values("ran")), "A call ran, and the store does not know"
    await release_pauses(chat, trace)
    if chat.notice:
        await chat.resume()
        await release_pauses(chat, trace)
    assert (chat.notice, [run.state for run in runs(chat)]) == (None, ["done"] * 4)
    assert set(Counter(trace.values("ran")).values()) <= {1}, "A call ran twice"
    return chat


async def check_import(workspace, trace):
    def lengths():
        imported = (summary.id for summary in workspace.summaries() if summary.title != "Old")
        return [len(workspace.open(id_).conversation.branch) for id_ in imported]

    assert lengths() == [LOG_MESSAGES] or not (lengths() or trace.values("ended"))
    (id_,) = await import_file(workspace, workspace.folder / "log.json")
    assert lengths() == [LOG_MESSAGES]
    return workspace.open(id_)


async def check_survival(folder, phase):
    workspace, chat = open_with_tool(folder), None
    try:
        workspace.recover()
        with database(folder) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        assert [texts(workspace.open(f"old{n:03}")) for n in range(OLD_CHATS)] == [[OLD_TEXT]] * OLD_CHATS
        if phase == "import":
            chat = await check_import(workspace, Trace(folder))
        elif phase in ("indexing", "migration"):
            await workspace.searcher.catch_up()
            assert [found.matches for found in await workspace.searcher.search("dodo")] == [1] * OLD_CHATS
        elif phase == "backup":
            await back_up(folder)
        else:
            chat = await check_turn(workspace, Trace(folder))
        if phase in ("backup", "migration"):
            assert set(map(_is_sound, Backups(folder).folder.backups())) == {True}
        chat = chat or workspace.open("old000")
        await chat.send("And now?")
        assert chat.notice is None
    finally:
        await workspace.close()


def test_nothing_is_lost_or_repeated(server, tmp_path, pytestconfig, monkeypatch):
    for name, value in server.aws.variables.items():
        monkeypatch.setenv(name, value)
    server.respond = respond
    asyncio.run(make_templates(server, tmp_path / "old", tmp_path / "current"))
    chance, landed, spans = random.Random(9), Counter(), {}

    def fresh(phase, name):
        return shutil.copytree(tmp_path / ("old" if phase == "migration" else "current"), tmp_path / name)

    with (
        started(server, program=("-m", "tests.faults.victim"), stderr=None) as nursery,
        closing(nursery.stdin),
    ):
        # A run that is left alone shows how long each phase takes on this machine.
        for phase in PHASES:
            assert run_victim(nursery, fresh(phase, phase), phase, PROVIDERS[0]) == 0
            spans[phase] = durations(Trace(tmp_path / phase), phase)
        # One that had finished already was not killed, and does not count.
        while landed.total() - landed["too late"] < pytestconfig.getoption("kills"):
            number = landed.total()
            phase, provider = PHASES[number % len(PHASES)], chance.choice(PROVIDERS)
            folder, nth = fresh(phase, f"kill-{number}"), chance.randrange(len(spans[phase]))
            code = run_victim(nursery, folder, phase, provider, (nth, chance.uniform(0, spans[phase][nth])))
            landed[landing(Trace(folder), code)] += 1
            asyncio.run(asyncio.wait_for(check_survival(folder, phase), 120))
            assert server.rejections == []
            shutil.rmtree(folder)
    print(f"\nKills by where they landed: {dict(landed)}")
    assert landed.keys() & set(PHASES)
