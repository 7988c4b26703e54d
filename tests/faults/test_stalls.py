"""Servers and keychains that never finish."""

import sys
import threading
from itertools import chain, repeat

import keyring
import pytest
from keyring.backend import KeyringBackend

from desktop_chat.conversation.notices import RequestError
from tests.faults.servers import chat_at, dripping, head
from tests.support.commands import finished, started
from tests.support.converse_events import EVENT_STREAM, frame
from tests.support.driving import attempts, is_set

PING = b'event: ping\ndata: {"type": "ping"}\n\n'


@pytest.mark.parametrize(
    ("provider", "start", "drop"),
    [
        ("anthropic", head("text/event-stream"), PING),
        ("anthropic", head("text/event-stream"), b"x"),
        ("anthropic", head("application/json"), b" "),
        ("anthropic", head("application/json", 500), b" "),
        ("anthropic", b"HTTP/1.1 200 ", b"x"),
        ("bedrock", head(EVENT_STREAM), frame("keepAlive", {})),
        ("bedrock", head("application/json", 500), b" "),
    ],
    ids=["pings", "line", "json", "error", "head", "bedrock-frames", "bedrock-error"],
)
async def test_a_server_that_drips_for_ever_is_left(workspace, monkeypatch, provider, start, drop):
    monkeypatch.setattr("desktop_chat.loop.recording.SAVE_INTERVAL", 0.01)
    monkeypatch.setattr("desktop_chat.loop.recording.IDLE_SECONDS", 0.3)
    with dripping(lambda: chain([start], repeat(drop))) as address:
        chat = await chat_at(workspace, address, provider, "dummy-key")
        await chat.send("Go")
    assert "no part of a reply" in chat.notice.text
    assert len(attempts(chat)) == 1


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
async def test_a_list_of_models_that_never_ends_is_left(workspace, monkeypatch, provider):
    monkeypatch.setattr("desktop_chat.providers.failures.LISTING_SECONDS", 0.3)
    with dripping(lambda: chain([head("application/json")], repeat(b" "))) as address:
        await chat_at(workspace, address, provider, "dummy-key")
        with pytest.raises(RequestError, match="did not list its models"):
            await workspace.accounts.fetch_models(workspace.accounts.named("Odd"))


class StuckKeychain(KeyringBackend):
    """As when nobody answers the prompt to unlock it."""

    priority = 5

    def __init__(self):
        super().__init__()
        self.error = None
        self.asked, self.answered = threading.Event(), threading.Event()

    def get_password(self, *names):
        self.asked.set()
        self.answered.wait()
        if self.error:
            raise self.error

    set_password = get_password


@pytest.fixture
def keychain(workspace, home):
    """The workspace's profile is saved, and its key is now behind this keychain."""
    (home / "keys.json").unlink()
    previous, stuck = keyring.get_keyring(), StuckKeychain()
    keyring.set_keyring(stuck)
    yield stuck
    stuck.answered.set()
    keyring.set_keyring(previous)


async def test_a_keychain_that_never_answers_is_named(launcher, workspace, keychain, home, monkeypatch):
    monkeypatch.setattr("desktop_chat.config.secrets.PATIENCE_SECONDS", 0.05)
    chat = (await launcher.restart(workspace)).new_chat()
    await chat.send("Go")
    assert "keychain did not answer" in chat.notice.text
    assert not (home / "keys.json").exists()


async def test_any_failure_of_a_keychain_is_named(launcher, workspace, keychain):
    keychain.error = OSError("the bus went away")
    keychain.answered.set()
    chat = (await launcher.restart(workspace)).new_chat()
    await chat.send("Go")
    assert "keychain refused: the bus went away" in chat.notice.text


async def test_stop_does_not_wait_for_the_keychain(launcher, workspace, keychain):
    chat = (await launcher.restart(workspace)).new_chat()
    turn = chat.send("Go")
    assert await is_set(keychain.asked)
    chat.stop()
    await turn
    assert "You stopped" in chat.notice.text


INTERRUPTED_AT_THE_KEYCHAIN = """
import keyring, signal, threading
from desktop_chat.__main__ import main
from desktop_chat.config import secrets

class Stuck(keyring.backend.KeyringBackend):
    priority = 5
    def get_password(self, *names):
        signal.raise_signal(signal.SIGINT)  # On this thread, so it does not wake the loop.
        threading.Event().wait()
    set_password = get_password

keyring.set_keyring(Stuck())
secrets.PATIENCE_SECONDS = 3600
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX signals")
@pytest.mark.usefixtures("keychain")
def test_quitting_does_not_wait_for_the_keychain(server):
    with started(server, "ask", "Go", program=("-c", INTERRUPTED_AT_THE_KEYCHAIN)) as process:
        code, _, errors = finished(process)
    assert code == 1 and "You stopped" in errors
