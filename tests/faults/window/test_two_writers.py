"""The window and the command line, writing at once."""

import asyncio
import json

from tests.support.commands import finished, started
from tests.support.driving import database, texts
from tests.support.replies import Reply


async def test_turns_an_import_and_indexing_all_land(user, server, home, tmp_path):
    server.respond = lambda body: Reply("Noted.")
    log = [{"role": ("user", "assistant")[n % 2], "content": f"Line {n}"} for n in range(3000)]
    (tmp_path / "log.json").write_text(json.dumps(log))
    with started(server, "chat") as talker, started(server, "import", tmp_path / "log.json") as importer:
        others = asyncio.gather(
            asyncio.to_thread(finished, talker, "Terminal\n" * 10), asyncio.to_thread(finished, importer)
        )
        sent = 0
        while not others.done():
            await user.ask("Window")
            await user.workspace.searcher.catch_up()
            sent += 1
        assert [code for code, _, _ in await others] == [0, 0]
    assert texts(user.chat) == ["Window", "Noted."] * sent
    with database(home) as db:
        counts = db.execute("SELECT count(*) FROM messages GROUP BY conversation").fetchall()
    assert sorted(counts) == sorted([(2 * sent,), (20,), (3000,)])


async def test_a_writer_that_never_lets_go_is_named_and_nothing_is_lost(user, server, home, caplog):
    user.workspace.store._database._writer.execute("PRAGMA busy_timeout = 10")
    with database(home) as db:
        db.execute("BEGIN IMMEDIATE")
        await user.ask("Kept")
        await user.sees("database is locked")
    await user.click("Retry")
    await user.settled()
    assert (texts(user.chat)[0], user.chat.notice, len(server.requests)) == ("Kept", None, 1)
    caplog.clear()
