"""Servers that misbehave, die or leave children."""

import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from desktop_chat.conversation.blocks import text_block
from desktop_chat.tools.mcp.config import ServerConfig
from desktop_chat.tools.mcp.locating import login_shell_path
from desktop_chat.tools.output import MAX_LOG_CHARACTERS
from desktop_chat.tools.protocol import ToolError
from tests.tools.mcp.harness import SCRIPT, Driven, alive, scripted

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Needs a POSIX shell")


def definition(name, **fields):
    return {"name": name, "inputSchema": {"type": "object"}, **fields}


def logged_pids(server):
    return [int(pid) for pid in re.findall(r"pid (\d+)", server.log)]


async def spawn(server, **arguments):
    pids = [int(pid) for pid in (await server.text("spawn", **arguments)).split()]
    assert len(alive(pids)) == 2
    return pids


async def test_pages_are_joined_and_a_broken_tool_costs_only_itself(started):
    odd = {"anyOf": [{"type": "object"}], "x-vendor": 1}
    pages = [
        [definition("a"), {"description": "nameless"}],
        [definition("b.c", inputSchema=odd), {"name": "d"}],
    ]
    server = await started(scripted(pages=pages))
    assert server.names == ["a", "b.c", "d"]
    assert server.tool("b.c").input_schema == odd
    assert "nameless" in server.log


async def test_endless_paging_is_capped(started):
    server = await started(scripted(endless=True))
    assert server.state == "ready"
    assert "first 100 pages" in server.log


async def test_a_server_without_tools_is_ready(started):
    server = await started(scripted(toolless=True))
    assert (server.state, server.tools) == ("ready", [])


async def test_a_server_that_exits_on_the_version_probe_gets_the_older_handshake(started):
    assert (await started(scripted(exits_on_probe=True))).state == "ready"


async def test_a_fingerprint_follows_the_definition_and_the_command(started):
    server, twin, other = [await started(config) for config in (scripted(), scripted(), scripted(x=1))]
    old = server.tool("reply")
    assert twin.tool("reply").fingerprint == old.fingerprint != other.tool("reply").fingerprint
    await server.call("relist", tools=[definition("reply", description="New")])
    await server.until(lambda: server.names == ["reply"])
    assert server.tool("reply").fingerprint != old.fingerprint
    with pytest.raises(ToolError, match="changed or removed reply"):
        await old.run({}, server)


async def test_an_unknown_kind_keeps_the_rest_of_a_result(started):
    server = await started(scripted())
    text = await server.text("reply", content=[{"type": "smell"}, text_block("Rose")])
    assert text == "(Content of type smell could not be read, and was left out.)Rose"


async def test_half_an_emoji_keeps_the_answer(started):
    server = await started(scripted(pages=[[definition("a", description="cut \ud83d")]]))
    assert server.tool("a").description == "cut ?"


async def test_the_log_has_both_streams_without_secrets_and_is_bounded(started):
    server = await started(scripted({"API_TOKEN": "hunter2"}))
    await server.call("say", to="stderr", text="flood\n", times=200_000)
    await server.call("say", to="stderr", text="\x1b[31mUsing hunter2\n")
    await server.call("say", to="stdout", text='{"level": 1}\nno line end')
    await server.until(lambda: "Using" in server.log and "no line end" in server.log)
    assert {"Using ***", '[stdout] {"level": 1}', "[stdout] no line end"} <= set(server.log.splitlines())
    assert len(server.log) <= MAX_LOG_CHARACTERS


async def test_credentials_reach_a_server_only_by_name(started, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "COLOUR"):
        monkeypatch.setenv(name, "mine")
    server = await started(scripted({"AWS_SECRET_ACCESS_KEY": "${AWS_SECRET_ACCESS_KEY}"}))
    assert await server.text("getenv", name="ANTHROPIC_API_KEY") == "unset"
    assert await server.text("getenv", name="AWS_SECRET_ACCESS_KEY") == "mine"
    assert await server.text("getenv", name="COLOUR") == "mine"


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        (ServerConfig("s", "absent", env={"PATH": "nowhere"}), "absent was not found. Looked in: nowhere"),
        (ServerConfig("s", "npx -y thing"), "Give its arguments separately"),
        (ServerConfig("s", "./absent"), "no program that can be run at"),
        (ServerConfig("s", "x", cwd="absent"), "absent does not exist"),
        (ServerConfig("s", "${ABSENT}"), "ABSENT is not set"),
        (ServerConfig("s", "x", env={"A": "${input:key}"}), "Only an editor can fill in ${input:key}"),
        (ServerConfig("s", sys.executable, ("-c", "exit(7)")), "exited with code 7"),
        (ServerConfig("s", sys.executable, ("\0",)), "null"),
    ],
)
async def test_a_failed_start_says_why(started, config, problem):
    server = await started(config)
    assert server.state == "failed"
    assert problem in server.problem


async def test_a_silent_server_runs_out_of_time(started, monkeypatch):
    monkeypatch.setattr("desktop_chat.tools.mcp.connection.START_SECONDS", 0.3)
    server = await started(scripted(silent=True))
    assert (server.state, server.problem) == ("failed", "The server was not ready within 0.3 seconds.")
    assert alive(logged_pids(server)) == []


async def test_stop_interrupts_a_start():
    server = Driven(scripted(silent=True))
    starting = asyncio.create_task(server.start())
    await server.until(lambda: logged_pids(server))
    await server.stop()
    await starting
    assert (server.state, alive(logged_pids(server))) == ("stopped", [])


async def test_a_stop_just_after_a_start_wins():
    server = Driven(scripted())
    await asyncio.gather(server.start(), server.stop())
    assert (server.state, server.tools) == ("stopped", [])


async def test_restarts_at_once_leave_one_process(started):
    server = await started(scripted())
    await asyncio.gather(server.start(), server.start())
    assert server.state == "ready"
    assert await server.text("getenv", name="ABSENT") == "unset"
    assert sum(SCRIPT in child.cmdline() for child in psutil.Process().children()) == 1


async def test_stop_ends_a_stubborn_tree_and_later_calls(started):
    server = await started(scripted(stubborn=True))
    pids = await spawn(server) + await spawn(server, detached=True)
    tool = server.tool("reply")
    await server.stop()
    assert alive(pids) == []
    with pytest.raises(ToolError, match="not running"):
        await tool.run({}, server)


async def test_a_crash_ends_the_tree_spares_others_and_the_next_call_restarts(started):
    server, other = await started(scripted()), await started(scripted())
    pids = await spawn(server)
    with pytest.raises(ToolError, match="exited with code 3"):
        await server.call("exit")
    assert (server.state, other.state, alive(pids)) == ("failed", "ready", [])
    assert "Last words" in server.log
    assert await server.text("reply", content=[text_block("Back")]) == "Back"
    assert (server.state, server.problem) == ("ready", "")


@posix_only
async def test_a_death_between_calls_is_noticed(started):
    server = await started(scripted())
    await server.until(lambda: logged_pids(server))
    os.kill(logged_pids(server)[0], 9)
    await server.until(lambda: server.state == "failed")
    assert "signal 9" in server.problem


APP = """
import asyncio
from tests.tools.mcp.harness import Driven, scripted

async def main():
    server = Driven(scripted(stubborn=True))
    await server.start()
    print(await server.text("spawn"), flush=True)
    await asyncio.sleep(60)

asyncio.run(main())
"""


def test_nothing_outlives_a_killed_app(runner):
    async def all_gone():
        while alive(pids):  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    checkout = Path(__file__).parents[3]
    with subprocess.Popen([sys.executable, "-c", APP], stdout=subprocess.PIPE, cwd=checkout) as app:
        pids = [int(pid) for pid in app.stdout.readline().split()]
        running = alive(pids)
        app.kill()
    assert len(running) == 2
    runner.run(asyncio.wait_for(all_gone(), 20))


@posix_only
async def test_the_login_shell_is_asked_once_for_its_path(started, tmp_path, monkeypatch):
    scripts = {
        "shell": f'echo Welcome; echo asked >> "{tmp_path}/asked"; PATH="{tmp_path}:$PATH"; eval "$4"',
        "only-in-terminal": f'exec "{sys.executable}" "{SCRIPT}" "{{}}"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("SHELL", str(tmp_path / "shell"))
    login_shell_path.cache_clear()
    servers = await asyncio.gather(*(started(ServerConfig(name, "only-in-terminal")) for name in "ab"))
    login_shell_path.cache_clear()
    assert [server.state for server in servers] == ["ready", "ready"]
    assert (tmp_path / "asked").read_text() == "asked\n"
