"""Rules that tie calls to results: one each, under an id of its own, first in the very next turn."""

from collections import deque
from dataclasses import dataclass
from itertools import groupby, pairwise

from desktop_chat.conversation.adapting import free_name
from desktop_chat.conversation.history import NO_RESULT
from desktop_chat.conversation.rules import faults
from desktop_chat.conversation.rules.content import Part, text_part
from desktop_chat.conversation.rules.report import Report
from desktop_chat.conversation.rules.spelling import Spelling
from desktop_chat.conversation.rules.turns import Entry
from desktop_chat.conversation.rules.values import as_text


@dataclass(slots=True)
class _Call:
    part: Part
    turn: int
    id: str
    """As the source has it."""
    result: Part | None = None


def pair(entries: list[Entry], report: Report, *, ends_with_response: bool) -> list[Entry]:
    entries = _without_open_server_calls(entries, report)
    return _Pairing(_turns(entries, report.spelling), report).mended(ends_with_response)


def _turns(entries: list[Entry], spelling: Spelling) -> list[list[Entry]]:
    """The API reads neighbouring messages of one role as one turn. A turn of missing results is empty."""
    groups = [list(group) for _, group in groupby(entries, key=lambda entry: entry.role)]
    turns: list[list[Entry]] = []
    for group, following in pairwise([*groups, []]):
        turns.append([])
        answered = _ids(following, "tool_result", spelling.result_id) if len(group) > 1 else set()
        for entry in group[:-1]:
            turns[-1].append(entry)
            if (asked := _ids([entry], "tool_use", spelling.call_id)) and not asked & answered:
                turns += [[], []]
        turns[-1].append(group[-1])
    return turns


def _ids(entries: list[Entry], kind: str, name: str) -> set[str]:
    return {as_text(part.fields.get(name)) for entry in entries for part in entry.parts if part.kind == kind}


def _without_open_server_calls(entries: list[Entry], report: Report) -> list[Entry]:
    waiting: dict[str, Part] = {}
    abandoned: set[Part] = set()
    for entry in entries:
        for part in entry.parts:
            if part.kind == "server_tool_use":
                waiting[as_text(part.fields.get("id"))] = part
            elif waiting and part.kind.endswith("_tool_result"):
                waiting.pop(as_text(part.fields.get("tool_use_id")), None)
            elif waiting and entry.role == "user" and part.kind == "text":
                for call in waiting.values():
                    report.add(call.path, faults.OPEN_SERVER_CALL)
                abandoned.update(waiting.values())
                waiting = {}
    if not abandoned:
        return entries
    kept = (Entry(e.role, [part for part in e.parts if part not in abandoned], e.position) for e in entries)
    return [entry for entry in kept if entry.parts]


class _Pairing:
    def __init__(self, turns: list[list[Entry]], report: Report) -> None:
        self._turns = turns
        self._report = report
        self._spelling = report.spelling
        self._calls: dict[int, list[_Call]] = {}
        """By turn."""
        self._open: dict[str, deque[_Call]] = {}
        """By id: the unanswered calls of the latest turn that used it."""
        self._strays: dict[Part, tuple[int, faults.Fault]] = {}
        """The results that have no call, each with its turn."""
        self._disordered: set[int] = set()
        """The turns whose results must be laid out anew."""

    def mended(self, ends_with_response: bool) -> list[Entry]:
        for number, turn in enumerate(self._turns):
            self._read(number, turn)
        self._claim_early_results()
        for part, (number, fault) in self._strays.items():
            mistake = self._orphan_mistake(number) if fault is faults.ORPHAN else ""
            self._report.add(part.path, fault, mistake=mistake)
        for number, calls in self._calls.items():
            if not (ends_with_response and number == len(self._turns) - 1):
                self._answer_the_rest(calls)
        self._mend_ids()
        entries = []
        for number, turn in enumerate([*self._turns, []]):
            entries += self._laid_out(number, turn) if number in self._disordered else turn
        return entries

    def _read(self, number: int, turn: list[Entry]) -> None:
        follows_other_content = False
        for entry in turn:
            for part in entry.parts:
                if part.kind == "tool_result":
                    self._add_result(part, number, follows_other_content)
                elif part.kind == "tool_use":
                    self._add_call(_Call(part, number, as_text(part.fields.get(self._spelling.call_id))))
                elif part.kind != "cachePoint":
                    follows_other_content = True

    def _add_call(self, call: _Call) -> None:
        self._calls.setdefault(call.turn, []).append(call)
        waiting = self._open.get(call.id)
        if waiting and waiting[0].turn == call.turn:
            waiting.append(call)
        else:
            self._open[call.id] = deque([call])

    def _result_id(self, part: Part) -> str:
        return as_text(part.fields.get(self._spelling.result_id))

    def _add_result(self, part: Part, number: int, follows_other_content: bool) -> None:
        waiting = self._open.get(self._result_id(part))
        if not waiting:
            self._strays[part] = (number, faults.ORPHAN if waiting is None else faults.SECOND_RESULT)
            self._disordered.add(number)
            return
        call = waiting.popleft()
        call.result = part
        is_late = call.turn != number - 1
        if is_late or follows_other_content:
            self._report.add(part.path, faults.LATE_RESULT if is_late else faults.RESULT_AFTER_TEXT)
            self._disordered |= {number, call.turn + 1}

    def _claim_early_results(self) -> None:
        for part, (number, _) in list(self._strays.items()):
            waiting = self._open.get(self._result_id(part))
            if waiting and waiting[0].turn > number:
                call = waiting.popleft()
                call.result = part
                del self._strays[part]
                self._report.add(part.path, faults.EARLY_RESULT)
                self._disordered.add(call.turn + 1)

    def _orphan_mistake(self, number: int) -> str:
        if number - 1 in self._calls:
            return "The result's id is not copied from its call."
        if number == 0 and self._turns[0][0].parts[0].kind == "tool_result":
            return "The history was cut between a call and its result, or only the result is sent."
        return "The assistant's reply is not appended before the result, or only its text is."

    def _answer_the_rest(self, calls: list[_Call]) -> None:
        answered = [index for index, call in enumerate(calls) if call.result]
        mistake = ""
        if answered == [len(calls) - 1]:
            mistake = "Only the last of several calls is answered: the loop overwrites its result."
        elif answered == [0]:
            mistake = "Only the first of several calls is answered: the code expects one call in a reply."
        for call in calls:
            if not call.result:
                self._report.add(call.part.path, faults.UNANSWERED, mistake=mistake)
                fields = {self._spelling.result_id: call.id, "content": [self._spelling.text(NO_RESULT)]}
                call.result = Part(call.part.path, "tool_result", fields | self._spelling.error_mark())
                self._disordered.add(call.turn + 1)

    def _mend_ids(self) -> None:
        spelling = self._spelling
        taken, seen = set(self._open), set()
        for call in (call for calls in self._calls.values() for call in calls):
            ids = [call.part.fields.get(spelling.call_id)]
            ids += [call.result.fields.get(spelling.result_id)] if call.result else []
            is_legal = spelling.legal_id.fullmatch(call.id) and ids.count(call.id) == len(ids)
            if not is_legal or call.id in seen:
                self._report.add(call.part.path, faults.REUSED_ID if is_legal else faults.BAD_ID)
                new_id = free_name(call.id, call.part.path, taken)
                taken.add(new_id)
                call.part.fields = {**call.part.fields, spelling.call_id: new_id}
                if call.result:
                    call.result.fields = {**call.result.fields, spelling.result_id: new_id}
            seen.add(call.id)

    def _laid_out(self, number: int, turn: list[Entry]) -> list[Entry]:
        entries = [
            Entry(
                "user", [kept for part in entry.parts for kept in self._besides_results(part)], entry.position
            )
            for entry in turn or [Entry("user", [])]
        ]
        entries[0].parts[:0] = [call.result for call in self._calls.get(number - 1, ()) if call.result]
        return [entry for entry in entries if entry.parts]

    def _besides_results(self, part: Part) -> list[Part]:
        if part.kind != "tool_result":
            return [part]
        if part not in self._strays:
            return []
        content = part.fields.get("content") or []
        blocks = [self._spelling.text(content)] if isinstance(content, str) else content
        heading = f"(A tool result with the id {self._result_id(part)}, which answers no open call:)"
        kept = [text_part(heading, part.path, self._report)]
        for block in blocks:
            if "image" in block or block.get("type") == "image":
                kept.append(Part(part.path, "image", block))
            else:
                text = as_text(block.get("text", block.get("json", block)))
                kept += [text_part(text, part.path, self._report)] if text.strip() else []
        return kept
