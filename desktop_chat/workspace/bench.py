"""Runs a tool by hand, with no model, and remembers the recent calls."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import msgspec

from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.runs import Run, byte_count
from desktop_chat.store.store import Store
from desktop_chat.tools.checking import schema_problems
from desktop_chat.tools.execution import execute
from desktop_chat.tools.output import RunReport, as_blocks
from desktop_chat.tools.protocol import Tool

RECENT_CALLS = 50
LARGEST_KEPT = 200_000


class _Recent(msgspec.Struct):
    runs: list[Run] = []


def recent_calls(store: Store, tool: Tool) -> list[Run]:
    """Newest first."""
    runs = msgspec.convert(store.state("bench") or {}, _Recent).runs
    return [run for run in reversed(runs) if (run.tool, run.source) == (tool.name, tool.source)]


async def run_by_hand(
    store: Store, tool: Tool, arguments: dict[str, Any], changed: Callable[[Run], None]
) -> Run:
    """Pressing Run is the approval."""
    run = Run(
        id=0, message=0, position=0, call_id="", tool=tool.name, source=tool.source, arguments=arguments
    )
    run.created = time.time()
    if problems := await schema_problems(tool.input_schema, arguments):
        run.outcome, run.returned = "error", as_blocks("\n".join(["Not run.", *problems]))
    else:
        run.state, run.started = "running", time.time()
        run.outcome, run.returned = await execute(tool, arguments, RunReport(run, changed))
        run.ended = time.time()
    run.state = "done"
    is_small = await asyncio.to_thread(byte_count, run.returned) <= LARGEST_KEPT
    kept = run if is_small else msgspec.structs.replace(run, returned=[text_block("(Too large to keep.)")])
    store.queue_state_change(
        "bench", _Recent, lambda recent: setattr(recent, "runs", [*recent.runs, kept][-RECENT_CALLS:])
    )
    await store.commit()
    return run
