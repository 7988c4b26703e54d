"""Tokens and cost: for the conversation, for each tool, and for each request."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from desktop_chat.conversation import wording
from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.timeline import Step
from desktop_chat.conversation.tokens import estimate
from desktop_chat.qt import controls
from desktop_chat.qt.inspector import parts
from desktop_chat.qt.inspector.timeline import Index, title_of
from desktop_chat.qt.zoom import scaled
from desktop_chat.workspace.chat import Chat

T = TypeVar("T")

_DISPLAY, _ALIGNMENT = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.TextAlignmentRole
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


class _Rows(QAbstractTableModel):
    """Formats a row only when it is shown, as there may be thousands."""

    def __init__(self, headings: list[str], items: Sequence[T], cells: Callable[[T], list[str]]) -> None:
        super().__init__()
        self.headings, self._count = headings, len(items)
        self._cells = cache(lambda row: cells(items[row]))

    def rowCount(self, parent: Index | None = None) -> int:
        return self._count

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_column = orientation == Qt.Orientation.Horizontal
        return _cell(self.headings, section, role) if is_column else None

    def data(self, index: Index, role: int = 0) -> Any:
        return _cell(self._cells(index.row()), index.column(), role)


def _cell(texts: list[str], column: int, role: int) -> Any:
    if role == _ALIGNMENT:
        return _RIGHT if column else _LEFT
    return texts[column] if role == _DISPLAY else None


def _table(name: str, rows: _Rows) -> QWidget:
    table = QTableView(showGrid=False)
    rows.setParent(table)
    table.setAccessibleName(name)
    table.setProperty("kind", "boxed")
    table.setModel(rows)
    table.setTabKeyNavigation(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + scaled(6))
    widest = max(map(table.fontMetrics().horizontalAdvance, ["~$00.000", *rows.headings[1:]]))
    table.horizontalHeader().setDefaultSectionSize(widest + 14)
    table.horizontalHeader().setMinimumSectionSize(widest + 14)
    table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return controls.filling(table, 110)


def _request_cells(step: Step) -> list[str]:
    usage = step.usage or Usage()
    counts = (f"{count:,}" for count in (usage.total_input, usage.cache_read, usage.output))
    return [title_of(step), *counts, wording.money(step.cost).removeprefix("price ")]


def tokens_page(chat: Chat, branch: list[Step], everything: list[Step]) -> QWidget:
    conversation = chat.conversation
    reply = next((message.reply for message in conversation.backwards() if message.reply), None)
    if reply is None:
        return parts.remark("Token counts appear here after the first reply.")
    usages = [step.usage for step in everything if step.usage]
    total = Usage(*(sum(getattr(usage, name) for usage in usages) for name in Usage.__struct_fields__))
    used, window = reply.usage.total_input + reply.usage.output, chat.model.context_window
    setup = conversation.setup(reply.setup) if reply.setup else None
    summary = parts.facts(
        [
            (
                "Context used",
                f"{used:,} tokens" + (f" of {window:,} ({used / window:.1%})" if window else ""),
            ),
            ("System prompt", f"~{estimate(setup.system):,} tokens" if setup else ""),
            ("All branches", f"{total.total_input:,} in, {total.output:,} out"),
            ("Cache", f"{total.cache_read:,} read, {total.cache_write:,} written"),
            ("Cost", wording.total_cost(conversation.summary.cost, conversation.summary.unpriced)),
        ]
    )
    definitions = {tool["name"]: estimate(tool) for tool in (setup.tools if setup else [])}
    cleared_before = max(conversation.trim.results_before, conversation.trim.messages_before)
    calls: Counter[str] = Counter()
    results: Counter[str] = Counter()
    for step in branch:
        if step.kind == "call":
            calls[step.name] += 1
            results[step.name] += step.tokens * (step.message + 1 >= cleared_before)
    names = sorted({*definitions, *calls}, key=lambda name: -definitions.get(name, 0) - results[name])
    tools = [
        [wording.one_line(n, 130), f"~{definitions.get(n, 0):,}", f"{calls[n]:,}", f"~{results[n]:,}"]
        for n in names
    ]
    requests = [step for step in branch if step.usage and step.usage.total_input]
    return parts.page(
        summary,
        _table("Tokens by tool", _Rows(["Tool", "Definition", "Calls", "Results"], tools, list)),
        _table(
            "Tokens by request", _Rows(["Request", "In", "Cached", "Out", "Cost"], requests, _request_cells)
        ),
        controls.label(
            "~ marks an estimate: four bytes a token, or the list price.", "muted", small=True, wrap=True
        ),
    )
