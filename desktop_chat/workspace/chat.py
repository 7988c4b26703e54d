"""One open conversation, and everything a user can do to it."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from desktop_chat.conversation import web
from desktop_chat.conversation.attachments import Attachment, refusal
from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.events import Event, StateChanged
from desktop_chat.conversation.history import tighter_trim
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.messages import Message, Usage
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
from desktop_chat.workspace import permission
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
        emit: Callable[["Chat", Event], None],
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
        self.custody = Custody(self.journal, store.lock(self.id), is_saved=isinstance(source, str))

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
        """Beside a log's own tools, ours start switched off. One that is the same tool runs its calls."""
        ours, definitions = self.toolbox.tools, self.options.definitions
        if definitions is None:
            return ours
        theirs = {}
        for definition in definitions:
            own = ours.get(definition["name"])
            is_same = own and (own.fingerprint or own.input_schema == definition["input_schema"])
            start = own if own and is_same else Tool("", "", {}, None, source="The log")
            theirs[definition["name"]] = dataclasses.replace(start, **definition, starts_enabled=True)
        others = {
            name: dataclasses.replace(tool, starts_enabled=False)
            for name, tool in ours.items()
            if name not in theirs
        }
        return theirs | others

    def require_sendable(self, message_id: int) -> None:
        origin = self.conversation.origin
        if origin and origin.is_broken_along(self.conversation.path_to(message_id)):
            raise ChatError(
                "The API would reject this imported history. Repair it first, which makes a branch."
            )

    @property
    def tools(self) -> dict[str, Tool]:
        """The tools that are on."""
        options = self.options
        return {
            name: tool
            for name, tool in self.known_tools.items()
            if options.tools_on
            and name not in options.disabled_tools
            and (tool.starts_enabled or name in options.enabled_tools)
        }

    def tool_changes(self, names: Iterable[str]) -> dict[str, Any]:
        """The options under which exactly these of the known tools are on."""
        on, known, options = set(names), self.known_tools, self.options
        return {
            "disabled_tools": tuple(sorted({*options.disabled_tools, *known} - on)),
            "enabled_tools": tuple(
                sorted({*options.enabled_tools, *(n for n in on if not known[n].starts_enabled)})
            ),
        }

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
        backend = dataclasses.replace(backend, provider=provider or backend.provider)
        if not backend.account:
            # The profile is gone, or came from another shell's environment. The thinking is still whole.
            replies = (message.reply for message in self.conversation.backwards() if message.reply)
            backend = dataclasses.replace(backend, account=next((reply.account for reply in replies), ""))
        return (await Turn(self.journal, backend, self.tools, self.is_approved).next_request()).body

    def require_room(self, attachments: Sequence[Attachment], earlier: Sequence[Message] = ()) -> None:
        provider = self._accounts.provider_of(self.options)
        if attachments and (reason := refusal(attachments, earlier, self.model, provider)):
            raise ChatError(reason)

    def send(
        self, text: str, attachments: Sequence[Attachment] = (), *, in_place_of: int | None = None
    ) -> Action:
        """Starts a turn. Sending in place of an earlier prompt starts a branch beside it."""
        if not text.strip() and not attachments:
            raise ChatError("The message is empty.")
        self.require_sendable(
            self.conversation.message(in_place_of).parent if in_place_of else self.conversation.head
        )
        self.require_room(attachments)
        self.custody.take()
        if not self.conversation.summary.title:
            self.conversation.summary.title = title_for(text, [file.label.name for file in attachments])
        if not self.is_saved:
            self.custody.is_saved = True
            self._records.save_new(self.conversation)
        if in_place_of is None:
            self.journal.stop_open_runs()
        else:
            self.journal.move_head(self.conversation.message(in_place_of).parent)
        self._add_prompt(text, attachments)
        return self.start_turn()

    def _add_prompt(self, text: str, attachments: Sequence[Attachment]) -> None:
        self._may_overspend = False
        is_short = self.options.short_answers and bool(text.strip())
        said = [text_block(wrap_question(text) if is_short else text)] if text.strip() else []
        self.journal.add_message(
            role="user",
            content=[*(file.block for file in attachments), *said],
            typed=text if is_short else None,
            labels=[file.label for file in attachments],
        )

    def overspend(self) -> Action:
        """Finishes this turn whatever the spending limits say."""
        self._may_overspend = True
        return self.resume()

    def retry_without_fetch(self) -> Action:
        others = tuple(name for name in self.options.web_tools if name != web.FETCH)
        self.set_options(replace(self.options, web_tools=others))
        return self.retry_turn()

    def resume(self, *, drop_thinking: bool = False) -> Action:
        """Continues an unfinished turn, or asks again, on a branch, for a last reply that fell short."""
        self._require_messages()
        self.custody.take()
        if self.custody.has_unsaved_changes and unfinished_notice(self.conversation) is None:
            return self.custody.save()
        if not self.conversation.open_runs():
            self.journal.move_head(self._resume_point())
        return self.start_turn(drop_thinking=drop_thinking)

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

    def load_outbox(self) -> None:
        self.outbox.load(self.conversation)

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

    def backend(self, options: Options) -> Backend:
        backend = self._accounts.backend(options)

        def permit(request: Request) -> None:
            if not self.options.allows_fetch:
                permission.require_safe_fetch(request, self.known_tools)
            # A local model costs nothing.
            if not self._may_overspend and backend.price(options.model, Usage(1)):
                permission.require_budget(self._store, self._accounts.settings)

        return dataclasses.replace(backend, permit=permit)

    def start_turn(self, *, drop_thinking: bool = False, counts_on: bool = False) -> Action:
        """For whoever has taken custody. With `counts_on`, earlier rounds count towards the limit."""
        # A log that was opened before any profile existed takes the default one.
        if not self.options.profile and (profile := self._accounts.default_profile):
            self.set_options(replace(self.options, profile=profile.reference, model=profile.model))
        if not counts_on:
            self.journal.rounds = 0

        async def work() -> None:
            await self.journal.commit()
            await self.toolbox.ready()
            await self._turn(drop_thinking=drop_thinking).run()
            while self.outbox.waiting and unfinished_notice(self.conversation) is None:
                following = self.outbox.waiting[0]
                self.outbox.withdraw(following)
                self._add_prompt(following.text, following.attachments)
                self.journal.rounds = 0
                await self._turn().run()

        return self.custody.start(work)

    def _turn(self, *, drop_thinking: bool = False) -> Turn:
        backend = self.backend(self.options)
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
