import pytest

from tests.tools.mcp.harness import NO_PROXY, Driven


@pytest.fixture
def started(runner, monkeypatch):
    """Starts servers, and stops them after the test."""
    monkeypatch.setattr("desktop_chat.tools.mcp.process.GRACE_SECONDS", 0.2)
    monkeypatch.delenv("SHELL", raising=False)
    servers = []

    async def start(config, route=NO_PROXY):
        servers.append(server := Driven(config, route))
        await server.start()
        return server

    yield start
    for server in servers:
        runner.run(server.stop())
