"""Exports, the same from the menu and the command line."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from desktop_chat.config.paths import write_private
from desktop_chat.conversation.messages import BEDROCK
from desktop_chat.formats import anthropic_request, converse_request, har
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.inspection import all_steps, attempt_of, exchange
from desktop_chat.workspace.workspace import Workspace


class Format(NamedTuple):
    title: str
    suffix: str
    export: Callable[[Chat], Awaitable[str]]


async def _anthropic(chat: Chat) -> str:
    body = await chat.request_body("anthropic")
    return anthropic_request.export(
        {**body, "model": re.sub(r"^.*anthropic\.(claude-.*?)(-v\d[:\d]*)?$", r"\1", body["model"])}
    )


async def _converse(chat: Chat) -> str:
    body = await chat.request_body(BEDROCK)
    return converse_request.export(
        {**body, "model": re.sub(r"^claude-", "global.anthropic.claude-", body["model"])}
    )


async def _har(chat: Chat) -> str:
    steps = sorted(
        (step for step in all_steps(chat).values() if step.kind == "request"), key=lambda step: step.id
    )
    exchanges = [await exchange(chat, attempt_of(chat.conversation, step)) for step in steps]
    return await asyncio.to_thread(har.export, exchanges)


FORMATS = {
    "anthropic": Format("Anthropic request", "json", _anthropic),
    "converse": Format("Bedrock Converse request", "json", _converse),
    "har": Format("HTTP archive", "har", _har),
}


async def export_text(workspace: Workspace, conversation_id: str, format_name: str) -> str:
    return await FORMATS[format_name].export(workspace.open(conversation_id))


async def export_file(workspace: Workspace, conversation_id: str, format_name: str, path: Path) -> None:
    await asyncio.to_thread(write_private, path, await export_text(workspace, conversation_id, format_name))
