"""Places a turn's steps on one axis. Long waits, such as pauses, are shortened so the rest stays visible."""

from bisect import bisect_right
from itertools import pairwise

from desktop_chat.conversation.timeline import Step

LONGEST_WAIT = 0.2
"""As a share of the time in which something was running."""


def active_span(step: Step, now: float) -> tuple[float, float] | None:
    start = step.queued if step.kind == "request" else step.started
    if start is None or step.is_reused:
        return None
    return start, step.ended or (now if step.status == "running" else start)


def pause_spans(step: Step, now: float) -> list[tuple[float, float]]:
    return [(start, end or now) for start, end in step.pauses if not step.is_reused]


class Axis:
    def __init__(self, steps: list[Step], now: float) -> None:
        active = [span for step in steps if (span := active_span(step, now))]
        moments = {moment for step in steps for span in pause_spans(step, now) for moment in span}
        self._moments = sorted(
            moments | {step.queued for step in steps} | {moment for span in active for moment in span}
        )
        edges: dict[float, int] = {}
        for start, end in active:
            edges[start] = edges.get(start, 0) + 1
            edges[end] = edges.get(end, 0) - 1
        gaps, depth = [], 0
        for start, end in pairwise(self._moments):
            depth += edges.get(start, 0)
            gaps.append((end - start, depth > 0))
        longest = LONGEST_WAIT * sum(length for length, is_active in gaps if is_active) or 1.0
        self._places = [0.0]
        for length, is_active in gaps:
            self._places.append(self._places[-1] + (length if is_active else min(length, longest)))

    def place(self, moment: float) -> float:
        """From 0 to 1."""
        index = max(0, bisect_right(self._moments, moment) - 1)
        place = self._places[index]
        if index + 1 < len(self._moments):
            share = (moment - self._moments[index]) / (self._moments[index + 1] - self._moments[index])
            place += share * (self._places[index + 1] - place)
        return place / (self._places[-1] or 1.0)
