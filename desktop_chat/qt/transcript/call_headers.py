"""What the two headers of a call say."""

import time

from PySide6.QtGui import QFontMetrics

from desktop_chat.conversation import blocks, wording
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.runs import Run, byte_count
from desktop_chat.qt import theme
from desktop_chat.qt.transcript.panel_header import Span
from desktop_chat.qt.transcript.rows import CallRow

Header = tuple[list[Span], Span | None]


def _kind(kind: object) -> Span:
    font = theme.small_font()
    width = QFontMetrics(font).horizontalAdvance("tool_result") + 16
    return Span(wording.one_line(str(kind), 60), theme.colors().muted, font, width)


def _facts(*facts: str) -> Span:
    return Span(" · ".join(filter(None, facts)), theme.colors().muted, theme.small_font())


def _mark(text: str) -> Span:
    return Span(text, theme.colors().warning, theme.font())


def _status(outcome: str) -> Span:
    colors = theme.colors()
    return Span(
        wording.outcome_label(outcome), colors.good if outcome == "ok" else colors.error, theme.font()
    )


def _pause(run: Run, text: str) -> Span:
    return _mark(f"❚❚ {run.pauses[-1].reason if run.left_head else text}")


def block_header(row: CallRow) -> Header:
    rest = {name: value for name, value in row.block.items() if name != "type"}
    return [
        _kind(row.block.get("type")),
        Span(wording.arguments_line(rest), theme.colors().muted, theme.code_font()),
    ], None


def use_header(row: CallRow) -> Header:
    colors, code, block, run = theme.colors(), theme.code_font(), row.block, row.run
    spans = [_kind(block.get("type")), Span(wording.one_line(str(block.get("name")), 130), colors.text, code)]
    if run and run.pause and run.outcome is None:
        asked = {"approval": "Asks to run", "result": "Waiting for your result"}
        where = Span(
            wording.one_line(run.source, 100) * bool(run.pause.asks), colors.muted, theme.small_font()
        )
        return [*spans, where], _pause(run, asked.get(run.pause.asks, "Paused before running"))
    if run and run.has_edited_arguments:
        spans += [_mark("Edited"), Span(wording.arguments_line(run.arguments), colors.muted, code)]
    elif row.fragment is None:
        spans.append(Span(wording.arguments_line(block.get("input")), colors.muted, code))
    else:
        spans.append(Span(wording.one_line(row.fragment, 200), colors.muted, code))
    call_id = str(block.get("id", ""))
    size = wording.size(len(row.fragment)) if row.fragment and len(row.fragment) > 200 else ""
    source = wording.one_line(run.source, 40) if run and run.source not in ("Built in", "Imported") else ""
    trailing = _facts(source, size, call_id if len(call_id) <= 12 else "…" + call_id[-5:])
    return spans, trailing._replace(font=theme.font(0.9, mono=True))


def result_header(row: CallRow) -> Header:
    colors, run, kind = theme.colors(), row.run, _kind("tool_result")
    if run and run.outcome:
        mark = (
            "Cleared"
            if row.is_cleared
            else "Edited"
            if run.edit
            else run.stand_in or "Adapted" * bool(run.changes)
        )
        preview = Span(wording.one_line(blocks.text_of(run.content, " "), 200), colors.muted, theme.font())
        images = sum(block.get("type") == "image" for block in run.content)
        seconds = "" if run.seconds is None else wording.duration(run.seconds)
        facts = _facts(
            wording.counted(images, "image") * bool(images),
            wording.size(byte_count(run.content)),
            "reused" if run.copy_of else seconds,
        )
        return [kind, _status(run.outcome), _mark(mark), preview], _pause(
            run, "Paused before sending"
        ) if run.pause else facts
    if server := row.server_result:
        content = server.get("content")
        has_failed = server.get("is_error") or (isinstance(content, dict) and "error_code" in content)
        spans = [_kind(server.get("type")), _status("error" if has_failed else "ok")]
        return spans, _facts("On the server", wording.size(len(to_wire(content))))
    if run and run.state == "running" and run.started:
        return [
            kind,
            Span("● Running", colors.accent, theme.font()),
            Span(run.progress, colors.muted, theme.font()),
        ], _facts(f"{time.time() - run.started:.1f} s")
    return [kind, Span("Waiting" if run else row.status, colors.muted, theme.font())], None
