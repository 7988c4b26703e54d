"""The two halves of a replay: recorded replies with real tools, and a real model with recorded results."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from msgspec.structs import replace

from desktop_chat.conversation.blocks import Block, Call
from desktop_chat.conversation.messages import Message, Trim
from desktop_chat.conversation.replays import Recorded, key_of
from desktop_chat.conversation.runs import Run
from desktop_chat.loop.calls import CallRunner
from desktop_chat.loop.journal import Journal
from desktop_chat.loop.requesting import Backend
from desktop_chat.loop.turn import Turn
from desktop_chat.tools.protocol import Tool


class RealCalls(CallRunner):
    """A stub would hide the very change that a replay looks for."""

    def _stub(self, run: Run) -> None:
        return None


async def repeat_calls(
    journal: Journal, branch: Sequence[Message], calls: CallRunner, decided: Callable[[], Awaitable[object]]
) -> list[Run]:
    """Copies the branch from its first call on, with new results. Returns a run for each call."""
    first = next(index for index, message in enumerate(branch) if message.calls)
    journal.move_head(branch[first].parent)
    new_ids: dict[int, int] = {}
    runs: list[Run] = []
    trim = None
    for message in branch[first:]:
        new_ids[message.id] = journal.conversation.next_id
        trim = _moved_trim(message.trim, new_ids) if message.trim else trim
        content = [block for block in message.content if block.get("type") != "tool_result"]
        if message.is_results and not content:
            continue
        reply = message.reply and replace(
            message.reply,
            attempt=0,
            cost=0.0,
            seconds=0.0,
            # A log may not say why a reply ended, and the calls of an unfinished one are not run.
            stop_reason=message.reply.stop_reason or ("tool_use" if message.calls else None),
            thinking_left_out=[new_ids.get(id_, id_) for id_ in message.reply.thinking_left_out],
        )
        copy = journal.add_message(
            role=message.role,
            content=content,
            typed=message.typed,
            labels=message.labels,
            reply=reply,
            trim=trim,
        )
        trim = None
        await calls.answer(copy)
        while journal.open_runs():
            await decided()
            await calls.answer(copy)
        runs += journal.conversation.current_runs(copy.id)
    return runs


def _moved_trim(trim: Trim, new_ids: dict[int, int]) -> Trim:
    """The same cuts, in the ids of the copies."""

    def moved(cut: int) -> int:
        if cut <= min(new_ids):
            return cut
        return next((new for old, new in new_ids.items() if old >= cut), max(new_ids.values()))

    return Trim(moved(trim.results_before), moved(trim.messages_before))


class UnrecordedCallError(Exception):
    def __init__(self, call: Call) -> None:
        super().__init__(call.name)
        self.call = call


class RecordedCalls(CallRunner):
    """Has no tools. A call that was recorded several times gets its results in order, then the last again."""

    def __init__(self, journal: Journal, recorded: Sequence[Recorded]) -> None:
        super().__init__(journal, {}, lambda _: False)
        self._results: dict[tuple[str, str], list[Block]] = {}
        for call, result, _ in recorded:
            if result:
                self._results.setdefault(key_of(call), []).append(result)

    async def answer(self, message: Message) -> None:
        journal, missing = self._journal, []
        for call, run in zip(message.calls, journal.open_runs(), strict=True):
            if results := self._results.get(key_of(call)):
                result = results.pop(0) if len(results) > 1 else results[0]
                run.outcome, run.returned = "error" if result.get("is_error") else "ok", result["content"]
                run.stand_in = "Stubbed"
                journal.release_run(run)
            else:
                missing.append(call)
                journal.finish_run(
                    run, "stopped", "Not run: the replay has no recorded result for this call."
                )
        journal.add_results_if_complete()
        if missing:
            raise UnrecordedCallError(missing[0])


class RecordedTurn(Turn):
    """The tools are only described to the model."""

    def __init__(
        self, journal: Journal, backend: Backend, tools: Mapping[str, Tool], calls: RecordedCalls
    ) -> None:
        super().__init__(journal, backend, tools, lambda _: False)
        self._calls = calls
