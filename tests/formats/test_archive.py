import json

import pytest

from desktop_chat.formats.files import is_archive
from desktop_chat.workspace.archives import import_archive
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.exports import export_text
from desktop_chat.workspace.importing import import_file
from tests.support.driving import add_tool, database, messages, returning
from tests.support.logs import BROKEN
from tests.support.long_chats import store_long_chat
from tests.support.replies import HttpError


@pytest.fixture
def other(launcher, tmp_path):
    return launcher.open(tmp_path)


async def archive_of(workspace, conversation_id):
    return (await export_text(workspace, conversation_id, "archive")).encode()


async def test_it_imports_back_equal_and_only_once(workspace, other, server, talked):
    server.script(HttpError(529, "overloaded_error", "Busy"))
    await talked.retry_turn()
    await talked.send("A lone \ud800")
    data, sent = await archive_of(workspace, talked.id), len(server.requests)
    assert is_archive(data) and not is_archive(b'{"messages": []}')
    for encoded in (data, data.decode().encode("utf-16"), b"\xef\xbb\xbf" + data):
        assert is_archive(encoded)
        assert await import_archive(other, encoded, "a.json") == talked.id
    assert len(other.summaries()) == 1 and len(server.requests) == sent
    assert await archive_of(other, talked.id) == data
    assert await export_text(other, talked.id, "har") == await export_text(workspace, talked.id, "har")


async def test_a_long_import_reports_its_progress(workspace, other, tmp_path):
    (tmp_path / "a.json").write_bytes(await archive_of(workspace, await store_long_chat(workspace, 1200)))
    shares = []
    await import_file(other, tmp_path / "a.json", shares.append)
    assert shares == sorted(shares) and 0 < shares[0] < 0.3 and 0.9 < shares[-1] <= 1


async def test_a_later_archive_is_added_and_an_earlier_one_is_found(workspace, other, talked):
    earlier = await archive_of(workspace, talked.id)
    await talked.send("More")
    later = await archive_of(workspace, talked.id)
    assert await import_archive(workspace, earlier, "a") == talked.id
    ids = [await import_archive(other, data, "a") for data in (earlier, later, later)]
    assert ids[0] != ids[1] == ids[2]
    assert messages(other.open(ids[1])) == messages(talked)


async def test_a_broken_log_stays_as_it_was(workspace, other, tmp_path):
    (tmp_path / "log.json").write_text(json.dumps(BROKEN))
    (id_,) = await import_file(workspace, tmp_path / "log.json")
    await import_archive(other, await archive_of(workspace, id_), "a")
    assert other.open(id_).conversation.origin == workspace.open(id_).conversation.origin
    assert json.loads(await export_text(other, id_, "anthropic")) == BROKEN


async def test_size_grows_with_what_is_new(workspace, chat):
    for number in range(12):
        await chat.send(f"{number} " + "word " * 10_000)
    assert len(await archive_of(workspace, chat.id)) < 12 * 50_000 * 4


async def test_it_brings_no_approval_or_profile(workspace, other, talked):
    fields = json.loads(await archive_of(workspace, talked.id))
    fields["options"] |= {"approved": ["print"], "profile": "Theirs"}
    pause = {"stage": "before", "reason": "approval", "started": 1, "ended": 2}
    fields["runs"][0] |= {"state": "waiting", "outcome": None, "pauses": [pause]}
    fields["head"] = 2
    chat = other.open(await import_archive(other, json.dumps(fields).encode(), "a"))
    assert (chat.options.approved, chat.options.profile) == ((), "")
    add_tool(other, "look", returning("ran"), fingerprint="print")
    await chat.resume()
    assert [run.pause.asks for run in chat.conversation.paused_runs()] == ["approval"]


DAMAGE = [
    (["version"], 2),
    (["head"], 99),
    (["summary", "id"], "../x"),
    (["summary", "updated"], 1e300),
    (["summary", "calls"], 10**30),
    (["messages", 1, "parent"], 2),
    (["messages", 1, "content"], "text"),
    (["messages", 2, "content", 0, "content"], 5),
    (["messages", 0, "content", 0, "deep"], json.loads("[" * 200 + "]" * 200)),
    (["runs", 0, "position"], 7),
    (["runs", 0, "state"], "held"),
    (["attempts", 0, "reply"], 99),
    (["links", 0], [0, 0]),
    (["pieces", 0], "\ud800"),
    (["blobs"], {}),
    (["options", "definitions"], [{"name": "a", "description": "", "input_schema": {}, "fingerprint": ""}]),
]


async def test_damage_is_refused_and_leaves_nothing(workspace, other, talked):
    data = await archive_of(workspace, talked.id)
    damaged = [data[:-40], b"[" * 100_000, b"\xff\xfe\xfd"]
    for (*path, last), value in DAMAGE:
        fields = place = json.loads(data)
        for key in path:
            place = place[key]
        place[last] = value
        damaged.append(json.dumps(fields).encode())
    for each in damaged:
        with pytest.raises(ChatError, match=r"Could not import a\.json: \S"):
            await import_archive(other, each, "a.json")
    with database(other.folder) as db:
        assert db.execute("SELECT count(*) FROM conversations").fetchone() == (0,)
