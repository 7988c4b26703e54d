"""Only the parts of Anthropic's SDK that are used get loaded, and before the event loop needs them."""

import subprocess
import sys

from tests.support.commands import CHECKOUT

PROGRAM = """
import asyncio, sys
from unittest.mock import Mock
from desktop_chat.conversation.notices import RequestError
from desktop_chat.network.route import Route
from desktop_chat.providers.anthropic_api import AnthropicProvider

def count():
    print(sum(name.startswith("anthropic") for name in sys.modules))

async def main():
    provider = AnthropicProvider(*sys.argv[1:], Route())
    count()
    assert await provider.models()
    body = {"model": "claude-sonnet-5-6", "max_tokens": 10, "messages": [{"role": "user", "content": "Hi"}]}
    assert [event async for event in provider.stream(body, Mock())]
    try:
        await anext(provider.stream(body | {"messages": []}, Mock()))
    except RequestError:
        count()
    await provider.close()

asyncio.run(main())
"""


def test_a_list_of_models_a_reply_and_a_refusal_load_little_more(server):
    command = [sys.executable, "-c", PROGRAM, server.url, server.key]
    at_first, at_last = map(int, subprocess.check_output(command, cwd=CHECKOUT).split())
    assert at_first < 1200 and at_last - at_first < 30
