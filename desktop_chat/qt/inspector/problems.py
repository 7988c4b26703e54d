"""Why the API rejects an imported log, or rejected the last request."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from desktop_chat.conversation.origins import place_of
from desktop_chat.conversation.rules import Problem
from desktop_chat.conversation.wording import counted
from desktop_chat.qt import controls
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.inspector import parts
from desktop_chat.qt.viewer.diff_view import DiffView
from desktop_chat.workspace import inspection, log_import
from desktop_chat.workspace.chat import Chat

MOST_SHOWN = 40


def _finding(finding: Problem, show: Callable[[], object] | None) -> controls.Item:
    kind = controls.label(
        "Warning" if finding.is_warning else "✕ Error",
        "warning" if finding.is_warning else "error",
        small=True,
    )
    path = finding.path[:60]
    where = (
        controls.flat_button(controls.literal(path), show, kind="link")
        if show
        else controls.label(path, "muted", small=True)
    )
    more = [
        controls.label(text, "muted", small=True, wrap=True)
        for text in (finding.mistake, finding.remedy)
        if text
    ]
    return controls.column(
        controls.row(kind, where, None, spacing=4), controls.label(finding.cause, wrap=True), *more, spacing=2
    )


def _section(title: str, lines: list[str]) -> list[controls.Item]:
    text = "\n".join(
        [*lines[:MOST_SHOWN], *[f"… and {len(lines) - MOST_SHOWN:,} more."] * (len(lines) > MOST_SHOWN)]
    )
    return [
        controls.column(
            controls.label(title, "title"), controls.label(text, "muted", small=True, wrap=True), spacing=2
        )
    ] * bool(lines)


async def problems_page(chat: Chat, show_block: Callable[[int, int], object]) -> QWidget:
    """`show_block` takes a message's id and a block's position."""
    origin, items = chat.conversation.origin, list[controls.Item]()
    if rejection := await inspection.last_rejection(chat):
        finding, place = rejection
        items += [
            controls.label("The last request was rejected", "title"),
            _finding(finding, partial(show_block, *place) if place else None),
        ]
    if origin is None:
        return (
            parts.page(*items, None, spacing=12)
            if items
            else parts.remark("No problems. Open a log to check someone else's requests.")
        )
    errors = len(origin.errors)
    heading = Flow(
        controls.label(
            f"{counted(errors, 'error')}, {counted(len(origin.findings) - errors, 'warning')}", "title"
        ),
        spacing=16,
    )
    if errors and not origin.repaired_root:
        heading.addWidget(controls.button("Repair on a branch", partial(log_import.repair, chat), "primary"))
    items += [
        heading,
        controls.label(f"In {origin.name}, as it was imported.", "muted", small=True, wrap=True),
    ]
    for finding in origin.findings[:MOST_SHOWN]:
        index, position = place_of(finding) or (origin.count, 0)
        items.append(
            _finding(finding, partial(show_block, index + 1, position) if index < origin.count else None)
        )
    items += _section(
        "Further problems", [f"{finding.path}: {finding.cause}" for finding in origin.findings[MOST_SHOWN:]]
    )
    items += _section("What the repair changed", origin.repairs)
    if origin.repair_diff:
        diff = DiffView()
        diff.show_diff(origin.repair_diff)
        diff.setMinimumHeight(240)
        items.append(diff)
    items += _section("Not checked", origin.unchecked) + _section("About the source", origin.log.notes)
    return parts.page(*items, None, spacing=12)
