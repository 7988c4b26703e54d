"""Search across conversations."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from desktop_chat.conversation.folding import Folded
from desktop_chat.store import schema
from desktop_chat.tools.output import MAX_SENT_CHARACTERS
from tests.support.driving import add_tool, database, returning, stored_bytes
from tests.support.long_chats import store_long_chat
from tests.support.replies import Reply, call, thinking

TEXT = (
    "Cuộc hội thoại này được lưu. 《挑战者》的配乐是谁创作的 東京タワーのガイド مُحَمَّد Straße ΆΛΦΑ 🎉 "
    'say "hello" to C++ AND NEAR(x) foo* a:b don’t 50% get_user --dry-run ภาษาไทยง่าย'
)


async def found(workspace, query, **options):
    await workspace.searcher.catch_up()
    return await workspace.searcher.search(query, **options)


async def test_case_accents_scripts_and_operators(workspace, chat, server):
    server.script(Reply(TEXT))
    await chat.send("Go")
    hits = [
        *(
            "hoi thoai",
            "duoc",
            "HỘI",
            "ho\u0323\u0302i",
            "luu thoai",
            "挑",
            "配乐",
            "是谁创作",
            "タワー",
            "ガイド",
        ),
        *(
            "ｶﾞｲﾄﾞ",
            "محمد",
            "حمد",
            "strasse",
            "αλφα",
            "🎉",
            '"hello"',
            '"hel',
            "c++",
            "AND",
            "NEAR(",
            "foo*",
            "a:b",
        ),
        *("don't", "50%", "get_user", "user", "--dry-run", "ไทย", "hel", "h", '"'),
    ]
    misses = [
        "hoi OR missing",
        "乐配",
        "カイド",
        "c#",
        "hel*",
        "NOT hello",
        '"say"',
        "\0",
        " ",
        "^hello",
        "\ud800",
    ]
    assert [query for query in hits + misses if await found(workspace, query)] == hits
    ((_, _, _, _, (hit,)),) = await found(workspace, "duoc")
    assert (hit.message, hit.kind, hit.term) == (2, "reply", "duoc") and "được lưu" in hit.snippet


async def test_every_kind_of_block_on_every_branch(workspace, chat, server):
    result = {"note": "first\nmarmot", "filler": "x " * MAX_SENT_CHARACTERS, "end": "narwhal"}
    add_tool(workspace, "order_lookup", returning(result))
    server.script(Reply(thinking("ocelot"), call("order_lookup", {"sku": "line\npuffin"})), Reply("quokka"))
    await chat.send("lemur")
    server.script(Reply("raccoon"))
    await chat.retry_turn()
    await chat.rename("Stoat")
    places = {
        "lemur": (1, 0, "prompt"),
        "ocelot": (2, 0, "thinking"),
        "order_lookup puffin": (2, 1, "call"),
        "marmot": (3, 0, "result"),
        "narwhal": (3, 0, "result"),
        "quokka": (4, 0, "reply"),
        "raccoon": (5, 0, "reply"),
        "stoat": (0, 0, "title"),
    }
    assert {query: (await found(workspace, query))[0].hits[0][:3] for query in places} == places
    assert not await found(workspace, "toolu") and not await found(workspace, "signature")


async def test_one_long_conversation_does_not_crowd_out_the_others(workspace):
    ids = [await store_long_chat(workspace, count) for count in (4, 2000, 8)]
    results = await found(workspace, "question")
    assert [(r.id, r.matches, len(r.hits)) for r in results] == [
        (ids[2], 2, 2),
        (ids[1], 500, 3),
        (ids[0], 1, 1),
    ]
    assert [hit.message for hit in results[1].hits] == [1997, 1993, 1989]
    assert len(await found(workspace, "question", limit=2)) == 2


@pytest.mark.parametrize("many", [1, 200])
async def test_results_are_newest_first_however_many_conversations_match(workspace, monkeypatch, many):
    monkeypatch.setattr("desktop_chat.store.search.MANY_CONVERSATIONS", many)
    ids = [await store_long_chat(workspace, count) for count in (8, 8, 4, 8, 8, 8)]
    await workspace.searcher.catch_up()
    await workspace.open(ids[1]).pin(True)
    await workspace.delete(workspace.open(ids[4]))
    await workspace.open(ids[0]).send("Back again")
    expected = [ids[0], ids[5], ids[3], ids[1]]
    assert [result.id for result in await found(workspace, "question 1")] == expected
    assert [result.id for result in await found(workspace, "question 1", limit=3)] == expected[:3]


@pytest.mark.parametrize("dates", ["in order", "oldest revisited", "all the same"])
async def test_a_limit_gives_the_start_of_the_whole_list(workspace, home, dates):
    ids = [await store_long_chat(workspace, count) for count in (16, 4, 12, 8, 4, 4, 8, 4, 4)]
    if dates == "oldest revisited":
        await workspace.open(ids[0]).send("Back again")
    elif dates == "all the same":
        with database(home) as db, db:
            db.execute("UPDATE conversations SET updated = 1, is_pinned = id = ?", (ids[3],))
    for query, count in (("question", 9), ("question 1", 4), ("question 3", 1), ("nowhere", 0)):
        whole = await found(workspace, query)
        assert len(whole) == count
        for limit in range(1, 11):
            assert await found(workspace, query, limit=limit) == whole[:limit]


async def test_deleting_leaves_no_trace_in_the_file(launcher, workspace, chat, server):
    kept = await store_long_chat(workspace, 40)
    server.script(Reply("The word is zyzzyva."))
    await chat.send("xenopus")
    chat.journal.records.save_note("waiting", ["wombat"])
    assert await found(workspace, "zyzzyva")
    await workspace.delete(chat)
    assert not await found(workspace, "zyzzyva")
    workspace = await launcher.restart(workspace)
    assert [
        word for word in (b"zyzzyva", b"xenopus", b"wombat") if word in stored_bytes(workspace.folder)
    ] == []
    assert [result.id for result in await found(workspace, "question")] == [kept]


async def test_two_processes_index_each_message_once(launcher, workspace):
    await store_long_chat(workspace, 1200)
    other = launcher.open(workspace.folder)
    await asyncio.gather(workspace.searcher.catch_up(), other.searcher.catch_up())
    assert (await found(other, "answer"))[0].matches == 300


async def test_conversations_from_before_the_index_are_found(launcher, home):
    with database(home) as db:
        for statement in (*schema.MIGRATIONS[0], "PRAGMA user_version = 1"):
            db.execute(statement)
        db.execute(
            "INSERT INTO conversations VALUES "
            "('old', 'Old', 1, 'idle', 0, 0, NULL, 0, 0, 1, 0, NULL, '{}', '\"\"', NULL)"
        )
        record = '{"id": 1, "parent": 0, "role": "user", "content": [{"type": "text", "text": "A dodo"}]}'
        db.execute("INSERT INTO messages VALUES ('old', 1, 0, 0, ?)", (record,))
    workspace = launcher.open(home)
    assert [result.id for result in await found(workspace, "dodo")] == ["old"]
    assert workspace.open("old").conversation.last.text == "A dodo"


@pytest.mark.parametrize("padding", [0, 1998, 4500])
@given(st.text("aéßæe\u0301 中Ｆ🎉", max_size=12))
def test_a_match_is_marked_where_it_was_written(padding, before):
    text = "é" * padding + before + " Hội thoa\u0323i!"
    ((start, end),) = Folded(text).spans("hoi thoai")
    assert text[start:end] == "Hội thoa\u0323i"
