"""Exports, the same from the menu and the command line."""

import asyncio
from pathlib import Path

from desktop_chat.config.paths import write_private
from desktop_chat.formats import anthropic_request
from desktop_chat.workspace.workspace import Workspace

FORMATS = {"anthropic": anthropic_request.export}


async def export_text(workspace: Workspace, conversation_id: str, format_name: str) -> str:
    return FORMATS[format_name](await workspace.open(conversation_id).request_body())


async def export_file(workspace: Workspace, conversation_id: str, format_name: str, path: Path) -> None:
    await asyncio.to_thread(write_private, path, await export_text(workspace, conversation_id, format_name))
