"""What goes to the wiki, and what happens when it misbehaves."""

import asyncio
import gzip
import subprocess
import sys
import threading

import pytest

from desktop_chat import __version__
from desktop_chat.tools.builtin.wiki.connection import MAX_BYTES
from desktop_chat.tools.builtin.wiki.source import Source
from tests.support.wiki_server import Reply, WikiServer
from tests.tools.calling import call, failure, tool


def test_user_agent(wiki, get_article):
    call(get_article, search_term="Café")
    assert len(wiki.requests) == 2
    assert all(
        each.headers["User-Agent"].startswith(f"DesktopChat/{__version__} (") for each in wiki.requests
    )


@pytest.mark.parametrize(("language", "host"), [("", "en"), (" DE", "de"), ("zh-min-nan", "zh-min-nan")])
def test_language_chooses_the_edition(language, host):
    assert Source(None).api_url(language) == f"https://{host}.wikipedia.org/w/api.php"


@pytest.mark.parametrize("language", ["English", "en-US", "en.invalid/", "e"])
def test_bad_language(wiki, get_article, language):
    assert "language code" in failure(get_article, search_term="Café", language=language)
    assert not wiki.requests


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(403, b"No"), "HTTP 403"),
        (Reply(body=b"<html>Sign in</html>"), "MediaWiki API"),
        (Reply(body=b"[]"), "MediaWiki API"),
        (Reply(body=b'{"error": {"info": "Search is too busy."}}'), "Search is too busy."),
        (Reply(body=b"{", headers={"Content-Length": 99}), "Could not reach"),
        (
            Reply(body=gzip.compress(bytes(MAX_BYTES + 1)), headers={"Content-Encoding": "gzip"}),
            "larger than",
        ),
    ],
)
def test_bad_replies(wiki, get_article, reply, message):
    wiki.scripted.append(reply)
    assert message in failure(get_article, search_term="Café")


def test_unreachable():
    with WikiServer() as wiki:
        search = tool("search_wikipedia", wiki.api_url)
    assert "Could not reach 127.0.0.1" in failure(search, query="a")


@pytest.mark.parametrize("retry_after", ["0", "Mon, 01 Jan 2001 00:00:00 GMT"])
def test_short_wait_is_retried(wiki, search, retry_after):
    wiki.scripted += [Reply(429, b"Slow down", {"Retry-After": retry_after})] * 2
    assert "coffee" in call(search, query="café")


def test_retries_end(wiki, search):
    wiki.scripted += [Reply(503, headers={"Retry-After": 0})] * 3
    assert "busy (HTTP 503)" in failure(search, query="café")


def test_long_wait_holds_back_later_calls(wiki, search):
    wiki.scripted.append(Reply(429, headers={"Retry-After": 3600}))
    for _ in range(2):
        assert "Try again in" in failure(search, query="café")
    assert len(wiki.requests) == 1


def test_three_at_once_and_cancelled_calls_send_nothing_more(wiki, get_article):
    async def cancel_while_the_wiki_stalls():
        tasks = [asyncio.create_task(get_article.run({"search_term": "Café"}, None)) for _ in range(8)]
        for _ in range(3):
            await asyncio.to_thread(wiki.arrivals.acquire)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        assert all(task.cancelled() for task in tasks)

    wiki.gate.clear()
    asyncio.run(cancel_while_the_wiki_stalls())
    wiki.gate.set()
    for thread in threading.enumerate():
        if thread.name == "built-in tool":
            thread.join()
    assert len(wiki.requests) == 3


def test_stalled_request_does_not_hold_up_exit(wiki):
    script = """
import asyncio, sys
from desktop_chat.tools.builtin import builtin_tools

async def main():
    task = asyncio.create_task(builtin_tools(sys.argv[1])[0].run({"search_term": "a"}, None))
    await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
import threading
print([thread.daemon for thread in threading.enumerate() if thread is not threading.main_thread()])
"""
    wiki.gate.clear()
    command = [sys.executable, "-c", script, wiki.api_url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert wiki.arrivals.acquire(timeout=60)
        assert child.communicate()[0] == "[True]\n"
    assert child.returncode == 0
