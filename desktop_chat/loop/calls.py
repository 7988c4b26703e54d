"""Runs the calls of one reply, all at once. Whatever happens, each gets exactly one result."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.breakpoints import Stub
from desktop_chat.conversation.events import RunChanged
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.runs import Asks, Outcome, Pause, Run, Stage
from desktop_chat.conversation.stream import problem_with_arguments
from desktop_chat.conversation.wording import one_line
from desktop_chat.loop.journal import Journal
from desktop_chat.tools.checking import FAULTY_SCHEMA, schema_problems
from desktop_chat.tools.execution import execute, is_stopping, timed_out
from desktop_chat.tools.output import RunReport, as_blocks, prepare_result
from desktop_chat.tools.protocol import Tool


class CallRunner:
    def __init__(
        self, journal: Journal, tools: Mapping[str, Tool], is_approved: Callable[[Tool], bool]
    ) -> None:
        self._is_approved = is_approved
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
            run.source = self._tools[run.tool].source if run.tool in self._tools else ""
            problem = await self._problem(message, run)
            if self._pauses(message, run, "before", "" if problem or self._stub(run) else self._needs(run)):
                await journal.commit()
                return
            outcome, returned = await self._result(run, problem)
            # Stop answers for a tool that swallowed its cancellation.
            if is_stopping():
                return
            run.outcome, run.returned = outcome, returned
            if self._pauses(message, run, "after"):
                await journal.commit()
                return
        await asyncio.to_thread(prepare_result, run)
        journal.release_run(run)
        if any(other.state != "done" for other in journal.open_runs()):
            await journal.commit()

    def _pauses(self, message: Message, run: Run, stage: Stage, asks: Asks = "") -> bool:
        """Breakpoints are read afresh, so one that is set during a turn applies at once."""
        fingerprint = self._tools[run.tool].fingerprint if run.tool in self._tools else ""
        if any(p.stage == stage and (not asks or p.fingerprint == fingerprint) for p in run.pauses):
            return False
        is_step = self._is_stepping_into(message) if stage == "before" else run.is_stepping
        rules = (rule for rule in self._journal.conversation.options.breakpoints if rule.matches(run, stage))
        if reason := str(next(rules, "Stepping" if is_step else asks)):
            self._journal.hold_run(run, Pause(stage, reason, time.time(), asks=asks, fingerprint=fingerprint))
        return bool(reason)

    def _is_stepping_into(self, message: Message) -> bool:
        conversation = self._journal.conversation
        results = conversation.message(message.parent)
        is_first_run = len(conversation.runs(message.id)) == len(message.calls)
        earlier = conversation.current_runs(results.parent, results) if results.is_results else []
        return is_first_run and any(run.is_stepping for run in earlier)

    def _needs(self, run: Run) -> Asks:
        tool = self._tools[run.tool]
        return "result" if tool.run is None else "" if self._is_approved(tool) else "approval"

    def _stub(self, run: Run) -> Stub | None:
        stubs = self._journal.conversation.options.stubs if run.tool in self._tools else ()
        return next((stub for stub in stubs if stub.tool == run.tool), None)

    async def _result(self, run: Run, problem: str | None) -> tuple[Outcome, list[Block]]:
        if stub := self._stub(run):
            run.stand_in = "Stubbed"
            return stub.outcome, as_blocks(
                timed_out(self._tools[run.tool]) if stub.outcome == "timed out" else stub.text
            )
        if problem:
            return "error", as_blocks(problem)
        tool = self._tools[run.tool]
        await self._mark_running(run, tool)
        result = await execute(
            tool, run.arguments, RunReport(run, lambda run: self._journal.emit(RunChanged(run)))
        )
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
