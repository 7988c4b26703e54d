"""Rules for blocks, each taken alone."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.converse import block_from_converse, block_to_converse
from desktop_chat.conversation.converse.content import fits_converse, is_run_by_bedrock
from desktop_chat.conversation.converse.extras import EXTRAS
from desktop_chat.conversation.history import NO_OUTPUT
from desktop_chat.conversation.rules import faults
from desktop_chat.conversation.rules.report import Report
from desktop_chat.conversation.rules.spelling import CONVERSE_KEYS, Json, Spelling
from desktop_chat.conversation.rules.values import as_text, known_fields

_CONVERSE_KINDS = {key: kind for kind, key in CONVERSE_KEYS.items()} | {"reasoningContent": "thinking"}
_CONVERSE_BLOCKS = (
    {"text", "json", "image", "document", "video", "audio", "cachePoint", "guardContent"}
    | {"citationsContent", "searchResult", "toolAddition", "toolRemoval"}
    | _CONVERSE_KINDS.keys()
)
_MARKS: dict[str, type] = {"type": str, "cache_control": object}
_ANTHROPIC_FIELDS: dict[str, dict[str, type]] = {
    "text": _MARKS | {"text": str, "citations": object},
    "tool_use": _MARKS | {"id": object, "name": object, "input": object, "caller": dict},
    "tool_result": _MARKS | {"tool_use_id": object, "content": object, "is_error": bool, "status": str},
    "thinking": {"type": str, "thinking": str, "signature": str},
    "redacted_thinking": {"type": str, "data": str},
}
_CONVERSE_FIELDS: dict[str, dict[str, type]] = {
    "tool_use": {"toolUseId": object, "name": object, "input": object},
    "tool_result": {"toolUseId": object, "content": object, "status": str},
}
_NOT_IN_RESULTS = ("tool_use", "tool_result", "thinking", "cachePoint")


@dataclass(slots=True, eq=False)
class Part:
    """A block that is sound in itself, and where the source had it."""

    path: str
    kind: str
    """Anthropic's type. All thinking is "thinking"."""
    fields: Json
    """Of a call or a result, what Converse keeps under the block's one key. Otherwise the whole block."""

    def written(self, spelling: Spelling) -> Json:
        return spelling.block(self.kind, self.fields) if self.kind in CONVERSE_KEYS else self.fields


def text_part(text: str, path: str, report: Report) -> Part:
    return Part(path, "text", report.spelling.text(text))


def read_content(content: Any, path: str, report: Report, *, in_result: bool = False) -> list[Part]:
    """Blank text is still in it, as what that means depends on the place."""
    is_converse = report.spelling.is_converse
    if isinstance(content, list):
        parts = []
        for index, block in enumerate(content):
            parts += _read_block(block, f"{path}.{index}", report, in_result)
        return parts
    if is_converse or not isinstance(content, str):
        mistake = "The tool's return value is sent as it is." if in_result else ""
        expected = "a list of blocks" if is_converse else "a string or a list of blocks"
        report.add(path, faults.WRONG_CONTENT, expected, mistake=mistake)
    if isinstance(content, dict) and not in_result:
        return _read_block(content, path, report, in_result)
    return [] if content is None or content == "" else [text_part(as_text(content), path, report)]


def without_blanks(parts: list[Part], report: Report, fault: faults.Fault = faults.BLANK_TEXT) -> list[Part]:
    kept = [part for part in parts if part.kind != "text" or part.fields["text"].strip()]
    if len(kept) < len(parts):
        # Anthropic's API has been seen to accept white space beside other content.
        takes_space = bool(kept) and not report.is_ours and not report.spelling.is_converse
        for part in parts:
            if part.kind == "text" and not part.fields["text"].strip():
                report.add(
                    part.path, faults.TOLERATED_BLANK if takes_space and part.fields["text"] else fault
                )
    return kept


def _read_block(block: Any, path: str, report: Report, in_result: bool) -> list[Part]:
    if isinstance(block, list):
        mistake = "A list of blocks is wrapped in another list, or appended where it should extend."
        report.add(path, faults.WRONG_CONTENT, "a flat list of blocks", mistake=mistake)
        return read_content(block, path, report, in_result=in_result)
    if not isinstance(block, dict):
        return _kept_as_text(block, "it is not an object", path, report)
    if isinstance(block.get("type"), str):
        parts = _read_anthropic(block, path, report)
    elif len(block) == 1 and (report.spelling.is_converse or block.keys() <= _CONVERSE_BLOCKS):
        parts = _read_converse(block, path, report, in_result)
    else:
        reason = "it must have exactly one key" if report.spelling.is_converse else "it has no type"
        return _kept_as_text(block, reason, path, report)
    if in_result and parts and parts[0].kind in _NOT_IN_RESULTS:
        return _kept_as_text(block, "a result cannot hold it", path, report)
    return parts


def _kept_as_text(block: Any, reason: str, path: str, report: Report) -> list[Part]:
    report.add(path, faults.BAD_BLOCK, reason)
    text = as_text(block)
    return [text_part(text, path, report)] if block is not None and text.strip() else []


def _read_anthropic(block: Json, path: str, report: Report) -> list[Part]:
    kind = block["type"]
    if kind in _CONVERSE_KINDS or (kind.startswith(EXTRAS) and not report.is_ours):
        return _kept_as_text(block, f"there is no type {kind}", path, report)
    required = {"text": "text", "thinking": "thinking", "redacted_thinking": "data"}.get(kind)
    if required and not isinstance(block.get(required), str):
        return _kept_as_text(block, f"its {required} must be a string", path, report)
    if kind in ("image", "document") and not _has_object(block, "source"):
        return _kept_as_text(block, "it has no source", path, report)
    if kind == "thinking" and not (isinstance(block.get("signature"), str) and block["signature"]):
        report.add(path, faults.UNSIGNED_THINKING)
        return []
    if kind in CONVERSE_KEYS:
        return [_read_tool_block(kind, block, path, report, is_foreign=report.spelling.is_converse)]
    if report.spelling.is_converse:
        return _translated(block, path, report)
    if kind in _ANTHROPIC_FIELDS:
        block = known_fields(block, _ANTHROPIC_FIELDS[kind], path, report)
    return [Part(path, "thinking" if kind == "redacted_thinking" else kind, block)]


def _read_converse(block: Json, path: str, report: Report, in_result: bool) -> list[Part]:
    [(key, value)] = block.items()
    kind = _CONVERSE_KINDS.get(key, key)
    if key not in _CONVERSE_BLOCKS:
        report.add(path, faults.UNKNOWN_BLOCK, key)
        return [text_part(as_text(block), path, report)]
    expected, words = (str, "a string") if key == "text" else (dict, "an object")
    if type(block[key]) is not expected:
        return _kept_as_text(value, f"its {key} must be {words}", path, report)
    if key == "json" and not in_result:
        return _kept_as_text(value, "only a result can hold json", path, report)
    if kind in ("image", "document") and not _has_object(value, "source"):
        return _kept_as_text(block, "it has no source", path, report)
    if kind == "thinking" and not _is_signed(value):
        report.add(path, faults.UNSIGNED_THINKING)
        return []
    if kind in CONVERSE_KEYS and not is_run_by_bedrock(value):
        is_foreign = not report.spelling.is_converse
        return [_read_tool_block(kind, value, path, report, is_foreign=is_foreign)]
    if not report.spelling.is_converse:
        return _translated(block, path, report)
    return [Part(path, key if kind in CONVERSE_KEYS else kind, block)]


def _has_object(fields: Json, name: str) -> bool:
    return isinstance(fields.get(name), dict) and bool(fields[name])


def _is_signed(reasoning: Json) -> bool:
    match reasoning:
        case {"reasoningText": {"text": str(), "signature": str(token)}} | {"redactedContent": str(token)}:
            return bool(token)
    return False


def _translated(block: Json, path: str, report: Report) -> list[Part]:
    try:
        if report.spelling.is_converse:
            ours = block_to_converse(block) if fits_converse(block) else {}
        else:
            ours = {name: value for name, value in block_from_converse(block).items() if name != EXTRAS}
            ours = {} if ours["type"] == EXTRAS else ours
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        return _kept_as_text(
            block, f"it is spelled for the other API, and malformed ({error!r})", path, report
        )
    report.add(path, faults.OTHER_SPELLING, report.spelling.other.name)
    if not ours or "json" in block:
        return [text_part(as_text(block.get("json", block)), path, report)]
    return _read_block(ours, path, report, in_result=False)


def _read_tool_block(kind: str, fields: Json, path: str, report: Report, *, is_foreign: bool) -> Part:
    spelling = report.spelling
    if is_foreign or (not report.is_ours and _has_foreign_field(kind, fields, spelling)):
        report.add(path, faults.OTHER_SPELLING, spelling.other.name)
        fields = _respelled(kind, fields, spelling)
    inner = f"{path}.{CONVERSE_KEYS[kind]}" if spelling.is_converse and not is_foreign else path
    known = (_CONVERSE_FIELDS if spelling.is_converse else _ANTHROPIC_FIELDS)[kind]
    fields = known_fields(fields, known, inner, report)
    if kind == "tool_result":
        fields = _sound_result(fields, inner, report)
    elif not isinstance(fields.get("input"), dict):
        report.add(f"{inner}.input", faults.BAD_INPUT)
        fields = {**fields, "input": as_arguments(fields.get("input"))}
    return Part(path, kind, fields)


def _has_foreign_field(kind: str, fields: Json, spelling: Spelling) -> bool:
    if spelling.is_converse:
        return bool(fields.keys() & {"id", "tool_use_id", "is_error"})
    return "toolUseId" in fields or (kind == "tool_result" and fields.get("status") in ("success", "error"))


def _respelled(kind: str, fields: Json, spelling: Spelling) -> Json:
    call_id = fields.get("toolUseId") or fields.get("tool_use_id") or fields.get("id")
    if kind == "tool_use":
        return {spelling.call_id: call_id, "name": fields.get("name"), "input": fields.get("input")}
    content = fields.get("content", [])
    has_failed = fields.get("is_error") is True or fields.get("status") == "error"
    return {
        spelling.result_id: call_id,
        "content": [spelling.text(content)] if isinstance(content, str) else content,
        **(spelling.error_mark() if has_failed else {}),
    }


def as_arguments(value: Any) -> Json:
    if isinstance(value, str):
        # A string that is not JSON is kept whole, below.
        with suppress(ValueError):
            value = jsontext.parse(value)
    if isinstance(value, dict):
        return value
    return {} if value is None or value == "" else {"value": value}


def _sound_result(fields: Json, path: str, report: Report) -> Json:
    spelling = report.spelling
    if spelling.is_converse and fields.get("status", "error") not in ("success", "error"):
        report.add(f"{path}.status", faults.WRONG_TYPE, "success or error")
        fields = {name: value for name, value in fields.items() if name != "status"}
    found = len(report.problems)
    content = fields.get("content", None if spelling.is_converse else [])
    parts = without_blanks(read_content(content, f"{path}.content", report, in_result=True), report)
    if not parts and spelling.error_mark().items() <= fields.items():
        report.add(path, faults.EMPTY_ERROR)
    if len(report.problems) == found:
        return fields
    return {**fields, "content": [part.fields for part in parts] or [spelling.text(NO_OUTPUT)]}
