"""One open conversation, and everything a user can do to it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from desktop_chat.conversation import web
from desktop_chat.conversation.attachments import Attachment, Unsent, refusal
from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.events import Event, StateChanged
from desktop_chat.conversation.history import kept_messages, tighter_trim
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.notices import Notice, Remedy
from desktop_chat.conversation.options import Model, Options
from desktop_chat.conversation.request import Request
from desktop_chat.conversation.short_answers import wrap_question
from desktop_chat.conversation.standing import unfinished_notice
from desktop_chat.conversation.titles import title_for
from desktop_chat.conversation.tree import Conversation
from desktop_chat.conversation.wording import one_line
from desktop_chat.loop.journal import Journal
from desktop_chat.loop.requesting import Backend
from desktop_chat.loop.turn import Turn
from desktop_chat.store.store import Store
from desktop_chat.tools.protocol import Tool
from desktop_chat.workspace import permission, tool_selection
from desktop_chat.workspace.accounts import Accounts
from desktop_chat.workspace.custody import RUNNING_ELSEWHERE, Action, ChatError, Custody
from desktop_chat.workspace.outbox import Outbox
from desktop_chat.workspace.toolbox import Toolbox


class Chat:
    def __init__(
        self,
        store: Store,
        accounts: Accounts,
        toolbox: Toolbox,
        source: Conversation | str,
        emit: Callable[[Chat, Event], None],
    ) -> None:
        """`source` is a new conversation, or the id of a stored one."""
        self.id = source if isinstance(source, str) else source.id
        self._records = store.records(self.id)
        self._accounts = accounts
        self._store = store
        self._may_overspend = False
        self.toolbox = toolbox
        self.outbox = Outbox(self._records)
        conversation = self._records.load() if isinstance(source, str) else source
        self.journal = Journal(conversation, self._records, lambda event: emit(self, event))
        self.custody = Custody(self.journal, partial(store.lock, self.id), is_saved=isinstance(source, str))

    @property
    def is_saved(self) -> bool:
        return self.custody.is_saved

    @property
    def conversation(self) -> Conversation:
        return self.journal.conversation

    @property
    def options(self) -> Options:
        return self.conversation.options

    @property
    def model(self) -> Model:
        return self._accounts.model(self.options)

    @property
    def known_tools(self) -> dict[str, Tool]:
        return tool_selection.known_tools(self.toolbox.tools, self.options)

    def require_sendable(self, message_id: int) -> None:
        origin = self.conversation.origin
        if origin and origin.is_broken_along(self.conversation.path_to(message_id)):
            raise ChatError(
                "The API would reject this imported history. Repair it first, which makes a branch."
            )

    @property
    def tools(self) -> dict[str, Tool]:
        return tool_selection.tools_on(self.known_tools, self.options)

    def tool_changes(self, names: Iterable[str]) -> dict[str, Any]:
        return tool_selection.changes_for(names, self.known_tools, self.options)

    def is_approved(self, tool: Tool) -> bool:
        return tool.fingerprint in ("", *self.options.approved) or self.toolbox.is_always_allowed(tool)

    @property
    def is_running(self) -> bool:
        return self.custody.is_running

    @property
    def is_running_elsewhere(self) -> bool:
        """As of the last `refresh`."""
        return not self.is_running and self.conversation.summary.status == "running"

    @property
    def is_paused(self) -> bool:
        return bool(self.conversation.paused_runs())

    @property
    def holds_lock(self) -> bool:
        return self.custody.holds_lock

    @property
    def notice(self) -> Notice | None:
        """Why the last turn is unfinished, if it is."""
        if self.is_running:
            return None
        if self.is_running_elsewhere:
            return Notice(RUNNING_ELSEWHERE)
        return self.custody.problem or unfinished_notice(self.conversation)

    async def request_body(self, provider: str | None = None) -> dict[str, Any]:
        """The conversation as the request that would continue it at this provider or its own."""
        backend = self.backend(self.options)
        backend = replace(backend, provider=provider or backend.provider)
        if not backend.account:
            # The profile is gone, or came from another shell's environment. The thinking is still whole.
            replies = (message.reply for message in self.conversation.backwards() if message.reply)
            backend = replace(backend, account=next((reply.account for reply in replies), ""))
        return (await Turn(self.journal, backend, self.tools, self.is_approved).next_request()).body

    def require_room(
        self, attachments: Sequence[Attachment], parent: int, queued: Sequence[Unsent] = ()
    ) -> None:
        """For a message that would follow this parent, and then these queued ones."""
        if attachments:
            branch = kept_messages(list(map(self.conversation.message, self.conversation.path_to(parent))))
            earlier = [label for message in branch for label in message.labels]
            earlier += [file.label for message in queued for file in message.attachments]
            if reason := refusal(attachments, earlier, self.model, self._accounts.provider_of(self.options)):
                raise ChatError(reason)

    def parent_for(self, in_place_of: int | None) -> int:
        return self.conversation.message(in_place_of).parent if in_place_of else self.conversation.head

    @property
    def queued(self) -> list[Unsent]:
        """The waiting messages that go out when the present turn has its answer."""
        turn = self.conversation.last_turn() if self.outbox.waiting else []
        return [message for message in self.outbox.waiting if turn and message.behind == turn[0].id]

    def enqueue(self, text: str, attachments: list[Attachment]) -> None:
        self.require_room(attachments, self.conversation.head, self.queued)
        behind = self.conversation.last_turn()[0].id
        self.outbox.set_waiting([*self.outbox.waiting, Unsent(text, attachments, behind)])

    def send(
        self, text: str, attachments: Sequence[Attachment] = (), *, in_place_of: int | None = None
    ) -> Action:
        """Starts a turn. Sending in place of an earlier prompt starts a branch beside it."""
        if not text.strip() and not attachments:
            raise ChatError("The message is empty.")
        self.require_sendable(self.parent_for(in_place_of))
        self.require_room(attachments, self.parent_for(in_place_of))
        self.custody.take()
        if not self.conversation.summary.title:
            self.conversation.summary.title = title_for(text, [file.label.name for file in attachments])
        if not self.is_saved:
            self.custody.is_saved = True
            self._records.save_new(self.conversation)
        if in_place_of is None:
            self.journal.stop_open_runs()
        else:
            self.journal.move_head(self.parent_for(in_place_of))
        self._add_prompt(text, attachments)
        return self.start_turn()

    def _add_prompt(self, text: str, attachments: Sequence[Attachment]) -> None:
        is_short = self.options.short_answers and bool(text.strip())
        said = [text_block(wrap_question(text) if is_short else text)] if text.strip() else []
        self.journal.add_message(
            role="user",
            content=[*(file.block for file in attachments), *said],
            typed=text if is_short else None,
            labels=[file.label for file in attachments],
        )

    def allow_fetch(self) -> Action:
        """Agrees to what the present notice asks, and to no more."""
        asked = self.notice.subjects if self.notice else ()
        return self.retry_with(fetch_agreed=(*self.options.fetch_agreed, *asked))

    def retry_without_fetch(self) -> Action:
        others = tuple(name for name in self.options.web_tools if name != web.FETCH)
        self.set_options(replace(self.options, web_tools=others))
        return self.retry_turn()

    def resume(self, *, drop_thinking: bool = False, may_overspend: bool = False) -> Action:
        """Continues an unfinished turn, or asks again, on a branch, for a last reply that fell short."""
        self._require_messages()
        self.custody.take()
        if self.custody.has_unsaved_changes and unfinished_notice(self.conversation) is None:
            return self.custody.save()
        if not self.conversation.open_runs():
            self.journal.move_head(self._resume_point())
        return self.start_turn(drop_thinking=drop_thinking, may_overspend=may_overspend)

    def retry(self, reply_id: int) -> Action:
        """Asks for this reply again, on a branch."""
        self.require_sendable(self.conversation.message(reply_id).parent)
        self.custody.take()
        self.journal.move_head(self.conversation.message(reply_id).parent)
        return self.start_turn()

    def retry_turn(self) -> Action:
        """Answers the last prompt again, on a branch, with today's options and tools."""
        turn = self.conversation.last_turn()
        return self.retry(turn[1].id) if len(turn) > 1 else self.resume()

    def retry_with(self, **changes: Any) -> Action:
        """Changes options, then resumes."""
        self._require_messages()
        self.custody.take()
        self.set_options(replace(self.options, **changes))
        return self.resume()

    @property
    def higher_limit(self) -> int:
        return min(max(self.options.max_tokens * 2, 4096), self.model.max_tokens or 1 << 30)

    def shrink(self) -> Action:
        """Tries again on a branch that sends less of the history."""
        self._require_messages()
        self.custody.take()
        conversation = self.conversation
        branch = [conversation.message(id_) for id_ in conversation.path_to(self._resume_point())]
        while branch[-1].role == "assistant":
            branch.pop()
        last = branch[-1]
        trim = tighter_trim(branch, conversation.next_id)
        if trim is None:
            text = "Nothing more can be left out: the last message is too long by itself."
            self.custody.problem = Notice(text, "", (Remedy.EDIT, Remedy.CHOOSE_MODEL), is_error=True)
            return self.custody.save()
        self.journal.move_head(last.parent)
        self.journal.add_message(
            role="user", content=last.content, typed=last.typed, labels=last.labels, runs=last.runs, trim=trim
        )
        return self.start_turn()

    def show_branch(self, message_id: int) -> Action:
        self.custody.take()
        self.journal.move_head(self.conversation.newest_leaf(message_id))
        return self.custody.save()

    def stop(self) -> None:
        if self.is_running:
            self.custody.stop()
        elif self.is_paused:
            self.custody.take()
            self.journal.stop_open_runs()
            self.custody.save()

    async def settled(self) -> None:
        await self.custody.settled()

    def refresh(self) -> Action | None:
        return self.custody.refresh()

    async def rename(self, title: str) -> None:
        if title.strip():
            self.conversation.summary.title = well_formed(one_line(title, 200))
            self._records.save_title(self.conversation.summary.title)
            self.journal.emit(StateChanged())
            await self._records.commit()

    async def pin(self, is_pinned: bool) -> None:
        self.conversation.summary.is_pinned = is_pinned
        self._records.save_pinned(is_pinned)
        await self._records.commit()

    async def change_options(self, **changes: Any) -> None:
        """A running turn keeps the options that it began with."""
        self.set_options(replace(self.options, **changes))
        await self._records.commit()

    def keep_draft(self, text: str) -> None:
        """What is in the message box. The next commit saves it."""
        if edit := self.outbox.edit:
            self.outbox.set_edit(replace(edit, text=text))
        elif text != self.conversation.draft:
            self.conversation.draft = text
            self._records.save_draft(text)

    async def commit(self) -> None:
        await self._records.commit()

    async def mark_deleted(self, when: float | None) -> None:
        self.custody.stop(keep_pauses=True)
        await self.settled()
        if when is not None:
            self.custody.take()
        self._records.save_deleted(when)
        await (self.custody.save() if when is not None else self._records.commit())

    def set_options(self, options: Options) -> None:
        self.conversation.options = options
        self._records.save_options(options)
        self.journal.emit(StateChanged())

    def backend(self, options: Options, *, may_overspend: bool = False) -> Backend:
        backend = self._accounts.backend(options)

        def permit(request: Request) -> None:
            permission.require_safe_fetch(request, self.known_tools, self.options.fetch_agreed)
            # A local model costs nothing.
            if not may_overspend and backend.price(options.model, Usage(1)):
                permission.require_budget(self._store, self._accounts.settings)

        return replace(backend, permit=permit)

    def start_turn(
        self, *, drop_thinking: bool = False, counts_on: bool = False, may_overspend: bool = False
    ) -> Action:
        """For whoever has taken custody. With `counts_on` it is the same turn, as far as its limits go."""
        # A log that was opened before any profile existed takes the default one.
        if not self.options.profile and (profile := self._accounts.default_profile):
            self.set_options(replace(self.options, profile=profile.reference, model=profile.model))
        if not counts_on:
            self.journal.rounds, self._may_overspend = 0, may_overspend

        async def work() -> None:
            self.journal.begin_commit()
            await self.toolbox.ready()
            await self._turn(drop_thinking=drop_thinking).run()
            while (queued := self.queued) and unfinished_notice(self.conversation) is None:
                self._add_prompt(queued[0].text, queued[0].attachments)
                self.outbox.move_up(queued, self.conversation.head)
                self.journal.rounds, self._may_overspend = 0, False
                await self._turn().run()

        return self.custody.start(work)

    def _turn(self, *, drop_thinking: bool = False) -> Turn:
        backend = self.backend(self.options, may_overspend=self._may_overspend)
        return Turn(self.journal, backend, self.tools, self.is_approved, drop_thinking=drop_thinking)

    def _require_messages(self) -> None:
        if not self.conversation.branch:
            raise ChatError("There is no message to answer yet.")
        self.require_sendable(self.conversation.head)

    def _resume_point(self) -> int:
        """The head, or the message before a last reply that the model cannot go on from."""
        last = self.conversation.message(self.conversation.head)
        message = self.conversation.message(last.parent) if last.is_results and not last.is_imported else last
        return message.parent if message.reply and not message.continues_turn else last.id
