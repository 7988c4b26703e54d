"""Claude Code transcripts: a tree of lines, in which one API message spans several."""

from collections import Counter
from typing import Any

from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.logs import Log
from desktop_chat.formats.reading.bodies import Json, facts_of, fields_of
from desktop_chat.formats.reading.errors import Fault
from desktop_chat.formats.reading.times import seconds_of

_LACKS = "A Claude Code transcript has no system prompt and no tool definitions."


def is_message_line(line: object) -> bool:
    return (
        isinstance(line, dict)
        and line.get("type") in ("user", "assistant")
        and isinstance(line.get("message"), dict)
    )


class _Turn:
    """One user line, or all the lines of one reply together with the lines that answer its calls."""

    def __init__(self, line: Json, parent: _Turn | None) -> None:
        self.lines = [line]
        self.results: list[Json] = []
        self.parent = parent
        self.root: _Turn = parent.root if parent else self
        self.last_reply: _Turn | None = self if line["type"] == "assistant" else parent and parent.last_reply


class _Transcript:
    def __init__(self) -> None:
        self.ends: dict[_Turn, _Turn] = {}
        """By root: the turn that was written last."""
        self.turn_counts: Counter[_Turn] = Counter()
        self.broken_roots: set[_Turn] = set()
        self.skipped = 0
        self._turns: dict[str, _Turn | None] = {}
        self._previous: _Turn | None = None

    def add(self, line: Json) -> None:
        uuid, parent_id = line.get("uuid"), line.get("parentUuid")
        # A resumed session repeats earlier lines.
        if isinstance(uuid, str) and uuid in self._turns:
            self.skipped += 1
            return
        turn = parent = self._turns.get(str(parent_id)) if "parentUuid" in line else self._previous
        # Claude Code shows a failed request as a reply, which it never sends.
        if is_message_line(line) and not line.get("isApiErrorMessage"):
            turn = self._previous = self._place(line, parent)
            if parent_id and str(parent_id) not in self._turns:
                self.broken_roots.add(turn)
        else:
            self.skipped += 1
        if isinstance(uuid, str):
            self._turns[uuid] = turn

    def _place(self, line: Json, parent: _Turn | None) -> _Turn:
        if parent and (reply := parent.last_reply):
            message = line["message"]
            if line["type"] == "user" and _holds_results(message):
                # Parallel results hang from the lines of their calls, and are no branches.
                reply.results.append(line)
                return parent
            if message.get("id") and message["id"] == reply.lines[0]["message"].get("id"):
                reply.lines.append(line)
                return parent
        turn = _Turn(line, parent)
        self.ends[turn.root] = turn
        self.turn_counts[turn.root] += 1
        return turn


def read(lines: list[Any], notes: list[str]) -> list[Log]:
    """A log for each thread: the main one, what follows each compaction, and then each sub-agent's."""
    transcript = _Transcript()
    for line in lines:
        transcript.add(fields_of(line))
    if not transcript.ends:
        raise Fault("the transcript holds only errors, and no messages (line 1)")
    if transcript.skipped:
        notes.append(f"Lines skipped because they repeat or hold no API message: {transcript.skipped}.")
    roots = sorted(transcript.ends, key=lambda root: bool(root.lines[0].get("isSidechain")))
    return [_thread_log(transcript, root) for root in roots]


def _thread_log(transcript: _Transcript, root: _Turn) -> Log:
    path = [transcript.ends[root]]
    while path[-1].parent:
        path.append(path[-1].parent)
    log = Log(dialect="anthropic", body={"messages": []}, has_setup=False, notes=[_LACKS])
    for turn in reversed(path):
        _append(log, turn.lines)
        if turn.results:
            _append(log, turn.results)
    log.ends_with_response = len(log.body["messages"]) - 1 in log.replies
    if root.lines[0].get("isSidechain"):
        log.notes.append("This is a sub-agent's thread.")
    if root.lines[0].get("isCompactSummary"):
        log.notes.append("This thread starts at a compaction, from a summary of the one before it.")
    if root in transcript.broken_roots:
        log.notes.append("This thread continues from a line that is not before it in the file.")
    if abandoned := transcript.turn_counts[root] - len(path):
        log.notes.append(f"Messages skipped because they are on abandoned branches: {abandoned}.")
    return log


def _append(log: Log, lines: list[Json]) -> None:
    messages = log.body["messages"]
    first = lines[0]
    role = first["message"].get("role", first["type"])
    contents = [line["message"].get("content") for line in lines]
    # Claude Code joins user lines that follow each other before it sends them.
    if role == "user" and messages and messages[-1]["role"] == "user":
        joined = messages[-1]["content"] = _blocks(messages[-1]["content"])
        joined += _joined(contents)
        return
    if first["type"] == "assistant":
        log.replies[len(messages)] = facts_of(lines[-1]["message"])
    if (seconds := seconds_of(first.get("timestamp"))) is not None:
        log.times[len(messages)] = seconds
    messages.append({"role": role, "content": contents[0] if len(lines) == 1 else _joined(contents)})


def _joined(contents: list[Any]) -> list[Any]:
    return [block for content in contents for block in _blocks(content)]


def _blocks(content: Any) -> list[Any]:
    if isinstance(content, list):
        return content
    return [text_block(content) if isinstance(content, str) else content]


def _holds_results(message: Json) -> bool:
    return any(fields_of(block).get("type") == "tool_result" for block in _blocks(message.get("content")))
