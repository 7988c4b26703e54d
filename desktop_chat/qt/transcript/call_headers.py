"""What the two headers of a call say."""

import time

from desktop_chat.conversation import blocks, wording
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.plain_calls import describe_call, describe_result, describe_server_result
from desktop_chat.conversation.runs import Run, byte_count
from desktop_chat.qt import theme
from desktop_chat.qt.lettering import width_of
from desktop_chat.qt.transcript.panel_header import Span
from desktop_chat.qt.transcript.rows import CallRow
from desktop_chat.tools.protocol import BUILT_IN

Header = tuple[list[Span], Span | None]


def _kind(kind: object) -> Span:
    font = theme.small_font()
    width = width_of("tool_result", font) + 16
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


def is_ours(row: CallRow) -> bool:
    """The user's own tool of the same name may do anything."""
    return row.run.source == BUILT_IN if row.run else row.block.get("type") == "server_tool_use"


def plain_result(row: CallRow) -> tuple[str, str]:
    """What the call found, and the address of the page that it read."""
    if row.server_result:
        return describe_server_result(row.server_result)
    if row.run and row.run.outcome == "ok" and is_ours(row):
        return describe_result(row.run.tool, blocks.text_of(row.run.content))
    return "", ""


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
    elif (
        row.fragment is None
        and is_ours(row)
        and (words := describe_call(str(block.get("name")), block.get("input")))
    ):
        spans.append(Span(wording.one_line(words, 200), colors.muted, theme.font()))
    elif row.fragment is None:
        spans.append(Span(wording.arguments_line(block.get("input")), colors.muted, code))
    else:
        spans.append(Span(wording.one_line(row.fragment, 200), colors.muted, code))
    if blocks.is_server_call(block):
        return spans, _facts("On the server", "cannot be paused")
    call_id = str(block.get("id", ""))
    size = wording.size(len(row.fragment)) if row.fragment and len(row.fragment) > 200 else ""
    source = wording.one_line(run.source, 40) if run and run.source not in (BUILT_IN, "Imported") else ""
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
        said = plain_result(row)[0] or blocks.text_of(run.content, " ")
        preview = Span(wording.one_line(said, 200), colors.muted, theme.font())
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
        spans.append(Span(wording.one_line(plain_result(row)[0], 200), colors.muted, theme.font()))
        return spans, _facts(wording.size(len(to_wire(content))))
    if run and run.state == "running" and run.started:
        return [
            kind,
            Span("● Running", colors.accent, theme.font()),
            Span(run.progress, colors.muted, theme.font()),
        ], _facts(f"{time.time() - run.started:.1f} s")
    return [kind, Span("Waiting" if run else row.status, colors.muted, theme.font())], None
