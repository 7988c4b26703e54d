"""The same use of a real server over each transport, protocol version and event loop."""

import asyncio

import pytest

from desktop_chat.conversation.blocks import json_block, text_block
from desktop_chat.qt.event_loop import qt_runner
from desktop_chat.tools.mcp.config import ServerConfig
from desktop_chat.tools.protocol import Blocks
from tests.support.mcp_server import http_server, stdio_config


@pytest.fixture(params=["asyncio", "qt"])
def runner(request, loop_errors):
    is_qt = request.param == "qt"
    with qt_runner(request.getfixturevalue("qapp")) if is_qt else asyncio.Runner() as loop_runner:
        loop_runner.get_loop().set_exception_handler(lambda _, context: loop_errors.append(context))
        yield loop_runner


@pytest.fixture(scope="module")
def configs():
    with http_server() as new, http_server("--legacy") as old:
        yield {
            "stdio": stdio_config(),
            "http": ServerConfig("test", url=new),
            "older http": ServerConfig("test", url=old),
        }


@pytest.mark.parametrize("transport", ["stdio", "http", "older http"])
async def test_a_server_from_start_to_stop(started, configs, transport):
    server = await started(configs[transport])
    assert (server.state, server.problem) == ("ready", "")
    echo = server.tool("echo")
    assert (echo.description, echo.source, echo.timeout) == ("Returns the text.", "test", 300)
    assert echo.input_schema["required"] == ["text"]

    long = "é🙂" * 200_000
    assert await server.call("echo", text=long) == Blocks([text_block(long)])
    assert await server.call("weather", city="Oslo") == Blocks([json_block({"city": "Oslo", "degrees": 21})])
    assert await server.call("fail") == Blocks([text_block("It went wrong")], is_error=True)
    assert [block["type"] for block in (await server.call("picture")).content] == ["text", "image"]

    counting = asyncio.create_task(server.call("count", steps=2, seconds=100))
    await server.until(lambda: server.steps)
    assert server.steps == ["Counting (1 of 2)"]
    assert await server.text("echo", text="meanwhile") == "meanwhile"
    counting.cancel()
    assert await server.text("await_cancellation") == "cancelled"

    added = f"added_{len(server.tools)}"
    await server.call("add_tool", name=added)
    await server.until(lambda: added in server.names)
    assert await server.text(added, text="new") == "new"
    assert server.tool("echo") is echo

    await server.stop()
    assert list(dict.fromkeys(server.states)) == ["starting", "ready", "stopped"]
    assert server.tools == []
