"""Every conversation in one zip, and back."""

import struct
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from desktop_chat.formats import bundle
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.everything import export_everything
from desktop_chat.workspace.exports import export_text
from desktop_chat.workspace.importing import import_file
from tests.support.driving import database
from tests.support.long_chats import store_long_chat

one_provider = pytest.mark.parametrize("provider", ["anthropic"])


@pytest.fixture
def other(launcher, tmp_path_factory):
    return launcher.open(tmp_path_factory.mktemp("other"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "all.zip"


def members(path):
    with ZipFile(path) as zipped:
        return {name: zipped.read(name).decode() for name in zipped.namelist()}


def write_zip(path, named, method=ZIP_DEFLATED):
    with ZipFile(path, "w", method) as zipped:
        for name, data in named.items():
            zipped.writestr(name, data)


async def test_everything_comes_back_equal_and_only_once(workspace, other, talked, path, server):
    await talked.retry_turn()
    await talked.rename("../../a/b: c?")
    await store_long_chat(workspace, 8)
    await workspace.delete(workspace.open(await store_long_chat(workspace, 4)))
    shares = []
    ids = await export_everything(workspace, path, shares.append)
    assert shares == [0.5, 1] and list(path.parent.iterdir()) == [path]
    held = members(path)
    assert held[f"markdown/a-b-c-{talked.id}.md"] == await export_text(workspace, talked.id, "markdown")
    assert len(held) == 4 and server.key not in "".join(held.values())
    for target in (other, other, workspace):
        assert await import_file(target, path) == ids
        assert target.store.summaries() == workspace.store.summaries()
    for id_ in ids:
        assert await export_text(other, id_, "archive") == await export_text(workspace, id_, "archive")


@one_provider
async def test_a_damaged_conversation_holds_back_no_other(workspace, talked, path):
    damaged = await store_long_chat(workspace, 4)
    with database(workspace.folder) as db:
        db.execute("UPDATE messages SET record = '{}' WHERE conversation = ?", (damaged,))
    with pytest.raises(ChatError, match=r"Exported 1 conversation and left out 1; “4 messages”.*damaged"):
        await export_everything(workspace, path, lambda share: None)
    assert f"archives/{talked.id}.json" in members(path)


@one_provider
async def test_odd_members_write_nothing_and_hold_back_no_other(workspace, other, talked, path):
    archive = await export_text(workspace, talked.id, "archive")
    odd = {"../outside.json": "{}", "__MACOSX/archives/._a.json": "?", "archives/bad.json": "{"}
    write_zip(path, odd | {"../../archives/good.json": archive})
    with pytest.raises(ChatError, match=r"Imported 1 conversation and left out 1; “archives/bad.json”"):
        await import_file(other, path)
    assert [summary.id for summary in other.summaries()] == [talked.id]
    assert list(path.parent.iterdir()) == [path]


def foreign(path):
    write_zip(path, {"word/document.xml": "<a/>"})


def bomb(path):
    write_zip(path, {"archives/a.json": " " * 2_000_000})


def understated(path):
    bomb(path)
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 2_000_000), struct.pack("<I", 10)))


def unusual(path):
    write_zip(path, {"archives/a.json": "{}"}, ZIP_BZIP2)


def cut_off(path):
    bomb(path)
    path.write_bytes(path.read_bytes()[:500])


@one_provider
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (foreign, "no Desktop Chat archives"),
        (bomb, "100 times its size"),
        (understated, "damaged"),
        (unusual, "unusual way"),
        (cut_off, "not a zip"),
    ],
)
async def test_a_bad_zip_is_refused(workspace, path, make, cause, monkeypatch):
    monkeypatch.setattr(bundle, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    make(path)
    with pytest.raises(ChatError, match=cause):
        await import_file(workspace, path)
    assert workspace.summaries() == []
