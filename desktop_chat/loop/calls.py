"""Runs the calls of one reply, all at once. Whatever happens, each gets exactly one result."""

import asyncio
import copy
import time
import traceback
from collections.abc import Mapping

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.runs import Outcome, Run
from desktop_chat.conversation.stream import problem_with_arguments
from desktop_chat.conversation.wording import one_line
from desktop_chat.loop.journal import Journal
from desktop_chat.tools.output import as_blocks, fit_for_model
from desktop_chat.tools.protocol import Tool, ToolError


class CallRunner:
    def __init__(self, journal: Journal, tools: Mapping[str, Tool]) -> None:
        self._journal = journal
        self._tools = tools

    async def answer(self, message: Message) -> None:
        waiting = [run for run in self._journal.open_runs() if run.state == "waiting"]
        tasks = [asyncio.create_task(self._answer(message, run)) for run in waiting]
        try:
            # Shielded, so that Stop does not wait for a tool that is slow to cancel.
            await asyncio.gather(*map(asyncio.shield, tasks))
        finally:
            for task in tasks:
                task.cancel()
        self._journal.add_results_if_complete()

    async def _answer(self, message: Message, run: Run) -> None:
        run.arguments = message.content[run.position].get("input", {})
        if refusal := await self._refusal(message, run):
            self._journal.finish_run(run, *refusal)
            return
        tool = self._tools[run.tool]
        await self._mark_running(run, tool)
        outcome, returned = await _execute(tool, run)
        # Stop answers for a tool that swallowed its cancellation.
        if _is_stopping():
            return
        run.ended = time.time()
        sent, run.changes = await asyncio.to_thread(fit_for_model, returned)
        run.altered = None if sent == returned else sent
        self._journal.finish_run(run, outcome, returned)
        if any(other.state != "done" for other in self._journal.open_runs()):
            await self._journal.commit()

    async def _mark_running(self, run: Run, tool: Tool) -> None:
        """Saved before the tool starts, so that it never runs twice. Until then it can go back to waiting."""
        run.state, run.source, run.started = "running", tool.source, time.time()
        self._journal.save_run(run)
        try:
            await self._journal.commit()
        except BaseException:
            if run.state == "running":
                run.state, run.started = "waiting", None
                self._journal.save_run(run)
            raise
        run.started = time.time()

    async def _refusal(self, message: Message, run: Run) -> tuple[Outcome, str] | None:
        """Why the call cannot run, in words that the model can act on."""
        reply = message.reply
        if reply and not reply.is_complete:
            return (
                "error",
                f"Not run: the reply was cut off ({reply.stop_reason}). Call again, with less if needed.",
            )
        if not self._tools:
            return "denied", "Not run: tools are switched off. Answer without them."
        if run.tool not in self._tools:
            return "error", f"There is no tool named {run.tool}. The tools are: {', '.join(self._tools)}."
        if reply and (written := reply.fragments.get(run.position)) is not None:
            problem = problem_with_arguments(written)
            return (
                "error",
                f"The arguments could not be read ({problem}). You wrote: {one_line(written, 500)}",
            )
        try:
            problems = await asyncio.to_thread(_violations, self._tools[run.tool], run.arguments)
        except Exception as error:  # noqa: BLE001 - a foreign schema can make the validator raise anything
            run.log += traceback.format_exc()
            cause = one_line(str(error), 300)
            return "error", f"Not run: the schema of {run.tool} is faulty ({cause}). Do without this tool."
        if problems:
            return "error", "\n".join(["The arguments do not match the tool's schema.", *problems])
        return None


def _violations(tool: Tool, arguments: object) -> list[str]:
    # Imported here, in a thread, as jsonschema takes a tenth of a second to load.
    from desktop_chat.tools.validation import violations

    return violations(tool.input_schema, arguments)


def _is_stopping() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())


async def _execute(tool: Tool, run: Run) -> tuple[Outcome, list[Block]]:
    timeout = asyncio.timeout(tool.timeout)
    try:
        async with timeout:
            return "ok", as_blocks(await tool.run(copy.deepcopy(run.arguments)))
    except ToolError as error:
        return "error", as_blocks(str(error))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        # Any fault in a tool becomes its result, even an exit, or a cancellation that is not Stop's.
        if isinstance(error, asyncio.CancelledError) and _is_stopping():
            raise
        if timeout.expired():
            return "timed out", as_blocks(f"{tool.name} gave no result within {tool.timeout:g} seconds.")
        run.log += traceback.format_exc()
        return "error", as_blocks(f"{tool.name} failed with {type(error).__name__}: {error}")
