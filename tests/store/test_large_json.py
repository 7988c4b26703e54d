"""Decoding in pieces gives what decoding at once does."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from desktop_chat.conversation.jsontext import to_storage
from desktop_chat.store.large_json import decode_in_pieces
from tests.support.driving import add_tool, returning, runs
from tests.support.replies import Reply, call

TEXTS = st.text('a ,."\\\n\x00é🎉u', max_size=30)
VALUES = st.recursive(
    TEXTS | st.none() | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner)
)


@given(VALUES, st.integers(1, 9))
def test_any_cut_gives_the_same_value(value, piece_bytes):
    with mock.patch("desktop_chat.store.large_json.PIECE_BYTES", piece_bytes):
        assert decode_in_pieces(memoryview(to_storage(value))) == value


@pytest.mark.parametrize("ending", ["", "\ud83d"])
async def test_a_large_result_reads_back_whole(launcher, workspace, chat, server, ending):
    add_tool(workspace, "fetch", returning('Línea, "una" \\ 🎉.\n' * 120_000 + ending))
    server.script(Reply(call("fetch")))
    await chat.send("Go")
    reopened = (await launcher.restart(workspace)).open(chat.id)
    assert any(reopened.journal.unread_large())
    await reopened.journal.read_large()
    assert runs(reopened) == runs(chat)
