"""Imports, restores and exports in a process, as parsing megabytes would hold the GIL and freeze Qt."""

import asyncio
import json
import sys
from collections.abc import Callable
from pathlib import Path

import desktop_chat
from desktop_chat.config.profiles import environment_key
from desktop_chat.tools.environment import child_environment
from desktop_chat.workspace.custody import ChatError

PROGRESS_PREFIX = "progress "
_AS_MODULE = () if getattr(sys, "frozen", False) else ("-m", "desktop_chat")


async def import_apart(folder: Path, source: Path | bytes, progress: Callable[[float], None]) -> list[str]:
    """Returns the conversations' ids. Cancelling it ends the process, and leaves nothing half imported."""
    name = str(await asyncio.to_thread(source.absolute)) if isinstance(source, Path) else "-"
    typed = source if isinstance(source, bytes) else b""
    return _ids(await _run(folder, ("import", "--json", name), progress, typed))


async def restore_apart(
    folder: Path, backup_name: str, ids: list[str], progress: Callable[[float], None]
) -> list[str]:
    """With no ids, all that are missing."""
    which = ("--", *ids) if ids else ("--all",)
    return _ids(await _run(folder, ("restore", "--json", "--from", backup_name, *which), progress))


async def export_apart(folder: Path, target: Path, progress: Callable[[float], None]) -> None:
    target = await asyncio.to_thread(target.absolute)
    try:
        await _run(folder, ("export", "--all", "-o", str(target)), progress)
    except asyncio.CancelledError:
        # The process was ended before it could remove this.
        await asyncio.to_thread(unfinished(target).unlink, missing_ok=True)
        raise


def unfinished(target: Path) -> Path:
    """Where an export grows. The name is fixed, so the next export clears what a crash left."""
    return target.with_name(f"{target.name}.unfinished")


def _ids(lines: list[str]) -> list[str]:
    start = next(number for number, line in enumerate(lines) if line.strip() in ("[", "[]"))
    return [summary["id"] for summary in json.loads("".join(lines[start:]))]


async def _run(
    folder: Path, command: tuple[str, ...], progress: Callable[[float], None], typed: bytes = b""
) -> list[str]:
    """Returns the lines that the command printed."""
    verb, *arguments = command
    # It sends nothing, but gives its conversations the profile that a key in the environment stands for.
    stand_in = {"ANTHROPIC_API_KEY": "withheld"} if environment_key() else {}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, *_AS_MODULE, verb, "--progress", *arguments),
        # Not the user's folder, where a file could stand in for one of our modules.
        cwd=Path(desktop_chat.__file__).parent.parent,
        env=child_environment()
        | stand_in
        | {"DESKTOP_CHAT_HOME": str(await asyncio.to_thread(folder.absolute))},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(typed)
        process.stdin.close()
        lines = []
        async for data in process.stdout:
            line = data.decode(errors="replace")
            if line.startswith(PROGRESS_PREFIX):
                progress(float(line.removeprefix(PROGRESS_PREFIX)))
            else:
                lines.append(line)
        code = await process.wait()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if code:
        raise ChatError(
            "".join(lines).strip().removeprefix("Error: ")[-600:] or f"The {verb} ended unexpectedly."
        )
    return lines
