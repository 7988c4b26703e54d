"""Runs a program so that neither it nor its descendants outlive their use, or the app."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TextIO, cast

import anyio
import psutil
from anyio.abc import Process
from mcp.os.win32.utilities import create_windows_process, terminate_windows_process_tree

from desktop_chat.tools.mcp.locating import Program

GRACE_SECONDS = 1.0
# Its input closes however the app ends, even by SIGKILL. On Windows, a job object does the same.
_GUARD = 'read -r line; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"'


@asynccontextmanager
async def process_tree(program: Program) -> AsyncIterator[Process]:
    cleanup = AsyncExitStack()
    try:
        with anyio.CancelScope(shield=True):
            process = await _spawn(program, cleanup)
        yield process
    finally:
        with anyio.CancelScope(shield=True):
            await cleanup.aclose()


async def _spawn(program: Program, cleanup: AsyncExitStack) -> Process:
    words, env, cwd = program
    if sys.platform == "win32":
        pipe = cast(TextIO, subprocess.PIPE)
        process = cast(Process, await create_windows_process(words[0], words[1:], env, pipe, cwd))
        await cleanup.enter_async_context(process)
        cleanup.push_async_callback(terminate_windows_process_tree, process)
        cleanup.push_async_callback(_ask_to_exit, process)
    else:
        process = await anyio.open_process(words, env=env, cwd=cwd, start_new_session=True)
        await cleanup.enter_async_context(process)
        try:
            guard = await anyio.open_process(
                ["/bin/sh", "-c", _GUARD, "mcp-guard", str(process.pid)],
                env={"PATH": os.defpath},
                start_new_session=True,
            )
            await cleanup.enter_async_context(guard)
            cleanup.callback(_dismiss, guard)
        finally:
            cleanup.push_async_callback(_end_tree, process)
    return process


def _dismiss(guard: Process) -> None:
    if guard.returncode is None:
        guard.kill()


async def _ask_to_exit(process: Process) -> None:
    assert process.stdin
    with anyio.move_on_after(GRACE_SECONDS):
        await process.stdin.aclose()
        await process.wait()


async def _end_tree(process: Process) -> None:
    # Listed first: once the server is gone, nothing leads to a child that left its group.
    before = await asyncio.to_thread(_tree_of, process.pid)
    await _ask_to_exit(process)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        members = before | await asyncio.to_thread(_tree_of, process.pid)
        for member in members:
            # It ended meanwhile, or became another user's, as with sudo.
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                end(member)
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(_is_alive, members)) and time.monotonic() < deadline:  # noqa: ASYNC110
            await anyio.sleep(0.01)


def _tree_of(leader: int) -> set[psutil.Process]:
    """The members of its process group, and their descendants in other groups."""
    members: set[psutil.Process] = set()
    if sys.platform != "win32":
        for pid in psutil.pids():
            # Processes come and go during the walk.
            with suppress(ProcessLookupError, PermissionError, psutil.NoSuchProcess):
                if os.getpgid(pid) == leader and (member := psutil.Process(pid)) not in members:
                    members |= {member, *member.children(recursive=True)}
    return members


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
