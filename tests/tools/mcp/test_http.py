"""Tokens, redirects, proxies, and servers that go away."""

import asyncio
from urllib.parse import urlsplit

import pytest

from desktop_chat.network.route import Route
from desktop_chat.tools.mcp.config import ServerConfig
from desktop_chat.tools.protocol import ToolError
from tests.support.mcp_server import http_server
from tests.support.proxy import ResigningProxy

TOKEN = "hunter2-token"


@pytest.fixture(scope="module")
def url():
    with http_server("--token", TOKEN) as address:
        yield address


def remote(url, token=TOKEN, **headers):
    return ServerConfig("remote", url=url, headers={"Authorization": f"Bearer {token}", **headers})


async def test_headers_and_a_token_from_the_environment_are_sent(started, url, monkeypatch):
    monkeypatch.setenv("TOKEN", f"{TOKEN}\n")
    server = await started(remote(url, "${TOKEN}", Team="blue"))
    assert await server.text("header", name="team") == "blue"


@pytest.mark.parametrize(
    ("address", "token", "problem"),
    [
        ("{url}", "hunter2-wrong", "HTTP 401. Check the token"),
        ("{url}x", TOKEN, "HTTP 404. Check the address"),
        ("{url}", "hunter2\nhunter2", "header Authorization holds a line break"),
        ("127.0.0.1/mcp", TOKEN, "must start with http"),
    ],
)
async def test_a_failed_start_says_why_without_the_token(started, url, address, token, problem):
    server = await started(remote(address.format(url=url), token))
    assert server.state == "failed"
    assert problem in server.problem
    assert "hunter2" not in server.problem + server.log


async def test_a_redirect_is_followed_only_within_the_origin(started, url):
    visits = []

    def visit(_, writer):
        visits.append(writer.close())

    redirect = url.replace("/mcp", "/redirect?")
    assert (await started(remote(redirect + url))).state == "ready"
    async with await asyncio.start_server(visit, "127.0.0.1") as elsewhere:
        port = elsewhere.sockets[0].getsockname()[1]
        server = await started(remote(f"{redirect}http://127.0.0.1:{port}/{TOKEN}"))
    assert (server.state, visits) == ("failed", [])
    assert f"{port}/***" in server.problem


async def test_the_route_gives_the_proxy_and_its_certificate(started, url, tmp_path):
    config = remote("https://mcp.test/mcp")
    with ResigningProxy(url, tmp_path) as proxy:
        assert "not trusted" in (await started(config, Route(proxy.url))).problem
        server = await started(config, Route(proxy.url, ca_file=proxy.ca_file))
        assert await server.text("echo", text="through") == "through"
        await server.stop()
    assert set(proxy.targets) == {"mcp.test:443"}


async def test_stop_ends_a_running_call(started, url):
    server = await started(remote(url))
    counting = asyncio.create_task(server.call("count", seconds=100))
    await server.until(lambda: server.steps)
    await server.stop()
    with pytest.raises(ToolError, match="stopped"):
        await counting


@pytest.mark.parametrize("options", [(), ("--legacy",)])
async def test_a_server_that_goes_away_and_comes_back(started, options):
    with http_server(*options) as url:
        server, idle = await started(remote(url)), await started(remote(url))
        with pytest.raises(ToolError):
            await server.call("crash")
    await server.until(lambda: server.state == "failed")
    with pytest.raises(ToolError, match=r"not running\. Connecting to 127"):
        await server.call("echo", text="gone")
    with http_server(*options, "--port", str(urlsplit(url).port)):
        assert await server.text("echo", text="back") == "back"
        assert await idle.text("echo", text="back") == "back"
