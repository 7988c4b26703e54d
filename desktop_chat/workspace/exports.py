"""Exports, the same from the menu and the command line."""

from desktop_chat.formats import anthropic_request
from desktop_chat.workspace.workspace import Workspace

FORMATS = {"anthropic": anthropic_request.export}


async def export_text(workspace: Workspace, conversation_id: str, format_name: str) -> str:
    return FORMATS[format_name](await workspace.open(conversation_id).request_body())
