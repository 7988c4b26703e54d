"""What a review of one request has found and changed so far."""

from dataclasses import dataclass, field

from msgspec import Struct

from desktop_chat.conversation.problems import Problem
from desktop_chat.conversation.rules.faults import Fault
from desktop_chat.conversation.rules.spelling import Spelling
from desktop_chat.conversation.wording import one_line


class Findings(Struct, frozen=True):
    problems: list[Problem]
    unchecked: list[str]


@dataclass
class Report:
    spelling: Spelling
    is_ours: bool = False
    """Our own bodies carry marks that are never sent, and their schemas have been checked before."""
    problems: list[Problem] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    def add(self, path: str, fault: Fault, subject: str = "", *, mistake: str = "") -> None:
        cause = fault.cause.format(one_line(subject, 300))
        self.problems.append(Problem(path, cause, fault.remedy, fault.is_warning, mistake or fault.mistake))
        if fault.change:
            self.changes.append(f"{path}: {cause} {fault.change}")
