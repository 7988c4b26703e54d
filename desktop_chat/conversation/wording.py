"""Numbers and calls as people read them, the same in the window and the terminal."""

import re
from itertools import islice
from typing import Any

from desktop_chat.conversation.jsontext import to_wire

_VISIBLE = re.compile(r"\S")
_OUTCOMES = {"ok": "✓ OK", "error": "✕ Error"}


def one_line(text: str, limit: int) -> str:
    text = text.lstrip()
    line = " ".join(text[: limit * 4].split())
    is_whole = len(line) <= limit and not has_more(text, limit * 4)
    return line if is_whole else line[: limit - 1].rstrip() + "…"


def has_more(text: str, start: int) -> bool:
    """Whether anything but white space follows. It makes no copy, as the text may be huge."""
    return _VISIBLE.search(text, start) is not None


def arguments_line(arguments: Any, limit: int = 200) -> str:
    if not isinstance(arguments, dict):
        return one_line(to_wire(arguments).decode(), limit)
    pairs = (
        f"{name}: {to_wire(_start_of(value, limit))[: 4 * limit].decode(errors='ignore')[:limit]}"
        for name, value in islice(arguments.items(), limit)
    )
    return one_line(", ".join(pairs), limit)


def _start_of(value: Any, limit: int) -> Any:
    return value[:limit] if isinstance(value, str | list) else value


def outcome_label(outcome: str) -> str:
    return _OUTCOMES.get(outcome, f"✕ {outcome.capitalize()}")


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{max(1, round(seconds * 1000))} ms"
    return f"{seconds:.1f} s" if seconds < 60 else f"{int(seconds // 60)} min {int(seconds % 60)} s"


def size(byte_count: int) -> str:
    if byte_count < 1000:
        return f"{byte_count} B"
    return f"{byte_count / 1000:.0f} KB" if byte_count < 999_500 else f"{byte_count / 1e6:.1f} MB"


def tokens(count: int) -> str:
    if count < 1000:
        return str(count)
    scaled, unit = (count / 1000, "K") if count < 999_950 else (count / 1e6, "M")
    return f"{scaled:.1f}".removesuffix(".0") + unit


def money(dollars: float | None) -> str:
    """Every cost is an estimate from list prices."""
    if dollars is None:
        return "price unknown"
    return (
        f"~${dollars:,.2f}"
        if dollars >= 1
        else f"~${dollars:.3f}"
        if dollars >= 0.001 or not dollars
        else "<$0.001"
    )


def total_cost(dollars: float, unpriced: int) -> str:
    if unpriced and not dollars:
        return money(None)
    return money(dollars) + (f" + {unpriced} unpriced" if unpriced else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
