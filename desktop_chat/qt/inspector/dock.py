"""Opens and closes the inspector, which is built after the window, and links it to the transcript."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QSplitter

from desktop_chat.conversation.events import Event
from desktop_chat.conversation.timeline import Key, Step
from desktop_chat.qt.chat_page import ChatPage
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.zoom import scaled
lazy from desktop_chat.qt.inspector.inspector import Inspector

WIDTH = 450
ROOM_FOR_CHAT = 480
NARROWEST_WINDOW = 600


class InspectorDock(QObject):
    def __init__(self, page: ChatPage, columns: QSplitter, tasks: Tasks) -> None:
        super().__init__(columns)
        self.inspector: Inspector | None = None
        self._page, self._columns, self._tasks = page, columns, tasks
        self.hides_sidebar = False
        self._width = scaled(WIDTH)
        page.problems_requested.connect(lambda: self.open().show_tab("Problems"))
        page.inspector_button.clicked.connect(self.toggle)
        page.transcript.host.selected.connect(self._follow_transcript)
        page.transcript.host.inspect_requested.connect(self.inspect)

    @property
    def _visible(self) -> Inspector | None:
        return self.inspector if self.inspector and not self.inspector.isHidden() else None

    @property
    def width(self) -> int:
        """0 while it is closed."""
        return self._visible.width() if self._visible else 0

    def open(self, wanted_width: int = 0) -> Inspector:
        if self._visible:
            return self._visible
        self._width = wanted_width or self._width
        inspector = self.prepare()
        sidebar, chat, *_ = self._columns.sizes()
        # In a narrow window the inspector takes the sidebar's place.
        self.hides_sidebar = bool(sidebar) and chat - self._width < scaled(ROOM_FOR_CHAT)
        self._show_sidebar(False)
        inspector.show_chat(self._page.chat)
        inspector.show()
        self._columns.window().setMinimumWidth(
            self._page.minimumWidth() + self._columns.handleWidth() + inspector.minimumWidth()
        )
        room = self._columns.width() - (0 if self.hides_sidebar else sidebar)
        width = min(self._width, room - self._page.minimumWidth())
        self._columns.setSizes([sidebar, room - width, width])
        self._page.inspector_button.setChecked(True)
        return inspector

    @property
    def _overlaps(self) -> bool:
        return bool(self._visible) and self._columns.width() < self._columns.minimumSizeHint().width()

    def make_room(self) -> None:
        """The sidebar also gives way when the window is narrowed later."""
        if self._overlaps and self._columns.sizes()[0]:
            self.hides_sidebar = True
            self._show_sidebar(False)

    def give_way(self) -> None:
        """To the sidebar, when the user asks for that and both do not fit."""
        self.hides_sidebar = False
        if self._overlaps:
            self.toggle()

    def prepare(self) -> Inspector:
        self.inspector = self.inspector or self._build()
        return self.inspector

    def toggle(self) -> None:
        if inspector := self._visible:
            self._width = inspector.width()
            inspector.hide()
            self._columns.window().setMinimumWidth(NARROWEST_WINDOW)
            self._show_sidebar(True)
            self.hides_sidebar = False
            self._page.inspector_button.setChecked(False)
            self._page.transcript.mark_run(None)
        else:
            self.open()

    def _show_sidebar(self, is_shown: bool) -> None:
        if self.hides_sidebar and (sidebar := self._columns.widget(0)):
            sidebar.setVisible(is_shown)

    def _build(self) -> Inspector:
        page = self._page
        inspector = Inspector(page.chat, self._tasks)
        inspector.hide()
        inspector.block_chosen.connect(self._show_block)
        inspector.revealed.connect(self._reveal)
        inspector.details.call_action.connect(page.debug.act)
        inspector.details.sample_requested.connect(page.debug.sample)
        inspector.details.retry_requested.connect(page.open_options)
        self._columns.addWidget(inspector)
        return inspector

    def inspect(self, key: Key) -> None:
        self.open()
        self._follow_transcript(key)

    def show_chat(self) -> None:
        self._page.transcript.mark_run(None)
        if inspector := self._visible:
            inspector.show_chat(self._page.chat)

    def drop_pages(self) -> None:
        if inspector := self._visible:
            inspector.drop_pages()

    def restyle(self) -> None:
        if inspector := self._visible:
            inspector.restyle()

    def apply(self, event: Event) -> None:
        if inspector := self._visible:
            inspector.apply(event)

    def _follow_transcript(self, key: Key) -> None:
        if inspector := self._visible:
            inspector.select(key)
            self._page.transcript.mark_run(key[1] if key[0] == "call" else None)

    def _show_block(self, message_id: int, position: int) -> None:
        chat = self._page.chat
        if message_id not in chat.conversation.branch:
            chat.show_branch(message_id)
        self._page.transcript.show_block(message_id, position)

    def _reveal(self, step: Step) -> None:
        transcript = self._page.transcript
        transcript.mark_run(step.id if step.kind == "call" else None)
        if step.kind == "call":
            transcript.show_call(step.message, step.position)
        else:
            transcript.show_reply_to(step.message)
