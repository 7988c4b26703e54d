"""Tokens and cost: for the conversation, for each tool, and for each request."""

from collections import Counter
from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from desktop_chat.conversation import wording
from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.timeline import Step
from desktop_chat.conversation.tokens import estimate
from desktop_chat.qt import controls
from desktop_chat.qt.inspector import parts
from desktop_chat.qt.inspector.timeline import title_of
from desktop_chat.qt.table import Rows, table_of
from desktop_chat.workspace.chat import Chat


def _table[T](
    name: str, headings: list[str], items: Sequence[T], cells: Callable[[T], list[str]]
) -> QTableView:
    rows = Rows(headings, cells, has_numbers=True)
    rows.show(items)
    table = table_of(rows, name)
    widest = max(map(table.fontMetrics().horizontalAdvance, ["~$00.000", *headings[1:]]))
    table.horizontalHeader().setDefaultSectionSize(widest + 14)
    table.horizontalHeader().setMinimumSectionSize(widest + 14)
    table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return table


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
    by_request = _table(
        "Tokens by request", ["Request", "In", "Cached", "Out", "Cost"], requests, _request_cells
    )
    # A request's number is at the end of its name.
    by_request.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    return parts.page(
        summary,
        controls.filling(
            _table("Tokens by tool", ["Tool", "Definition", "Calls", "Results"], tools, list), 110
        ),
        controls.filling(by_request, 110),
        controls.label(
            "~ marks an estimate: four bytes a token, or the list price.", "muted", small=True, wrap=True
        ),
    )
