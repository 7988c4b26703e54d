"""Runs one tool, and turns whatever happens into an outcome."""

import asyncio
import copy
import traceback
from typing import Any

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.runs import Outcome
from desktop_chat.tools.output import as_blocks
from desktop_chat.tools.protocol import Blocks, Report, Tool, ToolError


def is_stopping() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())


def timed_out(tool: Tool) -> str:
    return f"{tool.name} gave no result within {tool.timeout:g} seconds."


async def execute(tool: Tool, arguments: dict[str, Any], report: Report) -> tuple[Outcome, list[Block]]:
    if tool.run is None:
        return "error", as_blocks(f"{tool.name} is only a definition, so there is nothing to run.")
    timeout = asyncio.timeout(tool.timeout)
    try:
        async with timeout:
            value = await tool.run(copy.deepcopy(arguments), report)
        return "error" if isinstance(value, Blocks) and value.is_error else "ok", as_blocks(value)
    except ToolError as error:
        return "error", as_blocks(str(error))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        # Any fault in a tool becomes its result, even an exit, or a cancellation that is not Stop's.
        if isinstance(error, asyncio.CancelledError) and is_stopping():
            raise
        if timeout.expired():
            return "timed out", as_blocks(timed_out(tool))
        report.log(traceback.format_exc())
        return "error", as_blocks(f"{tool.name} failed with {type(error).__name__}: {error}")
