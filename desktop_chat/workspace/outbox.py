"""What the user has prepared but not sent. Each change is queued for the conversation's next commit."""

from msgspec.structs import replace

from desktop_chat.conversation.attachments import Attachment, Rewrite, Unsent, attachments_of
from desktop_chat.conversation.messages import Message
from desktop_chat.store.records import ConversationRecords


class Outbox:
    """It is empty until it is loaded, so the command line never sends what waits in the window."""

    def __init__(self, records: ConversationRecords) -> None:
        self.attached: list[Attachment] = []
        self.waiting: list[Unsent] = []
        self.edit: Rewrite | None = None
        self._attached_to_edit: list[Attachment] = []
        self._records = records
        self._is_loaded = False

    def load(self) -> None:
        if not self._is_loaded:
            self._is_loaded = True
            self.attached = self._records.note("attached", list[Attachment]) or self.attached
            self.waiting = self._records.note("waiting", list[Unsent]) or []
            self.edit = self._records.note("edit", Rewrite)
            self._attached_to_edit = self._records.note("attached to edit", list[Attachment]) or []

    @property
    def draft_attachments(self) -> list[Attachment]:
        """Those in the message box. An edit has its own, and puts the draft's aside."""
        return self._attached_to_edit if self.edit else self.attached

    def attach(self, attachments: list[Attachment]) -> None:
        """In place of the present ones."""
        if self.edit:
            self._attached_to_edit = attachments
            self._records.save_note("attached to edit", attachments)
        elif attachments != self.attached:
            self.attached = attachments
            self._records.save_note("attached", attachments)

    def begin_edit(self, message: Message) -> None:
        self.set_edit(Rewrite(message.id, message.text))
        self.attach(attachments_of(message))

    def end_edit(self) -> None:
        if self.edit:
            self.attach([])
            self.set_edit(None)

    def set_edit(self, edit: Rewrite | None) -> None:
        if edit != self.edit:
            self.edit = edit
            self._records.save_note("edit", edit)

    def set_waiting(self, waiting: list[Unsent]) -> None:
        self.waiting = waiting
        self._records.save_note("waiting", waiting)

    def move_up(self, queued: list[Unsent], sent_as: int) -> None:
        """The first of these has become this prompt, and the others now wait behind it."""
        self.withdraw(queued[0])
        self.set_waiting([replace(m, behind=sent_as) if m in queued else m for m in self.waiting])

    def withdraw(self, message: Unsent) -> None:
        if message in self.waiting:
            index = self.waiting.index(message)
            self.set_waiting([*self.waiting[:index], *self.waiting[index + 1 :]])
