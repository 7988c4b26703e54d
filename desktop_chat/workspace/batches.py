"""Work on many conversations, in which one that is damaged does not hold back the rest."""

from collections.abc import Callable, Sequence
from threading import Event

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.wording import counted, one_line
from desktop_chat.store.archive import Progress
from desktop_chat.store.database import StoreError
from desktop_chat.workspace.custody import ChatError


class Batch:
    def __init__(self, abandoned: Event, progress: Progress) -> None:
        self.ids: list[str] = []
        self._failures: list[str] = []
        self._abandoned, self._progress = abandoned, progress

    def run[T](self, named_items: Sequence[tuple[str, T]], work: Callable[[T, Progress], str]) -> None:
        """`work` returns a conversation's id, and may report its own share."""
        done = 0

        def advance(share: float) -> None:
            self._progress((done + share) / len(named_items))

        for name, item in named_items:
            if self._abandoned.is_set():
                raise ChatError("It was cancelled.")
            try:
                self.ids.append(work(item, advance))
            except (ValueError, StoreError) as error:
                self._failures.append(f"“{one_line(name, 60)}”: {one_line(str(error), 300).rstrip('.')}")
            advance(1)
            done += 1

    def finish(self, verb: str) -> list[str]:
        """Returns the ids, unless something was left out."""
        if self._failures:
            first = "the first is " * (len(self._failures) > 1) + well_formed(self._failures[0])
            done = counted(len(self.ids), "conversation")
            raise ChatError(f"{verb} {done} and left out {len(self._failures):,}; {first}.")
        return list(dict.fromkeys(self.ids))
