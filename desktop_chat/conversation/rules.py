"""Checks a request body against the API's rules."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from desktop_chat.conversation import blocks

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")


class Problem(NamedTuple):
    path: str
    cause: str

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def check(body: dict[str, Any]) -> list[Problem]:
    return [*_check_tools(body), *_check_stop_sequences(body), *_check_messages(body["messages"])]


def _check_tools(body: dict[str, Any]) -> Iterator[Problem]:
    names = set()
    for index, tool in enumerate(body.get("tools", [])):
        if not TOOL_NAME.fullmatch(tool["name"]):
            yield Problem(f"tools.{index}.name", "A name has 1 to 128 letters, digits, _ or -.")
        if tool["name"] in names:
            yield Problem(f"tools.{index}.name", f"Two tools are named {tool['name']}.")
        names.add(tool["name"])
        schema = tool["input_schema"]
        if schema.get("type") != "object" or schema.keys() & {"oneOf", "anyOf", "allOf"}:
            yield Problem(f"tools.{index}.input_schema", "The root of a schema must be a plain object.")
    choice = body.get("tool_choice")
    if choice and not names:
        yield Problem("tool_choice", "A tool is forced, but no tool is on.")
    elif choice and choice["type"] == "tool" and choice["name"] not in names:
        yield Problem("tool_choice", f"The forced tool {choice['name']} is not among the tools that are on.")


def _check_stop_sequences(body: dict[str, Any]) -> Iterator[Problem]:
    for index, sequence in enumerate(body.get("stop_sequences", [])):
        if not sequence.strip():
            yield Problem(f"stop_sequences.{index}", "A stop sequence needs more than white space.")


def _check_messages(messages: list[dict[str, Any]]) -> Iterator[Problem]:
    if not messages or messages[0]["role"] != "user":
        yield Problem("messages", "A request starts with a user message.")
    used_ids = set()
    waiting: dict[str, str] = {}
    for index, message in enumerate(messages):
        asked: dict[str, str] = {}
        follows_other_content = False
        if not message["content"]:
            yield Problem(f"messages.{index}", "The message is empty.")
        for position, block in enumerate(message["content"]):
            path = f"messages.{index}.content.{position}"
            kind = block.get("type")
            if kind == "tool_result":
                if waiting.pop(block["tool_use_id"], None) is None:
                    yield Problem(path, "This result answers no open call of the message before.")
                if follows_other_content:
                    yield Problem(path, "Results must come before anything else in their message.")
                continue
            follows_other_content = True
            if kind == "tool_use":
                if block["id"] in used_ids:
                    yield Problem(path, f"The id {block['id']} is used twice.")
                used_ids.add(block["id"])
                asked[block["id"]] = path
            elif blocks.is_blank_text(block):
                yield Problem(path, "The text is blank.")
            elif blocks.is_unsigned_thinking(block):
                yield Problem(path, "The thinking has no signature.")
        yield from _unanswered(waiting)
        waiting = asked
    yield from _unanswered(waiting)


def _unanswered(waiting: dict[str, str]) -> Iterator[Problem]:
    return (Problem(path, "This call has no result in the next message.") for path in waiting.values())
