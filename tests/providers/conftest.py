import pytest

from desktop_chat.conversation.stream import LiveReply
from desktop_chat.network.route import Route
from desktop_chat.providers.anthropic_api import AnthropicProvider
from desktop_chat.providers.protocol import DeafWire

BODY = {"model": "claude-sonnet-5-6", "max_tokens": 99, "messages": [{"role": "user", "content": "Go"}]}


@pytest.fixture
def anthropic_provider(runner, server):
    connected = AnthropicProvider(server.url, server.key, Route())
    yield connected
    runner.run(connected.close())
    assert server.rejections == []


@pytest.fixture
def read(anthropic_provider, server):
    """Plays a response through the provider, and gives the reply that its events build."""

    async def read_response(response):
        server.script(response)
        live = LiveReply()
        async for event in anthropic_provider.stream(BODY, DeafWire()):
            live.add(event)
        live.finish()
        return live

    return read_response
