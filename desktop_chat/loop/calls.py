"""Runs the calls of one reply, all at once. Whatever happens, each gets exactly one result."""

import asyncio
import copy
import time
import traceback
from collections.abc import Iterable, Mapping

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.runs import Outcome, Run, Stage
from desktop_chat.conversation.stream import problem_with_arguments
from desktop_chat.conversation.wording import one_line
from desktop_chat.loop.journal import Journal
from desktop_chat.tools.checking import FAULTY_SCHEMA, schema_problems
from desktop_chat.tools.output import as_blocks, prepare_result
from desktop_chat.tools.protocol import Tool, ToolError


class CallRunner:
    def __init__(self, journal: Journal, tools: Mapping[str, Tool]) -> None:
        self._journal = journal
        self._tools = tools

    async def answer(self, message: Message) -> None:
        """Returns when every call has its result or is paused."""
        journal = self._journal
        tasks: dict[int, asyncio.Task[None]] = {}
        try:
            while True:
                journal.decided.clear()
                for run_id, task in list(tasks.items()):
                    if task.done():
                        tasks.pop(run_id).result()
                for run in journal.open_runs():
                    if run.state == "waiting" and run.id not in tasks:
                        tasks[run.id] = asyncio.create_task(self._advance(message, run))
                if not tasks:
                    break
                await _any_of(tasks.values(), journal.decided)
        finally:
            # Not awaited, so that Stop does not wait for a tool that is slow to cancel.
            for task in tasks.values():
                task.cancel()
        journal.add_results_if_complete()

    async def _advance(self, message: Message, run: Run) -> None:
        """Takes a run as far as it can go: to its next pause, or to its result."""
        journal = self._journal
        if run.outcome is None:
            if refusal := self._refusal(message, run):
                journal.finish_run(run, *refusal)
                return
            if self._pauses(run, "before"):
                await journal.commit()
                return
            outcome, returned = await self._result(message, run)
            # Stop answers for a tool that swallowed its cancellation.
            if _is_stopping():
                return
            run.outcome, run.returned = outcome, returned
            if self._pauses(run, "after"):
                await journal.commit()
                return
        await asyncio.to_thread(prepare_result, run)
        journal.release_run(run)
        if any(other.state != "done" for other in journal.open_runs()):
            await journal.commit()

    def _pauses(self, run: Run, stage: Stage) -> bool:
        """Breakpoints are read afresh, so one that is set during a turn applies at once."""
        if any(pause.stage == stage for pause in run.pauses):
            return False
        is_step = self._journal.is_stepping if stage == "before" else run.is_stepping
        rules = (rule for rule in self._journal.conversation.options.breakpoints if rule.matches(run, stage))
        if reason := str(next(rules, "Stepping" if is_step else "")):
            self._journal.hold_run(run, stage, reason)
        return bool(reason)

    async def _result(self, message: Message, run: Run) -> tuple[Outcome, list[Block]]:
        if problem := await self._problem(message, run):
            return "error", as_blocks(problem)
        tool = self._tools[run.tool]
        if stub := next(
            (stub for stub in self._journal.conversation.options.stubs if stub.tool == run.tool), None
        ):
            run.stand_in, run.source = "Stubbed", tool.source
            return stub.outcome, as_blocks(_timed_out(tool) if stub.outcome == "timed out" else stub.text)
        await self._mark_running(run, tool)
        result = await _execute(tool, run)
        run.ended = run.ended or time.time()
        return result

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

    def _refusal(self, message: Message, run: Run) -> tuple[Outcome, str] | None:
        """Why the call is not even offered to a breakpoint. The user's own edit overrides this."""
        if run.pauses:
            return None
        if message.reply and not message.reply.is_complete:
            reason = message.reply.stop_reason
            return "error", f"Not run: the reply was cut off ({reason}). Call again, with less if needed."
        return None if self._tools else ("denied", "Not run: tools are switched off. Answer without them.")

    async def _problem(self, message: Message, run: Run) -> str | None:
        """Why the call cannot run, in words that the model can act on."""
        if run.tool not in self._tools:
            return f"There is no tool named {run.tool}. The tools are: {', '.join(self._tools) or 'none'}."
        written = message.reply.fragments.get(run.position) if message.reply else None
        if written is not None and not run.has_edited_arguments:
            problem = problem_with_arguments(written)
            return f"The arguments could not be read ({problem}). You wrote: {one_line(written, 500)}"
        problems = await schema_problems(self._tools[run.tool].input_schema, run.arguments)
        if problems and problems[0].startswith(FAULTY_SCHEMA):
            return f"Not run: {problems[0]}. Do without {run.tool}."
        return "\n".join(["The arguments do not match the tool's schema.", *problems]) if problems else None


async def _any_of(tasks: Iterable[asyncio.Task[None]], event: asyncio.Event) -> None:
    waiting = asyncio.create_task(event.wait())
    try:
        await asyncio.wait([waiting, *tasks], return_when=asyncio.FIRST_COMPLETED)
    finally:
        waiting.cancel()


def _timed_out(tool: Tool) -> str:
    return f"{tool.name} gave no result within {tool.timeout:g} seconds."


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
            return "timed out", as_blocks(_timed_out(tool))
        run.log += traceback.format_exc()
        return "error", as_blocks(f"{tool.name} failed with {type(error).__name__}: {error}")
