from tests.support.debugging import click_step, inspector_of, pauses, table_rows, weather
from tests.support.driving import add_tool, result_texts, returning, texts
from tests.support.replies import Reply, thinking
from tests.support.window import clipboard, find_button, until


async def test_replay_makes_a_branch_and_compares_it(user, server, ran):
    server.script(*[Reply(thinking("Hm."), weather("Oslo")), Reply(thinking("So."), "Sunny.")] * 2)
    await user.ask()
    await user.ask("Again")
    before = texts(user.chat)
    await user.choose("Replay with today's tools")
    dialog = await user.dialog()
    assert sum("result ≠" in row[0] for row in await until(lambda: table_rows(dialog.table))) == 2
    dialog.reject()
    assert texts(user.chat) == before and len(server.requests) == 4
    assert result_texts(user.chat) == ["Sunny in Oslo, reading 3", "Sunny in Oslo, reading 4"]
    await user.ask("Go on")
    assert user.chat.notice is None


async def test_approval_is_asked_in_the_panel_and_stop_ends_the_replay(user, workspace, server, ran):
    server.script(Reply(weather("Oslo")), Reply(weather("Rome")), Reply("Sunny."))
    await user.ask()
    add_tool(workspace, "weather", returning("Rain"), fingerprint="new")
    await user.choose("Replay with today's tools")
    await until(lambda: pauses(user))
    await user.choose("Run")
    await until(lambda: len(result_texts(user.chat)) == 2 and user.chat.is_paused)
    await user.choose("Stop")
    await user.settled()
    assert result_texts(user.chat)[0] == "Rain" and len(server.requests) == 3
    await user.ask("Go on")
    assert user.chat.notice is None


async def test_a_request_is_copied_as_curl(user):
    await user.ask("Copy me")
    inspector = await inspector_of(user)
    await until(lambda: inspector.timeline.steps)
    await click_step(user, 0)
    await user.choose("curl", await until(lambda: find_button(inspector, "Copy as")))
    await until(lambda: "curl " in clipboard() and "Copy me" in clipboard())
