"""Holds a request back until the user agrees: past a spending limit, and where web fetch could leak data."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from desktop_chat.config.settings import Settings
from desktop_chat.conversation import web, wording
from desktop_chat.conversation.notices import HeldBack, Remedy
from desktop_chat.conversation.request import Request
from desktop_chat.store.store import Store
from desktop_chat.tools.protocol import BUILT_IN, Tool


class Spending(NamedTuple):
    """Estimates in US dollars, over all conversations, deleted ones too."""

    today: float
    month: float


def spending(store: Store) -> Spending:
    today = date.today()
    return Spending(store.spent_since(today), store.spent_since(today.replace(day=1)))


def reached_limit(store: Store, settings: Settings) -> str:
    """Which one, as a sentence. Empty if none."""
    spent = spending(store)
    for period, amount, limit in (
        ("Today's", spent.today, settings.daily_limit),
        ("This month's", spent.month, settings.monthly_limit),
    ):
        if limit and amount >= limit:
            return f"{period} spend, {wording.money(amount)}, has reached your limit of ${limit:,.2f}."
    return ""


def require_budget(store: Store, settings: Settings) -> None:
    if reached := reached_limit(store, settings):
        raise HeldBack(reached, "The next request was not sent.", Remedy.LIMITS, Remedy.OVERSPEND)


def require_safe_fetch(request: Request, tools: Mapping[str, Tool], agreed: tuple[str, ...]) -> None:
    built_in = {name for name, tool in tools.items() if tool.source == BUILT_IN}
    if new := web.exposed_to_fetch(request.body, built_in) - set(agreed):
        names = ", ".join(sorted(new - {web.ATTACHMENTS}))
        parts = [web.ATTACHMENTS] * (web.ATTACHMENTS in new)
        parts += [f"what your own tools return ({wording.one_line(names, 120)})"] * bool(names)
        raise HeldBack(
            f"Allow web fetch together with {' and '.join(parts)}?",
            "A page that it reads can hold instructions that steer the model into sending your data out, "
            "and a fetch cannot be paused. Nothing has been sent yet.",
            Remedy.DROP_FETCH,
            Remedy.ALLOW_FETCH,
            subjects=tuple(sorted(new)),
        )
