"""The inspector on a conversation so long that its steps are read in the background."""

import asyncio

import pytest

from desktop_chat.conversation.timeline import steps_along
from desktop_chat.qt.inspector.steps import MOST_READ_AT_ONCE
from desktop_chat.store.records import ConversationRecords
from desktop_chat.workspace import inspection
from tests.support.debugging import weather
from tests.support.driving import database
from tests.support.long_chats import store_long_chat
from tests.support.replies import Reply
from tests.support.window import labels, until

ROUNDS = MOST_READ_AT_ONCE // 3 + 1


@pytest.fixture
def long(user, workspace, runner):
    async def open_it():
        user.window.navigator.open(await store_long_chat(workspace, 4 * ROUNDS))
        await user.drawn()

    runner.run(open_it())
    return user


@pytest.fixture
def may_return(monkeypatch):
    """Steps that were read in the background arrive only while this is set."""
    read, may_return = ConversationRecords.steps_in_thread, asyncio.Event()

    async def slowly(records):
        steps = await read(records)
        await may_return.wait()
        return steps

    monkeypatch.setattr(ConversationRecords, "steps_in_thread", slowly)
    return may_return


async def listed(inspector):
    return await until(lambda: inspector.timeline.isVisible() and inspector.timeline.steps)


async def test_it_says_that_it_is_loading_and_then_lists_every_step(long):
    inspector = long.window.dock.open()
    await asyncio.sleep(0)
    assert labels(inspector) == "Loading…"
    assert len(await listed(inspector)) == 3 * ROUNDS


async def test_the_newest_step_stays_in_view_as_the_list_gets_less_room(long, theme):
    inspector = long.window.dock.open()
    timeline, last = inspector.timeline, len(await listed(inspector)) - 1
    for change in (lambda: None, lambda: long.window.resize(1100, 500), theme.zoom_in):
        change()
        await long.drawn()
        assert 0 < timeline.rowViewportPosition(last) < timeline.viewport().height()
    theme.set_zoom(1)


async def test_another_conversation_is_listed_from_its_newest_step(long, workspace):
    inspector = long.window.dock.open()
    await listed(inspector)
    inspector.timeline.scrollToTop()
    long.window.navigator.open(await store_long_chat(workspace, 100))
    await long.drawn()
    bar = inspector.timeline.verticalScrollBar()
    assert bar.value() == bar.maximum() > 0


async def test_a_call_that_is_inspected_meanwhile_is_selected_and_in_view(long):
    long.window.dock.inspect(("call", 100))
    inspector = long.window.dock.inspector
    await listed(inspector)
    timeline = inspector.timeline
    assert timeline.steps[timeline.currentIndex().row()].key == ("call", 100)
    assert timeline.viewport().rect().contains(timeline.visualRect(timeline.currentIndex()).center())
    await until(lambda: "toolu_000099" in labels(inspector))


async def test_the_next_failure_is_found_with_the_key_that_opens_it(long, server, ran):
    server.script(Reply(weather("Atlantis")), Reply("No such place."))
    await long.ask()
    await long.press("F8")
    assert (await until(lambda: long.window.dock.inspector.selected)).key == ("call", ROUNDS + 1)
    assert long.window.banner.isHidden()


async def test_leaving_meanwhile_shows_nothing_of_it(long):
    inspector = long.window.dock.open()
    await asyncio.sleep(0)
    long.window.navigator.new_chat()
    await long.ask()
    await long.tasks.finish()
    assert [step.key for step in await listed(inspector)] == [("request", 1)]


@pytest.mark.parametrize("keys", [["F8"], ["F8", "Ctrl+I"]])
async def test_a_failure_is_not_sought_in_the_next_conversation(
    long, workspace, server, ran, may_return, keys
):
    server.script(Reply(weather("Atlantis")), Reply("No such place."))
    await long.ask()
    for key in keys:
        await long.press(key)
    long.window.navigator.open(await store_long_chat(workspace, 4))
    may_return.set()
    await long.tasks.finish()
    assert long.window.banner.isHidden() and long.transcript.host.marked_run is None


async def test_another_branch_is_listed_without_waiting_for_the_disk(long, may_return):
    may_return.set()
    inspector = long.window.dock.open()
    await listed(inspector)
    may_return.clear()
    await long.chat.send("Another start", in_place_of=1)
    await until(lambda: len(inspector.timeline.steps) == 1)
    may_return.set()


@pytest.mark.parametrize("rounds", [2, ROUNDS])
async def test_a_damaged_step_is_named_and_not_taken_for_no_steps(user, workspace, rounds):
    user.window.navigator.open(await store_long_chat(workspace, 4 * rounds))
    with database(workspace.folder) as db:
        db.execute("UPDATE runs SET step = '{bad' WHERE id = 1")
        db.commit()
    await user.drawn()
    await user.press("F8")
    await user.tasks.finish()
    assert "is damaged" in labels(user.window.dock.inspector) and user.window.banner.isHidden()


async def test_a_turn_that_passes_meanwhile_is_not_undone(long, server, ran, may_return):
    server.script(*(Reply(weather("Oslo")) for _ in range(4)), Reply("Sunny."))
    long.send("Go")
    await until(lambda: long.chat.conversation.last_attempt > 2 * ROUNDS)
    inspector = long.window.dock.open()
    await long.settled()
    may_return.set()
    conversation = long.chat.conversation
    stored = steps_along(conversation, conversation.branch, inspection.all_steps(long.chat).values())
    assert await listed(inspector) == stored and len(stored) == 3 * ROUNDS + 9
