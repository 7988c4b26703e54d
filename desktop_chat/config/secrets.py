"""Keys: in the OS keychain, or in an owner-only file where there is none. Every call here may block."""

import json
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

import msgspec
lazy import keyring

from desktop_chat.config.paths import ConfigError, write_private

PATIENCE_SECONDS = 90.0
"""Time enough to type a password at the keychain's prompt."""
SERVICE = "Desktop Chat"
LONGEST_IN_KEYCHAIN = 1280
"""Windows stores 2,560 bytes, as UTF-16."""


def clean_key(pasted: str) -> str:
    """Drops the spaces, line breaks, quotes and invisible characters that come along with a pasted key."""
    key = "".join(character for character in pasted if character.isprintable() and not character.isspace())
    key = key.strip("\"'“”‘’`")
    if not key.isascii():
        raise ConfigError("The key has characters that no key has. Copy it again, in full.")
    return key


class Secrets:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._changing_file = threading.Lock()
        self._closed: Future[Any] = Future()

    def close(self) -> None:
        """Frees the threads that wait for the keychain, so that quitting need not wait for them."""
        if not self._closed.done():
            self._closed.set_result(None)

    def place(self, secret: str = "") -> str:
        """Where a key goes, as a sentence."""
        file = f"a file that only you can read: {self._path}"
        if not self._ask(_has_keychain):
            return f"No system keychain was found, so keys are kept in {file}"
        if len(secret) > LONGEST_IN_KEYCHAIN:
            return f"This key is too long for the system keychain, so it is kept in {file}"
        return "Keys are kept in the system keychain."

    def get(self, account: str) -> str:
        if secret := self._read_file().get(account):
            return secret
        return self._ask(lambda: (_has_keychain() and keyring.get_password(SERVICE, account)) or "")

    def set(self, account: str, secret: str) -> None:
        """An empty secret removes the entry."""
        self._read_file()  # A damaged one must fail before the keychain is changed.
        has_keychain = self._ask(_has_keychain)
        goes_to_file = not has_keychain or len(secret) > LONGEST_IN_KEYCHAIN
        if secret and not goes_to_file:
            self._ask(lambda: keyring.set_password(SERVICE, account, secret))
        elif has_keychain and self._ask(lambda: keyring.get_password(SERVICE, account)) is not None:
            self._ask(lambda: keyring.delete_password(SERVICE, account))
        with self._changing_file:
            before = self._read_file()
            after = {name: value for name, value in before.items() if name != account}
            if secret and goes_to_file:
                after[account] = secret
            if after != before:
                write_private(self._path, json.dumps(after, indent=2))

    def _ask[T](self, call: Callable[[], T]) -> T:
        """Nothing can interrupt a keychain that waits to be unlocked, so it gets a thread to be left in."""
        answer: Future[T] = Future()

        def work() -> None:
            try:
                answer.set_result(call())
            except Exception as error:  # noqa: BLE001 - reported below; back ends raise their libraries' errors
                answer.set_exception(error)

        threading.Thread(target=work, name="keychain", daemon=True).start()
        wait([answer, self._closed], PATIENCE_SECONDS, FIRST_COMPLETED)
        if not answer.done():
            raise ConfigError("The system keychain did not answer. Unlock it and try again.")
        if error := answer.exception():
            raise ConfigError(f"The system keychain refused: {error}. Unlock it and try again.") from error
        return answer.result()

    def _read_file(self) -> dict[str, str]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=dict[str, str])
        except FileNotFoundError:
            return {}
        except (OSError, msgspec.DecodeError) as error:
            raise ConfigError(f"Could not read the keys in {self._path}: {error}.") from error


def _has_keychain() -> bool:
    # keyring rates secure back ends 1 or higher.
    return bool(keyring.get_keyring().priority >= 1)
