"""Imports in a process of its own, as parsing many megabytes would hold the GIL and freeze the window."""

import asyncio
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import desktop_chat
from desktop_chat.workspace.custody import ChatError

PROGRESS_PREFIX = "progress "


async def import_apart(folder: Path, source: Path | bytes, progress: Callable[[float], None]) -> list[str]:
    """Returns the conversations' ids. Cancelling it ends the process, and leaves nothing half imported."""
    name = str(await asyncio.to_thread(source.absolute)) if isinstance(source, Path) else "-"
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "desktop_chat", "import", "--json", "--progress", name),
        # Not the user's folder, where a file could stand in for one of our modules.
        cwd=Path(desktop_chat.__file__).parent.parent,
        env=os.environ | {"DESKTOP_CHAT_HOME": str(await asyncio.to_thread(folder.absolute))},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(source if isinstance(source, bytes) else b"")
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
            "".join(lines).strip().removeprefix("Error: ")[-600:] or "The import ended unexpectedly."
        )
    return [summary["id"] for summary in json.loads("".join(lines[lines.index("[\n") :]))]
