import pytest

from desktop_chat.conversation.stream import LiveReply
from desktop_chat.network.route import Route
from desktop_chat.providers.anthropic_api import AnthropicProvider

BODY = {"model": "claude-sonnet-5-6", "max_tokens": 99, "messages": [{"role": "user", "content": "Go"}]}


class DeafWire:
    def sent(self, *traffic):
        """These tests read the events."""

    answered = received = sent


@pytest.fixture
def provider(runner, server):
    connected = AnthropicProvider(server.url, server.key, Route())
    yield connected
    runner.run(connected.close())
    assert server.rejections == []


@pytest.fixture
def read(provider, server):
    """Plays a response through the provider, and gives the reply that its events build."""

    async def read_response(response):
        server.script(response)
        live = LiveReply()
        async for event in provider.stream(BODY, DeafWire()):
            live.add(event)
        live.finish()
        return live

    return read_response
