"""Rules for messages: their shape, their roles and their order."""

from dataclasses import dataclass
from typing import Any

from desktop_chat.conversation.converse.attachments import document_name
from desktop_chat.conversation.converse.travel import BESIDE_DOCUMENT
from desktop_chat.conversation.history import GO_ON
from desktop_chat.conversation.rules import faults
from desktop_chat.conversation.rules.content import (
    Part,
    as_arguments,
    read_content,
    text_part,
    without_blanks,
)
from desktop_chat.conversation.rules.report import Report
from desktop_chat.conversation.rules.spelling import Json
from desktop_chat.conversation.rules.values import as_text

NO_START = "(The start of this conversation is missing.)"
_OWNERS = {"tool_use": "assistant", "thinking": "assistant", "tool_result": "user"}
_RESULT_IDS = ("tool_call_id", "tool_use_id", "toolUseId")
_MODEL_ROLES = ("assistant", "model", "ai", "bot")


@dataclass(slots=True)
class Entry:
    """A message that is sound in itself."""

    role: str
    parts: list[Part]
    position: int | None = None
    """In the source. None for one that a repair adds."""


def read_messages(messages: list[Any], report: Report, *, ends_with_response: bool) -> list[Entry]:
    """A system prompt at the start keeps the role "system"."""
    entries: list[Entry] = []
    previous_role = None
    for position, message in enumerate(messages):
        path = f"messages.{position}"
        is_response = ends_with_response and position == len(messages) - 1
        message = _as_message(message, path, report)
        role = _role(message, entries[-1].role if entries else "system", path, report)
        parts = _parts(message, path, report, is_response=is_response)
        if report.spelling.is_converse and role == message.get("role") == previous_role:
            is_split = any(part.kind == "tool_result" for part in parts) and _ends_in_result(entries)
            report.add(path, faults.SAME_ROLE, mistake="Each result gets a message of its own." * is_split)
        previous_role = message.get("role")
        entries += _by_owner(Entry(role, parts, position), entries, report)
    return entries


def _ends_in_result(entries: list[Entry]) -> bool:
    return bool(entries) and entries[-1].parts[-1].kind == "tool_result"


def _as_message(message: Any, path: str, report: Report) -> Json:
    if isinstance(message, dict) and ("role" in message or "content" in message) and not _is_block(message):
        return message
    mistake = "Content is appended to the history without a message around it."
    report.add(path, faults.WRONG_CONTENT, "in a message with a role", mistake=mistake)
    block = message if isinstance(message, dict | list) else report.spelling.text(as_text(message))
    return {"role": "user", "content": block if isinstance(block, list) else [block]}


def _is_block(message: Json) -> bool:
    return "role" not in message and message.get("type", "message") != "message"


def _role(message: Json, previous: str, path: str, report: Report) -> str:
    role = message.get("role")
    if role in ("user", "assistant"):
        return str(role)
    if role in ("system", "developer") and previous == "system":
        report.add(f"{path}.role", faults.SYSTEM_FIRST)
        return "system"
    report.add(f"{path}.role", faults.SYSTEM_LATER if role == "system" else faults.BAD_ROLE, as_text(role))
    return "assistant" if as_text(role).lower() in _MODEL_ROLES else "user"


def _parts(message: Json, path: str, report: Report, *, is_response: bool) -> list[Part]:
    content = message.get("content")
    calls = _openai_calls(message.get("tool_calls"), f"{path}.tool_calls", report)
    result_id = next((name for name in _RESULT_IDS if name in message), None)
    if extra := message.keys() - {"role", "content", result_id, *["tool_calls"] * bool(calls)}:
        mistake = "The whole response is appended." * bool(extra & {"usage", "stop_reason"})
        report.add(path, faults.MESSAGE_FIELDS, ", ".join(sorted(extra)), mistake=mistake)
    if result_id:
        report.add(f"{path}.{result_id}", faults.OPENAI_SPELLING)
        spelling = report.spelling
        output = content if isinstance(content, list) else [spelling.text(as_text(content))]
        content = [spelling.block("tool_result", {spelling.result_id: message[result_id], "content": output})]
    found = len(report.problems)
    parts = [] if calls and not content else read_content(content, f"{path}.content", report)
    blank = faults.TOLERATED_BLANK if is_response else faults.BLANK_TEXT
    parts = without_blanks(parts + calls, report, blank)
    if any(part.kind != "cachePoint" for part in parts):
        return parts
    if len(report.problems) == found and not is_response:
        report.add(path, faults.EMPTY_MESSAGE)
    return []


def _openai_calls(calls: Any, path: str, report: Report) -> list[Part]:
    parts = []
    for index, call in enumerate(calls if isinstance(calls, list) else ()):
        match call:
            case {"id": call_id, "function": {"name": name, "arguments": arguments}}:
                report.add(f"{path}.{index}", faults.OPENAI_SPELLING)
                fields = {report.spelling.call_id: call_id, "name": name, "input": as_arguments(arguments)}
                parts.append(Part(f"{path}.{index}", "tool_use", fields))
    return parts


def _by_owner(entry: Entry, before: list[Entry], report: Report) -> list[Entry]:
    """Splits a message around the blocks that its role may not hold."""
    entries: list[Entry] = []
    role = entry.role
    # A reply that was appended as the user's: its text is the model's too.
    if role == "user" and before and before[-1].role == "user":
        owners = {_OWNERS[part.kind] for part in entry.parts if part.kind in _OWNERS}
        role = "assistant" if owners == {"assistant"} else role
    for part in entry.parts:
        owner = _OWNERS.get(part.kind, role)
        if part.kind in _OWNERS and owner != entry.role:
            report.add(part.path, faults.WRONG_ROLE, owner)
        elif part.kind in ("image", "document") and owner != "user":
            report.add(part.path, faults.MISPLACED_ATTACHMENT)
            owner = "user"
        if not entries or entries[-1].role != owner:
            entries.append(Entry(owner, [], entry.position))
        entries[-1].parts.append(part)
    return entries


def mend_ends(entries: list[Entry], count: int, report: Report, *, ends_with_response: bool) -> None:
    """`count` is the number of messages in the source."""
    if not entries or entries[0].role != "user":
        is_lone_response = ends_with_response and count == 1
        was_emptied = count > 0 and not entries and bool(report.problems)
        if not is_lone_response and not was_emptied:
            report.add("messages.0" if count else "messages", faults.NO_USER_FIRST)
        entries.insert(0, Entry("user", [text_part(NO_START, "messages", report)]))
    last = entries[-1]
    is_paused = any(part.kind == "server_tool_use" for part in last.parts) and last.parts[-1].kind != "text"
    if last.role == "assistant" and not ends_with_response and not is_paused:
        report.add(f"messages.{last.position}", faults.PREFILL)
        entries.append(Entry("user", [text_part(GO_ON, "messages", report)]))


def mend_documents(entries: list[Entry], report: Report) -> None:
    """For Converse only."""
    names: set[str] = set()
    for entry in entries:
        documents = [part for part in entry.parts if part.kind == "document"]
        if documents and not any(part.kind == "text" for part in entry.parts):
            report.add(documents[0].path, faults.LONE_DOCUMENT)
            entry.parts.append(text_part(BESIDE_DOCUMENT, documents[0].path, report))
        for part in documents:
            document = part.fields["document"]
            name = document_name(as_text(document.get("name", "")))
            name = f"{name} ({len(names) + 1})" if name in names else name
            names.add(name)
            if name != document.get("name"):
                report.add(f"{part.path}.document.name", faults.DOCUMENT_NAME)
                part.fields = {"document": {**document, "name": name}}
