"""Builds and paints each common widget once, out of sight, while the window is idle.

The first of a kind loads fonts, icons, style rules and PySide's enums, and costs several times the second.
"""

import asyncio
from collections.abc import Iterator

from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.messages import ROOT, Message, Reply
from desktop_chat.conversation.runs import Run
from desktop_chat.qt.markdown.chunks import Chunk
from desktop_chat.qt.transcript.rows import CallRow, CodeHeadRow, FooterRow, Row, TextRow
from desktop_chat.qt.transcript.scroller import COLUMN_WIDTH, Scroller
from desktop_chat.qt.viewer.payload import Payload
from desktop_chat.qt.viewer.state import ViewerState
from desktop_chat.qt.viewer.viewer import Viewer
from desktop_chat.qt.window import MainWindow
from desktop_chat.workspace import preload
from desktop_chat.workspace.workspace import Workspace

REST_SECONDS = 0.004
"""Between steps, so that a key or a click comes first."""
ROUNDS = 2
"""About a screenful."""

_MARKDOWN = "## A\n\nA **b** *c* `d`\n\n- e"
_TABLE = "|a|b|\n|-|-|\n|c|d|"


def _rows() -> Iterator[Row]:
    prompt = Message(id=1, parent=ROOT, role="user", content=[text_block("A")])
    reply = Message(id=2, parent=1, role="assistant", content=[], reply=Reply(attempt=1))
    run = Run(id=0, message=2, position=0, call_id="", tool="a", state="done", outcome="ok")
    yield CodeHeadRow("", 0, "a", str)
    for chunk in (
        Chunk("prose", _MARKDOWN),
        Chunk("code", "a"),
        Chunk("table", _TABLE, context=_TABLE),
    ) * ROUNDS:
        yield TextRow("", 0, chunk, "reply")
    for _ in range(ROUNDS):
        yield CallRow("", 0, {"type": "tool_use", "name": "a", "input": {}}, None, "", run)
        yield from (FooterRow("", 0, message, "A · b", "A", (), False) for message in (prompt, reply, reply))


async def rehearse(window: MainWindow, workspace: Workspace) -> None:
    await _paint_rows(window.page.transcript)
    window.dock.prepare()
    await preload.load("desktop_chat.workspace.searching")
    # Opens the index and starts its thread.
    await workspace.searcher.search("rehearsal", limit=1)


async def _paint_rows(transcript: Scroller) -> None:
    """The rows' widgets stay, as the transcript's first spares."""
    for row in _rows():
        transcript.stock.prepare(row, COLUMN_WIDTH).grab()
        await asyncio.sleep(REST_SECONDS)
    viewer = Viewer(Payload({"a": 1}), ViewerState(), transcript.host.tasks)
    viewer.setParent(transcript)
    await asyncio.sleep(REST_SECONDS)
    viewer.grab()
    viewer.deleteLater()
