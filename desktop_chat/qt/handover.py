"""One window for a data folder: it holds a lock, and later launches leave their requests in its inbox.

The inbox is an owner-only folder beside the data. Unlike a socket it has no name that another user could
take, no limit on its path's length, and no moment at which the lock is held but nothing listens yet.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal
lazy import ctypes

import msgspec
from PySide6.QtCore import QLockFile

from desktop_chat.config.paths import ConfigError
from desktop_chat.workspace.custody import ChatError

Target = str | Path | bytes | None
"""A conversation's id, a log's path, a log's bytes, or nothing in particular."""

PATIENCE_SECONDS = 10.0
POLL_SECONDS = 0.01
BUSY_TRIES = 50
ABANDONED_SECONDS = 60
"""No launch waits this long, so an older file was left by one that was killed."""
ACTIVATION_TOKEN = "XDG_ACTIVATION_TOKEN"
"""On Wayland a window may only come forward with the token that the desktop gave to the launch."""


class Request(msgspec.Struct):
    kind: Literal["nothing", "id", "path", "log"]
    content: bytes
    token: str

    @classmethod
    def of(cls, target: Target) -> Request:
        token = os.environ.get(ACTIVATION_TOKEN, "")
        if isinstance(target, Path):
            return cls("path", os.fsencode(target.absolute()), token)
        if isinstance(target, str):
            return cls("id", target.encode(), token)
        return cls("nothing", b"", token) if target is None else cls("log", target, token)

    @property
    def target(self) -> Target:
        if self.kind == "path":
            return Path(os.fsdecode(self.content))
        if self.kind == "id":
            return self.content.decode()
        return self.content if self.kind == "log" else None


class Inbox:
    def __init__(self, data_folder: Path) -> None:
        self.folder = data_folder / "inbox"
        # Qt's, as importing filelock would be a twentieth of the launch.
        self._lock = QLockFile(str(data_folder / "window.lock"))

    def claim_or_hand_over(self, target: Target) -> bool:
        """True if this process is to open the window, and False once another has taken the target.

        Raises ChatError if that one refuses the target, and ConfigError if it does not answer.
        """
        with self._explaining_failure():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            return self._claim() or self._hand_over(target)

    def close(self) -> None:
        """Lets another launch be the window."""
        self._lock.unlock()

    def collect(self) -> dict[str, Request]:
        """Takes out the waiting requests, oldest first. Each is owed an `answer` under its name."""
        requests = {}
        with self._explaining_failure():
            for path in sorted(self.folder.iterdir()):
                try:
                    if time.time() - path.stat().st_mtime > ABANDONED_SECONDS:
                        path.unlink()
                    elif path.suffix == ".request":
                        data = _once_free(path.read_bytes)
                        _once_free(path.unlink)
                        requests[path.stem] = msgspec.msgpack.decode(data, type=Request)
                except FileNotFoundError:
                    continue  # Its launch has just renamed or removed it.
        return requests

    def answer(self, name: str, refusal: str = "") -> None:
        with self._explaining_failure():
            _deliver(self.folder / f"{name}.answer", refusal.encode())

    def _claim(self) -> bool:
        # On a full disk there is no lock to be had, and the conversations may still be worth opening.
        return self._lock.tryLock(0) or self._lock.error() != QLockFile.LockError.LockFailedError

    def _hand_over(self, target: Target) -> bool:
        _yield_foreground()
        request = self.folder / f"{time.time_ns()}-{os.urandom(4).hex()}.request"
        answer = request.with_suffix(".answer")
        try:
            _deliver(request, msgspec.msgpack.encode(Request.of(target)))
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not answer.exists():
                # The window may have been quitting, or may be killed while this waits.
                if self._claim():
                    return True
                if time.monotonic() > deadline:
                    raise ConfigError(
                        "Desktop Chat is already running, but does not respond. "
                        "Wait for it, or end it and try again."
                    )
                time.sleep(POLL_SECONDS)
            if refusal := _once_free(answer.read_bytes):
                raise ChatError(refusal.decode())
            return False
        finally:
            for path in (request, answer):
                _once_free(partial(path.unlink, missing_ok=True))

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ConfigError(f"Could not use {error.filename or self.folder}: {error.strerror}.") from error


def _deliver(path: Path, data: bytes) -> None:
    """The reader sees all of it or nothing."""
    part = path.with_name(f"{path.name}.part")
    part.write_bytes(data)
    _once_free(partial(part.replace, path))


def _once_free[T](use_file: Callable[[], T]) -> T:
    """Windows refuses a file for the moment that the other process, or a virus scanner, has it open."""
    for _ in range(BUSY_TRIES):
        try:
            return use_file()
        except PermissionError:
            time.sleep(POLL_SECONDS)
    return use_file()


def _yield_foreground() -> None:
    """Windows lets a process come forward only by leave of the one that the user has just started."""
    if sys.platform == "win32":
        any_process = -1
        ctypes.windll.user32.AllowSetForegroundWindow(any_process)
