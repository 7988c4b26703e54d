"""What the window has open, including a new chat that is not sent yet. A restart brings both back."""

import msgspec

from desktop_chat.config.profiles import Profile
from desktop_chat.conversation.attachments import Attachment
from desktop_chat.conversation.options import Options
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.workspace import Workspace


class _Saved(msgspec.Struct):
    open: str = ""
    draft: str = ""
    options: Options | None = None


class Desk:
    def __init__(self, workspace: Workspace, conversation_id: str | None = None) -> None:
        self._workspace = workspace
        self._saved = saved = msgspec.convert(workspace.store.state("desk") or {}, _Saved)
        self._blank = workspace.new_chat()
        self._blank.conversation.draft = saved.draft
        self._attached = msgspec.convert(workspace.store.state("attached") or [], list[Attachment])
        self._blank.outbox.attached = self._attached
        if saved.options and workspace.accounts.find(saved.options.profile):
            self._blank.conversation.options = saved.options
        if not conversation_id and saved.open and workspace.store.ids_starting_with(saved.open):
            conversation_id = saved.open
        self.chat = workspace.open(conversation_id) if conversation_id else self._blank

    @property
    def blank(self) -> Chat:
        """There is one new chat at a time, so leaving it does not lose its draft."""
        if self._blank.is_saved:
            self._blank = self._workspace.new_chat()
        return self._blank

    async def remember(self) -> None:
        blank = self.blank
        # Untouched options are not kept, so that they follow the default profile.
        is_untouched = blank.options == self._workspace.new_chat().options
        state = _Saved(
            self.chat.id if self.chat.is_saved else "",
            blank.conversation.draft,
            None if is_untouched else blank.options,
        )
        # Apart from the rest, which is saved again with every few keys.
        if blank.outbox.attached != self._attached:
            self._attached = blank.outbox.attached
            await self._workspace.store.save_state("attached", self._attached)
        if state != self._saved:
            self._saved = state
            await self._workspace.store.save_state("desk", state)

    async def follow_default_profile(self, before: Profile | None) -> None:
        """Moves the new chat to the default profile, if that changed or its own is gone."""
        accounts = self._workspace.accounts
        default = accounts.default_profile
        is_another = default and (
            not before or (default.reference, default.model) != (before.reference, before.model)
        )
        if default and (is_another or not accounts.find(self.blank.options.profile)):
            await self.blank.change_options(profile=default.reference, model=default.model)
