"""Two branches side by side, from the point where they part."""

from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

from desktop_chat.conversation import wording
from desktop_chat.conversation.blocks import text_of
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.tree import Conversation


class Item(NamedTuple):
    label: str
    value: Any
    result: str | None = None


class Line(NamedTuple):
    label: str
    left: Any
    right: Any
    """None where that branch has no counterpart."""

    @property
    def differs(self) -> bool:
        return bool(self.left != self.right)


def _parting(conversation: Conversation, left: int, right: int) -> tuple[list[list[int]], int]:
    """Both paths, and how many messages they share."""
    paths = [conversation.path_to(left), conversation.path_to(right)]
    return paths, sum(a == b for a, b in zip(*paths, strict=False))


def compared_ids(conversation: Conversation, left: int, right: int) -> list[int]:
    """The messages that `compare_branches` reads."""
    paths, shared = _parting(conversation, left, right)
    return [id_ for path in paths for id_ in path[max(0, shared - 1) :]]


def compare_branches(conversation: Conversation, left: int, right: int) -> list[Line]:
    paths, shared = _parting(conversation, left, right)
    # Branches that part at results share the calls, which still need to be shown.
    has_calls = shared > 0 and bool(conversation.message(paths[0][shared - 1]).calls)
    sides = [[conversation.message(id_) for id_ in path[shared - has_calls :]] for path in paths]
    ours, theirs = (_items(conversation, side) for side in sides)
    lines = []
    for a, b in _aligned(ours, theirs):
        lines.append(Line((a or b or Item("", "")).label, a and a.value, b and b.value))
        if (a and a.result is not None) or (b and b.result is not None):
            lines.append(Line("    result", a and a.result, b and b.result))
    totals = [_totals(conversation, side, skip=int(has_calls)) for side in sides]
    return lines + [Line(name, totals[0][name], totals[1][name]) for name in totals[0]]


def _runs(conversation: Conversation, message: Message, following: Message | None) -> list[Run]:
    return conversation.current_runs(message.id, following) if message.calls else []


def _items(conversation: Conversation, messages: list[Message]) -> list[Item]:
    items = []
    for message, following in pairwise([*messages, None]):
        assert message is not None
        if message.is_prompt or (message.role == "assistant" and message.text.strip()):
            items.append(
                Item(
                    "Message" if message.is_prompt else "Answer" if message.is_answer else "Remark",
                    message.text,
                )
            )
        for run in _runs(conversation, message, following):
            outcome = wording.outcome_label(run.outcome) if run.outcome else "No result yet"
            items.append(Item(run.tool, run.arguments, f"{outcome}\n{text_of(run.content, chr(10))}"))
    return items


def _aligned(ours: list[Item], theirs: list[Item]) -> list[tuple[Item | None, Item | None]]:
    """Identical calls pair first; what lies between them pairs by name."""

    def align(a: list[Item], b: list[Item], *, exact: bool) -> list[tuple[Item | None, Item | None]]:
        left, right = ([f"{item.label}{item.value if exact else ''}" for item in side] for side in (a, b))
        pairs: list[tuple[Item | None, Item | None]] = []
        for tag, i, i_end, j, j_end in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
            if tag == "equal":
                pairs += zip_longest(a[i:i_end], b[j:j_end])
            elif exact:
                pairs += align(a[i:i_end], b[j:j_end], exact=False)
            else:
                pairs += [*((item, None) for item in a[i:i_end]), *((None, item) for item in b[j:j_end])]
        return pairs

    return align(ours, theirs, exact=True)


def _totals(conversation: Conversation, messages: list[Message], skip: int) -> dict[str, str]:
    replies = [message.reply for message in messages[skip:] if message.reply]
    rounds = (_runs(conversation, m, following) for m, following in pairwise([*messages, None]) if m)
    tool_seconds = sum(max((run.seconds or 0 for run in runs), default=0) for runs in rounds)
    costs = [reply.cost for reply in replies]
    return {
        "Models": ", ".join(dict.fromkeys(reply.model for reply in replies)),
        "Input tokens": f"{sum(reply.usage.total_input for reply in replies):,}",
        "Output tokens": f"{sum(reply.usage.output for reply in replies):,}",
        "Time": wording.duration(sum(reply.seconds for reply in replies) + tool_seconds),
        "Cost": wording.total_cost(sum(filter(None, costs)), costs.count(None)),
    }
