"""Named sets of prompt, model and tools."""

from typing import Any

import msgspec

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.options import Options
from desktop_chat.conversation.wording import one_line
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.workspace import Workspace

Presets = dict[str, dict[str, Any]]
# Not approvals: each conversation asks for its own.
FIELDS = (
    *("system", "profile", "model", "max_tokens", "thinking", "effort", "short_answers"),
    *("tools_on", "disabled_tools", "enabled_tools", "web_tools", "tool_choice"),
)


def names(workspace: Workspace) -> list[str]:
    return sorted(workspace.store.state("presets") or {}, key=str.casefold)


def changes_for(workspace: Workspace, name: str) -> dict[str, Any]:
    """The options that the preset sets. If its profile is gone, the conversation keeps its own model."""
    saved = (workspace.store.state("presets") or {}).get(name)
    if saved is None:
        known = ", ".join(names(workspace)) or "none yet; save one in the window"
        raise ChatError(f"There is no preset named “{name}”. The presets are: {known}.")
    options = msgspec.convert(saved, Options)
    skipped = () if workspace.accounts.find(options.profile) else ("profile", "model")
    return {field: getattr(options, field) for field in FIELDS if field not in skipped}


def is_in_use(workspace: Workspace, chat: Chat, name: str) -> bool:
    return msgspec.structs.replace(chat.options, **changes_for(workspace, name)) == chat.options


async def save(workspace: Workspace, chat: Chat, name: str) -> None:
    """In place of any of that name."""
    preset = {well_formed(one_line(name, 60)): {field: getattr(chat.options, field) for field in FIELDS}}
    workspace.store.queue_state_change("presets", Presets, lambda presets: presets.update(preset))
    await workspace.store.commit()


async def delete(workspace: Workspace, name: str) -> None:
    workspace.store.queue_state_change("presets", Presets, lambda presets: presets.pop(name, None))
    await workspace.store.commit()
