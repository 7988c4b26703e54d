"""New, search, switch, pin, rename, and delete with undo."""

from PySide6.QtCore import QModelIndex, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QFrame, QListView

from desktop_chat.qt import controls, theme
from desktop_chat.qt.sidebar.drawing import ConversationDelegate
from desktop_chat.qt.sidebar.listing import ConversationList
from desktop_chat.qt.sidebar.search import Search
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.workspace import Workspace

TOAST_MILLISECONDS = 10_000


class _List(QListView):
    typed = Signal(str)

    def keyboardSearch(self, search: str) -> None:
        self.typed.emit(search)


class Sidebar(QFrame):
    new_requested = Signal()
    chosen = Signal(str)
    delete_requested = Signal(str)
    pin_requested = Signal(str)
    undo_requested = Signal()
    typed = Signal(str)
    revealed = Signal()
    """The user has asked for it."""

    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self.setObjectName("side")
        self._current = ""
        self._is_syncing = False
        self.listing = ConversationList(workspace)
        self.new_button = controls.button(" New chat", self.new_requested.emit, "wide")
        self.search = search = Search(workspace, tasks, self)
        search.changed.connect(self._show_lists)
        self.list = self._make_list()
        self._empty = controls.label("Your conversations will appear here.", "muted", small=True, wrap=True)
        self._empty.setContentsMargins(8, 8, 8, 0)
        self._deleted = controls.ElidedLabel()
        self.toast = controls.frame("toast")
        undo = controls.flat_button("Undo", self.undo_requested.emit, kind="link")
        self.toast.setLayout(controls.row(self._deleted, undo, margins=(10, 6, 6, 6), spacing=4))
        self._toast_timer = QTimer(self, singleShot=True, interval=TOAST_MILLISECONDS)
        self._toast_timer.timeout.connect(self.toast.hide)
        self.setLayout(
            controls.column(
                self.new_button,
                search.field,
                search.note,
                search.list,
                self._empty,
                self.list,
                self.toast,
                margins=(10, 12, 10, 10),
                spacing=6,
            )
        )
        self.toast.hide()
        self.setMinimumWidth(170)
        self.restyle()

    def _make_list(self) -> QListView:
        view = _List()
        view.typed.connect(self.typed)
        view.setAccessibleName("Conversations")
        view.setModel(self.listing)
        view.setItemDelegate(ConversationDelegate(self.listing))
        view.setMouseTracking(True)
        view.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        view.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_menu)
        view.selectionModel().selectionChanged.connect(self._choose_selected)
        delete = QShortcut(QKeySequence.StandardKey.Delete, view, context=Qt.ShortcutContext.WidgetShortcut)
        delete.activated.connect(lambda: self.delete_requested.emit(self._current))
        return view

    def restyle(self) -> None:
        self.new_button.setIcon(theme.icon("plus", theme.colors().text))

    def refresh(self, current: str) -> None:
        self._current, self._is_syncing = current, True
        self.listing.reload()
        index = self.listing.index_of(current)
        if index != self.list.currentIndex() or not self.list.selectionModel().isSelected(index):
            self.list.clearSelection()
            self.list.setCurrentIndex(index)
        self._is_syncing = False
        self._show_lists()

    def _show_lists(self) -> None:
        is_searching = self.search.is_active
        self.search.note.setVisible(bool(self.search.note.text()))
        self.search.list.setVisible(is_searching)
        self.list.setVisible(not is_searching)
        self._empty.setVisible(not is_searching and not self.listing.items)

    def toggle(self) -> None:
        (self._reveal if self.isHidden() else self.hide)()

    def _reveal(self) -> None:
        self.show()
        self.revealed.emit()

    def begin_search(self) -> None:
        self._reveal()
        self.search.field.take_focus()

    def rename(self, conversation_id: str) -> None:
        if (index := self.listing.index_of(conversation_id)).isValid():
            self._reveal()
            self.search.field.clear()
            self.list.edit(index)

    def step(self, by: int) -> None:
        """Chooses the next or the previous conversation."""
        ids = [item.id for item in self.listing.items if not isinstance(item, str)]
        position = ids.index(self._current) + by if self._current in ids else 0
        if 0 <= position < len(ids):
            self.chosen.emit(ids[position])

    def offer_undo(self, title: str) -> None:
        self._deleted.setText(f"Deleted “{title}”")
        self.toast.show()
        self._toast_timer.start()

    def _choose_selected(self) -> None:
        summary = self.listing.summary(next(iter(self.list.selectedIndexes()), QModelIndex()))
        if summary and not self._is_syncing and summary.id != self._current:
            self.chosen.emit(summary.id)

    def _show_menu(self, point: QPoint) -> None:
        if summary := self.listing.summary(self.list.indexAt(point)):
            menu = controls.popup_menu(self)
            controls.add_action(
                menu, "Unpin" if summary.is_pinned else "Pin", lambda: self.pin_requested.emit(summary.id)
            )
            controls.add_action(menu, "Rename", lambda: self.rename(summary.id))
            controls.add_action(menu, "Copy id", lambda: controls.copy(summary.id))
            controls.add_action(menu, "Delete", lambda: self.delete_requested.emit(summary.id))
            menu.popup(self.list.viewport().mapToGlobal(point))
