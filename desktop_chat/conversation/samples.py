"""Groups replies to one request by what the model did."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from desktop_chat.conversation import wording
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.blocks import calls_in

NO_CALL = "No tool call"


class Choice(NamedTuple):
    """The order of parallel calls, and of keys, makes no difference."""

    tools: str
    arguments: str


def choice_of(sample: Attempt) -> Choice:
    calls = sorted(
        (
            call.name,
            sample.fragments.get(call.position)
            or json.dumps(call.arguments, sort_keys=True, ensure_ascii=False),
        )
        for call in calls_in(sample.partial)
    )
    if not calls:
        return Choice(NO_CALL, "")
    return Choice(
        " + ".join(wording.one_line(name, 130) for name, _ in calls), " + ".join(text for _, text in calls)
    )


def grouped(samples: Iterable[Attempt]) -> dict[Choice, list[Attempt]]:
    """The commonest first."""
    groups: dict[Choice, list[Attempt]] = {}
    for sample in samples:
        groups.setdefault(choice_of(sample), []).append(sample)
    return dict(sorted(groups.items(), key=lambda item: -len(item[1])))
