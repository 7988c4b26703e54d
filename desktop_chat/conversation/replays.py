"""What a branch recorded, in the form that a replay is compared with."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from desktop_chat.conversation import wording
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.blocks import Block, Call
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.messages import Message, answers_in, paired_results
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.samples import Choice, choice_of
from desktop_chat.conversation.tree import Conversation

Path = tuple[Choice, ...]
"""What the model did, reply by reply."""


class Recorded(NamedTuple):
    call: Call
    result: Block | None
    """As the model got it."""
    run: Run | None
    """An imported call may have none."""

    @property
    def description(self) -> str | None:
        """What the tool itself gave, before any edit. None if it was never answered."""
        if self.run and self.run.outcome:
            return describe_run(self.run)
        if self.result is None:
            return None
        return _describe("error" if self.result.get("is_error") else "ok", self.result["content"])


def recorded_calls(conversation: Conversation, branch: Sequence[Message]) -> list[Recorded]:
    found = []
    for index, message in enumerate(branch):
        if not message.calls:
            continue
        answers = answers_in(branch[at] for at in range(index + 1, len(branch)))
        runs = {run.position: run for run in conversation.current_runs(message.id, next(iter(answers), None))}
        results = {
            call: answer.content[at] for call, (answer, at) in paired_results(message, answers).items()
        }
        found += [
            Recorded(call, results.get(call.position), runs.get(call.position)) for call in message.calls
        ]
    return found


def describe_run(run: Run) -> str:
    return _describe(run.edit.original_outcome if run.edit else run.outcome or "", run.returned)


def _describe(outcome: str, content: list[Block]) -> str:
    lines = (
        str(block.get("text", ""))
        if block.get("type") == "text"
        else f"({block.get('type')} {hashlib.sha256(to_wire(block)).hexdigest()[:12]})"
        for block in content
    )
    return "\n".join([wording.outcome_label(outcome), *lines])


def key_of(call: Call) -> tuple[str, str]:
    return call.name, json.dumps(call.arguments, sort_keys=True)


def path_of(branch: Sequence[Message]) -> Path:
    def as_sample(reply: Message) -> Attempt:
        fragments = reply.reply.fragments if reply.reply else {}
        return Attempt(
            id=0,
            parent=0,
            provider="",
            model="",
            setup="",
            started=0,
            partial=reply.content,
            fragments=fragments,
        )

    return tuple(choice_of(as_sample(message)) for message in branch if message.role == "assistant")
