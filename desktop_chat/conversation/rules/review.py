"""Applies all the rules to one request, to list its problems or to take the mended copy."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from desktop_chat.conversation.converse.tools import PLACEHOLDER_TOOL
from desktop_chat.conversation.logs import Log
from desktop_chat.conversation.problems import Problem
from desktop_chat.conversation.rules import faults
from desktop_chat.conversation.rules.content import Part, read_content, text_part, without_blanks
from desktop_chat.conversation.rules.pairing import pair
from desktop_chat.conversation.rules.report import Findings, Report
from desktop_chat.conversation.rules.settings import Settings
from desktop_chat.conversation.rules.spelling import ANTHROPIC, CONVERSE, Json
from desktop_chat.conversation.rules.tools import Tools, definition, mend_calls, read_choice, read_tools
from desktop_chat.conversation.rules.turns import Entry, mend_documents, mend_ends, read_messages
from desktop_chat.conversation.rules.values import as_text, has_type, sendable
from desktop_chat.conversation.rules.writing import joined, without_unbound_thinking, written

_NO_SETUP = "The model, the system prompt, the tools and calls' arguments, as the source holds only messages."
_SIGNATURES = "Whether the signatures of thinking are valid, which only the API can tell."
_LIMITS = "Limits on tokens, size and cache marks, and the data inside images and documents."


@dataclass
class _Review:
    report: Report
    settings: Settings
    entries: list[Entry]


def check(body: dict[str, Any]) -> list[Problem]:
    """The errors in one of our own requests."""
    report = _review(Log(dialect="anthropic", body=body), is_ours=True).report
    return [problem for problem in report.problems if not problem.is_warning]


def examine(log: Log) -> Findings:
    review = _review(log)
    has_thinking = any(part.kind == "thinking" for entry in review.entries for part in entry.parts)
    unchecked = [*review.report.unchecked, *[_SIGNATURES] * has_thinking, _LIMITS]
    return Findings(sorted(review.report.problems, key=_place), unchecked)


def repair(log: Log) -> Log:
    """Its notes are the changes, and nothing else."""
    review = _review(log)
    report = review.report
    if not report.changes:
        return replace(log, notes=[])
    setup = review.settings.written()
    source = log.body.get("messages")
    source = source if isinstance(source, list) else []
    is_same_setup = all(
        _bound_part(setup, name) == _bound_part(log.body, name) for name in ("system", "tools")
    )
    entries = without_unbound_thinking(review.entries, source if is_same_setup else [], report)
    entries = joined(entries) if report.spelling.is_converse else entries
    moved = {entry.position: index for index, entry in reversed(list(enumerate(entries)))}
    return replace(
        log,
        body={**setup, "messages": written(entries, source, report.spelling)},
        ends_with_response=log.ends_with_response and entries[-1].role == "assistant",
        replies={moved[old]: facts for old, facts in log.replies.items() if old in moved},
        times={moved[old]: time for old, time in log.times.items() if old in moved},
        notes=report.changes,
    )


def _bound_part(body: Json, name: str) -> Any:
    config = body.get("toolConfig")
    return (config if name == "tools" and isinstance(config, dict) else body).get(name) or None


def _place(problem: Problem) -> tuple[bool, list[str]]:
    """The settings first, and then the messages in their order."""
    steps = problem.path.split(".")
    return steps[0] == "messages", [step.zfill(12) if step.isdigit() else step for step in steps]


def _review(log: Log, *, is_ours: bool = False) -> _Review:
    report = Report(CONVERSE if log.dialect == "converse" else ANTHROPIC, is_ours)
    body = log.body if is_ours else sendable(log.body, report)
    settings = Settings(body, report)
    settings.mend_stop_sequences()
    if not log.has_setup:
        report.unchecked.append(_NO_SETUP)
    elif not is_ours:
        # Bedrock takes the model in the address.
        settings.mend_model(is_required=not report.spelling.is_converse and "anthropic_version" not in body)
    settings.mend_for_model(has_setup=log.has_setup)
    tools = _mend_tools(settings, report)

    messages = body.get("messages", [])
    messages = messages if has_type(messages, list, "messages", report) else []
    entries = read_messages(messages, report, ends_with_response=log.ends_with_response)
    _mend_system(
        settings, [part for entry in entries if entry.role == "system" for part in entry.parts], report
    )
    entries = [entry for entry in entries if entry.role != "system"]
    calls = [part for entry in entries for part in entry.parts if part.kind == "tool_use"]
    mend_calls(calls, tools, report)
    # A response that is empty has been dropped, and the message before it is no response.
    is_open = log.ends_with_response and bool(entries) and entries[-1].position == len(messages) - 1
    entries = pair(entries, report, ends_with_response=is_open)
    mend_ends(entries, len(messages), report, ends_with_response=log.ends_with_response)
    if report.spelling.is_converse:
        mend_documents(entries, report)
        if calls and log.has_setup and not tools.schemas:
            report.add("toolConfig", faults.NO_TOOL_CONFIG)
            settings.values["tools"] = [_placeholder_tool()]
    return _Review(report, settings, entries)


def _placeholder_tool() -> Json:
    fields: Json = dict(PLACEHOLDER_TOOL)
    return definition(fields, fields.pop("input_schema"), CONVERSE)


def _mend_tools(settings: Settings, report: Report) -> Tools:
    values, paths = settings.values, settings.paths
    source = values.pop("tools", None)
    if source == [] and report.spelling.is_converse:
        report.add(paths["tools"], faults.WRONG_TYPE, "a list of at least one tool")
    tools = read_tools(source or [], paths["tools"], report)
    if tools.definitions:
        values["tools"] = tools.definitions
    if "tool_choice" in values:
        choice = values.pop("tool_choice")
        if choice := read_choice(
            choice, tools, paths["tool_choice"], report, may_force=settings.may_force_tool
        ):
            values["tool_choice"] = choice
    return tools


def _mend_system(settings: Settings, from_messages: list[Part], report: Report) -> None:
    source = settings.values.pop("system", [])
    allowed = ("text", "cachePoint", "guardContent") if report.spelling.is_converse else ("text",)
    blocks = []
    for part in [*without_blanks(read_content(source, "system", report), report), *from_messages]:
        if part.kind not in allowed:
            report.add(part.path, faults.BAD_BLOCK, "a system prompt holds only text")
            part = text_part(as_text(part.fields), part.path, report)
        blocks.append(part.fields)
    if blocks:
        is_plain = isinstance(source, str) and blocks == [{"type": "text", "text": source}]
        settings.values["system"] = source if is_plain else blocks
