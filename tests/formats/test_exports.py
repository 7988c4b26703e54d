import asyncio
import os
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from desktop_chat.tools.protocol import Blocks
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.exports import export_text
from tests.support.driving import add_tool, returning
from tests.support.replies import Reply, call

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


async def run_script(program, script, server):
    """Returns the body that the server got."""
    assert server.key not in script and server.aws.secret not in script
    assert "\x1b" not in script and "\x9b" not in script
    assert server.url in script
    count = len(server.requests)
    environment = os.environ | {"ANTHROPIC_API_KEY": server.key}
    done = await asyncio.to_thread(
        subprocess.run, program, input=script.encode(), env=environment, capture_output=True, timeout=60
    )
    assert done.returncode == 0, done.stderr + done.stdout
    assert len(server.requests) == count + 1
    return server.requests[-1].body


@pytest.mark.parametrize(("kind", "program"), [("python", [sys.executable, "-"]), ("curl", ["sh"])])
async def test_a_script_sends_the_same_request(workspace, server, talked, hostile, kind, program):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}
    add_tool(workspace, "draw", returning(Blocks([image])))
    server.script(Reply(call("draw")))
    await talked.send(hostile + "word " * 60_000)
    last = server.requests[-1].body
    assert await run_script(program, await export_text(workspace, talked.id, kind), server) == last


async def test_any_request_can_be_chosen(workspace, server, talked):
    script = await export_text(workspace, talked.id, "curl", 1)
    assert await run_script(["sh"], script, server) == server.requests[0].body
    with pytest.raises(ChatError, match="no request 9"):
        await export_text(workspace, talked.id, "curl", 9)


async def test_without_a_recorded_request_it_is_the_next_one(workspace, server, chat):
    chat.send("Hello")
    chat.stop()
    await chat.settled()
    body = await run_script(["sh"], await export_text(workspace, chat.id, "curl"), server)
    assert body["messages"][0]["content"][0]["text"] == "Hello"


async def test_markdown_keeps_html_and_tool_output_as_text(workspace, server, talked):
    server.script(Reply("**Bold** and `a<b`\n\n```html\n<p>\n```"), Reply("```\nnever closed"))
    for text in ("<script>\nx", "More", "Last"):
        await talked.send(text)
    text = await export_text(workspace, talked.id, "markdown")
    html = MarkdownIt("commonmark").render(text)
    assert not any(markup in html for markup in ("<b>", "<img", "<script", "\x1b", "\x9b"))
    assert "<strong>Bold</strong> and <code>a&lt;b</code>" in html
    assert "<strong>Result: look</strong>" in html and html.count("<h2>User</h2>") == 4
