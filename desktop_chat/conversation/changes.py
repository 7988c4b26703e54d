"""How a request differs from the one before it, and what that did to the cache and to thinking."""

import difflib
from itertools import zip_longest
from typing import Any, NamedTuple

from desktop_chat.conversation import blocks, wording
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.jsontext import pretty, to_wire

CACHE_SECONDS = 300
SMALLEST_CACHED_TOKENS = 4096
"""The most that any model asks for; some cache less."""
_SETTINGS = (
    "model",
    "max_tokens",
    "tool_choice",
    "thinking",
    "output_config",
    "stop_sequences",
    "temperature",
)
_BREAK_CACHE = ("model", "tool_choice", "thinking", "output_config")


class Sent(NamedTuple):
    attempt: Attempt
    body: dict[str, Any]
    """In the Anthropic shape."""


class Changes(NamedTuple):
    differences: list[str]
    cache: str
    thinking: str
    diff: str


def compare(before: Sent | None, after: Sent) -> Changes:
    if before is None:
        return Changes(["This is the first request."], _cache(None, after, []), "", "")
    old, new = before.body, after.body
    setup = _setup_differences(old, new)
    settings = {
        name: f"{name} changed from {_shown(old, name)} to {_shown(new, name)}"
        for name in _SETTINGS
        if old.get(name) != new.get(name)
    }
    pairs = enumerate(zip_longest(old["messages"], new["messages"]))
    rewritten = [(i, was, now) for i, (was, now) in pairs if was is not None and not _extends(now, was)]
    edits = [f"messages.{i} {_how(was, now)}" for i, was, now in rewritten[:5]]
    edits += [f"{len(rewritten) - 5} more messages changed"] * (len(rewritten) > 5)
    added = len(_flat(new)) - len(_flat(old))
    appended = [f"{wording.counted(added, 'block')} added at the end"] * (added > 0 and not rewritten)
    moved = ["the profile changed"] * _has_moved(before, after)
    differences = [*moved, *setup, *settings.values(), *edits, *appended]
    cache_causes = [
        *moved,
        *setup,
        *(settings[name] for name in _BREAK_CACHE if name in settings),
        *edits[:1],
    ]
    rewrites = [
        f"messages.{i} changed"
        for i, was, now in rewritten
        if _without_thinking(was) != _without_thinking(now)
    ]
    return Changes(
        [_sentence(text) for text in differences] or ["Nothing changed: this is the same request again."],
        _cache(before, after, cache_causes),
        _why_thinking_is_out([*moved, *setup, *rewrites[:1]]) if after.attempt.drops_thinking else "",
        body_diff(old, new),
    )


def _has_moved(before: Sent, after: Sent) -> bool:
    return (before.attempt.provider, before.attempt.account) != (
        after.attempt.provider,
        after.attempt.account,
    )


def _sentence(text: str) -> str:
    return (f"T{text[1:]}" if text.startswith("the ") else text) + "."


def _shown(body: dict[str, Any], name: str) -> str:
    return wording.one_line(to_wire(body[name]).decode(), 80) if name in body else "unset"


def _flat(body: dict[str, Any]) -> list[blocks.Block]:
    return [block for message in body["messages"] for block in message["content"]]


def _extends(now: dict[str, Any] | None, was: dict[str, Any]) -> bool:
    return now is not None and now["content"][: len(was["content"])] == was["content"]


def _without_thinking(message: dict[str, Any] | None) -> list[blocks.Block]:
    return [block for block in (message or {}).get("content", []) if not blocks.is_thinking(block)]


def _how(was: dict[str, Any], now: dict[str, Any] | None) -> str:
    if now is None:
        return "is gone"
    return "lost its thinking" if _without_thinking(was) == now["content"] else "changed"


def _setup_differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    was, now = ({tool.get("name"): tool for tool in body.get("tools", [])} for body in (old, new))
    return [
        *["the system prompt changed"] * (old.get("system") != new.get("system")),
        *(f"the tool {name} was added" for name in now if name not in was),
        *(f"the tool {name} was removed" for name in was if name not in now),
        *(f"the definition of {name} changed" for name in now if name in was and now[name] != was[name]),
    ]


def _cache(before: Sent | None, after: Sent, causes: list[str]) -> str:
    usage = after.attempt.usage
    if not usage.total_input:
        return "The server reported no token counts for this request."
    read = f"{usage.cache_read:,} of {usage.total_input:,} input tokens came from the prompt cache"
    if before is None:
        return f"{read}." if usage.cache_read else "Nothing was cached yet."
    cached = before.attempt.usage.cache_read + before.attempt.usage.cache_write
    if usage.cache_read and usage.cache_read >= cached:
        return f"{read}."
    waited = after.attempt.started - before.attempt.started
    if waited > CACHE_SECONDS:
        causes = [*causes, f"it lasts five minutes, and {wording.duration(waited)} had passed"]
    if not causes and not cached:
        is_short = before.attempt.usage.total_input < SMALLEST_CACHED_TOKENS
        causes = [
            "the request before "
            + (
                "was probably too short to be cached"
                if is_short and not before.attempt.failure
                else "cached nothing"
            )
        ]
    because = f" because {'; and '.join(causes)}" if causes else ", and nothing in the request explains it"
    return (
        f"Only {read}. The rest missed" if usage.cache_read else "The prompt cache missed"
    ) + f"{because}."


def _why_thinking_is_out(causes: list[str]) -> str:
    if not causes:
        return "Earlier thinking was left out, as the server refused it or its reply could not be sent whole."
    changed = "; and ".join(causes)
    return f"Earlier thinking was left out: its signature covers all that came before it, and {changed}."


def body_diff(old: dict[str, Any], new: dict[str, Any]) -> str:
    """Field by field and message by message, so that the cost follows what changed."""
    parts = [(name, old.get(name), new.get(name)) for name in {**old, **new} if name != "messages"]
    # Aligned, so that one inserted message does not make all the later ones differ.
    was, now = old["messages"], new["messages"]
    matcher = difflib.SequenceMatcher(None, list(map(to_wire, was)), list(map(to_wire, now)))
    for _, start, end, new_start, new_end in (code for code in matcher.get_opcodes() if code[0] != "equal"):
        pairs = enumerate(zip_longest(was[start:end], now[new_start:new_end]), new_start)
        parts += [(f"messages.{index}", one, other) for index, (one, other) in pairs]
    return "\n".join(f"@@ {path}\n{line_diff(was, now)}" for path, was, now in parts if was != now)


def line_diff(was: Any, now: Any) -> str:
    old, new = (
        [] if v is None else (v if isinstance(v, str) else pretty(v)).splitlines() for v in (was, now)
    )
    lines = list(difflib.unified_diff(old, new, lineterm="", n=2))[3:]
    return "\n".join("…" if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in lines)
