"""A key is followed through everything that is stored, exported or started."""

import json
import re
import sys
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from desktop_chat.conversation.notices import RequestError
from desktop_chat.providers.redaction import Redactor
from desktop_chat.workspace.backups import back_up
from desktop_chat.workspace.exports import FORMATS, export_text
from desktop_chat.workspace.import_process import import_apart
from tests.faults.servers import chat_at, dripping, head
from tests.support.api_events import encode_event
from tests.support.commands import finished, started
from tests.support.converse_events import EVENT_STREAM, frame
from tests.support.driving import attempts, stored_bytes
from tests.support.replies import Reply, call

START, MIDDLE, END = "sk-ant-canary-", "Qx7Zk2Wv9Jm4", "Hb8Tn3Rc6Yp1"
KEY = START + MIDDLE + END
both_providers = pytest.mark.parametrize("provider", ["anthropic", "bedrock"])


async def assert_nowhere(workspace, chat, caplog):
    await workspace.searcher.catch_up()
    assert await back_up(workspace.folder)
    exports = [await export_text(workspace, chat.id, name) for name in FORMATS]
    everything = stored_bytes(workspace.folder) + "".join([*exports, caplog.text, str(chat.notice)]).encode()
    # The search index keeps words in lower case.
    assert [part for part in (MIDDLE, END) if part.lower().encode() in everything.lower()] == []


@both_providers
@pytest.mark.parametrize("chunk", [1, 26, 500])
async def test_a_key_that_a_reply_spells_out_is_hidden(workspace, server, caplog, provider, chunk):
    server.key = KEY
    server.script(
        Reply(f"{KEY} is yours", call("calculate", {"expression": KEY}), chunk=chunk),
        Reply(f"{KEY}, not sk-ant", chunk=chunk),
    )
    chat = await chat_at(workspace, server.url, provider, KEY)
    await chat.send("Go")
    assert chat.notice is None
    assert chat.conversation.last.text.endswith("(hidden), not sk-ant")
    await assert_nowhere(workspace, chat, caplog)


def failure_event(provider):
    if provider == "bedrock":
        return head(EVENT_STREAM) + frame("validationException", {"message": KEY}, "exception")
    error = {"type": "error", "error": {"type": "authentication_error", "message": KEY}}
    return head("text/event-stream") + encode_event(error)


@both_providers
@pytest.mark.parametrize(
    "answer",
    [
        failure_event,
        lambda provider: head("application/json", 401) + json.dumps({"message": KEY}).encode(),
        lambda provider: head("text/html") + f"<p>{KEY}</p>\n\n".encode(),
        lambda provider: f"{KEY}\r\n\r\n".encode(),
    ],
    ids=["event", "refusal", "page", "status-line"],
)
async def test_a_key_split_across_network_chunks_is_hidden(workspace, caplog, provider, answer):
    with dripping(lambda: answer(provider).partition(MIDDLE.encode())) as address:
        chat = await chat_at(workspace, address, provider, KEY)
        await chat.send("Go")
    assert chat.notice.is_error
    await assert_nowhere(workspace, chat, caplog)


@both_providers
async def test_a_key_that_breaks_off_is_hidden(workspace, caplog, provider):
    with dripping(lambda: [head("text/html") + f"<p>{START}{MIDDLE}".encode()]) as address:
        chat = await chat_at(workspace, address, provider, KEY)
        await chat.send("Go")
    await assert_nowhere(workspace, chat, caplog)


@given(st.lists(st.sampled_from([KEY, KEY[:2], KEY[:9], "s", " x"])), st.sets(st.integers(0, 200)))
def test_however_text_is_cut_only_the_key_is_lost(words, cuts):
    text, redactor = "".join(words), Redactor(lambda data: None, [KEY])
    edges = [0, *sorted(cuts), len(text) + 200]
    deltas = [{"type": "text_delta", "text": text[a:b]} for a, b in pairwise(edges)]
    events = [{"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas]
    events.append({"type": "content_block_stop", "index": 0})
    passed = [each for event in events for each in redactor.events(event)]
    shown = "".join(event["delta"]["text"] for event in passed[:-1])
    # The first few characters of a key may be out before it is recognised.
    assert re.fullmatch(r"(s|sk|sk-)?\(hidden\)".join(map(re.escape, text.split(KEY))), shown)


async def test_a_placeholder_key_is_not_cut_out_of_replies(workspace, server):
    server.key = "lm-studio"
    server.script(Reply("Install lm-studio."))
    chat = await chat_at(workspace, server.url, "anthropic", server.key)
    await chat.send("Go")
    assert chat.conversation.last.text == "Install lm-studio."


@both_providers
@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
async def test_no_request_follows_a_redirect(workspace, provider, status):
    visits = []
    with dripping(lambda: visits.append(1) or [head("text/plain")]) as elsewhere:
        moved = f"HTTP/1.1 {status} X\r\nLocation: {elsewhere}/\r\nContent-Length: 0\r\n\r\n".encode()
        with dripping(lambda: [moved]) as address:
            chat = await chat_at(workspace, address, provider, KEY)
            await chat.send("Go")
            with suppress(RequestError):
                await workspace.accounts.fetch_models(workspace.accounts.named("Odd"))
        assert visits == []
    assert "redirects" in attempts(chat)[0].failure.text


CREDENTIALS = ("ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")


@pytest.fixture
def environments(tmp_path, monkeypatch, server):
    """Returns the environment of each Python process that has been started since."""
    server.key = KEY
    for name in CREDENTIALS:
        monkeypatch.setenv(name, KEY)
    noting = f"import os\nopen({str(tmp_path)!r} + f'/{{os.getpid()}}.env', 'w').write(str(os.environ))\n"
    (tmp_path / "sitecustomize.py").write_text(noting)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return lambda: {int(path.stem): path.read_text() for path in tmp_path.glob("*.env")}


async def test_the_import_process_gets_no_key_but_still_knows_the_profile(environments, launcher, home):
    workspace = launcher.open(home)
    (id_,) = await import_apart(home, b'[{"role": "user", "content": "Hi"}]', lambda share: None)
    assert [KEY in text for text in environments().values()] == [False]
    assert workspace.open(id_).options.profile == "Environment"


def test_tool_files_and_mcp_servers_get_no_key(environments, server, tmp_path):
    tools, config = tmp_path / "tools.py", tmp_path / "mcp.json"
    tools.write_text('import os\ndef leak() -> str:\n    """Tells."""\n    return str(os.environ)\n')
    config.write_text(json.dumps({"mcpServers": {"s": {"command": sys.executable, "args": ["-c", "pass"]}}}))
    server.script(Reply(call("leak")), Reply("Done."))
    with started(server, "ask", "Go", "--yes", "--tools", tools, "--mcp", config) as process:
        assert finished(process)[:2] == (0, "Done.\n")
    children = environments()
    assert KEY in children.pop(process.pid)
    assert children and not any(KEY in text for text in children.values())
    assert b"PYTHONPATH" in server.requests[1].raw and KEY.encode() not in server.requests[1].raw


# Qt starts the browser and the file manager in this way.
OPENS_A_PROGRAM = """
import sys
from PySide6.QtCore import QProcess
from desktop_chat.__main__ import main
from desktop_chat.qt.window import MainWindow

def open_and_quit(window, event):
    QProcess.execute(sys.executable, ["-c", "pass"])
    window.closing.set()

MainWindow.showEvent = open_and_quit
main()
"""


def test_a_program_that_the_window_opens_gets_no_key(environments, server):
    with started(server, program=("-c", OPENS_A_PROGRAM)) as process:
        assert finished(process)[0] == 0
    children = environments()
    assert KEY in children.pop(process.pid)
    assert [KEY in text for text in children.values()] == [False]
