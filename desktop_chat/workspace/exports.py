"""Exports, the same from the menu and the command line."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from desktop_chat.config.paths import write_private
from desktop_chat.conversation.jsontext import pretty
from desktop_chat.conversation.messages import BEDROCK
from desktop_chat.formats import (
    anthropic_request,
    converse_request,
    curl_command,
    har,
    markdown,
    python_script,
)
from desktop_chat.formats.calling import ApiCall
from desktop_chat.workspace.archives import export_archive
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.inspection import all_steps, attempt_of, exchange
from desktop_chat.workspace.log_import import imported_body
from desktop_chat.workspace.sent_requests import anthropic_model_id, api_call, bedrock_model_id
from desktop_chat.workspace.workspace import Workspace


class Format(NamedTuple):
    title: str
    suffix: str
    export: Callable[[Workspace, Chat], Awaitable[str]]


async def _anthropic(chat: Chat) -> str:
    if imported := await imported_body(chat, "anthropic"):
        return pretty(imported) + "\n"
    body = await chat.request_body("anthropic")
    return anthropic_request.export({**body, "model": anthropic_model_id(body["model"])})


async def _converse(chat: Chat) -> str:
    if imported := await imported_body(chat, "converse"):
        return pretty(imported) + "\n"
    body = await chat.request_body(BEDROCK)
    return converse_request.export({**body, "model": bedrock_model_id(body["model"])})


async def _har(chat: Chat) -> str:
    steps = sorted(
        (step for step in all_steps(chat).values() if step.kind == "request"), key=lambda step: step.id
    )
    exchanges = [await exchange(chat, attempt_of(chat.conversation, step)) for step in steps]
    return await asyncio.to_thread(har.export, exchanges)


async def _markdown(chat: Chat) -> str:
    branch = await chat.journal.messages(chat.conversation.branch)
    return await asyncio.to_thread(markdown.export, chat.conversation.summary.title, branch)


SCRIPTS: dict[str, Callable[[ApiCall], str]] = {"python": python_script.export, "curl": curl_command.export}
"""The formats that hold one request."""


async def script_text(chat: Chat, format_name: str, request: int | None = None) -> str:
    return await asyncio.to_thread(SCRIPTS[format_name], await api_call(chat, request))


FORMATS = {
    "anthropic": Format("Anthropic request", "json", lambda _, chat: _anthropic(chat)),
    "converse": Format("Bedrock Converse request", "json", lambda _, chat: _converse(chat)),
    "har": Format("HTTP archive", "har", lambda _, chat: _har(chat)),
    "markdown": Format("Markdown", "md", lambda _, chat: _markdown(chat)),
    "python": Format("Python script", "py", lambda _, chat: script_text(chat, "python")),
    "curl": Format("curl command", "sh", lambda _, chat: script_text(chat, "curl")),
    "archive": Format("Desktop Chat archive", "json", export_archive),
}


async def export_text(
    workspace: Workspace, conversation_id: str, format_name: str, request: int | None = None
) -> str:
    chat = workspace.open(conversation_id)
    if request is None:
        return await FORMATS[format_name].export(workspace, chat)
    if format_name not in SCRIPTS:
        raise ChatError(f"Only {' and '.join(SCRIPTS)} can export one request.")
    return await script_text(chat, format_name, request)


async def export_file(workspace: Workspace, conversation_id: str, format_name: str, path: Path) -> None:
    await asyncio.to_thread(write_private, path, await export_text(workspace, conversation_id, format_name))
