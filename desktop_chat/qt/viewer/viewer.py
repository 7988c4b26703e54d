"""The Text, Tree and Raw views of a payload, with find and copy."""

from functools import cached_property, partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from desktop_chat.conversation.folding import Folded
from desktop_chat.qt import controls
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.find_bar import FindBar
from desktop_chat.qt.viewer.json_tree import JsonTree
from desktop_chat.qt.viewer.payload import Payload, json_text
from desktop_chat.qt.viewer.pictures import Picture
from desktop_chat.qt.viewer.state import ViewerState
from desktop_chat.qt.viewer.text_pages import TextPages

VIEWS = ("Text", "Tree", "Raw")


class Viewer(QWidget):
    def __init__(self, payload: Payload, state: ViewerState, tasks: Tasks, *, fills: bool = False) -> None:
        """It is as tall as its content, up to a limit, unless it `fills` the space that it is given."""
        super().__init__()
        state.reading.is_expanded |= fills
        self._payload = payload
        self._state = state
        self._folded: Folded | None = None
        self.tabs = {name: controls.flat_button(name, partial(self.choose, name)) for name in VIEWS}
        for tab in self.tabs.values():
            tab.setCheckable(True)
        self.pages = TextPages(state.reading, fills=fills)
        self._fills = fills
        pictures = [Picture(str(block["source"]["data"]), tasks) for block in payload.images]
        self._pictures = pictures
        find = controls.flat_button("Find", self.open_find)
        self.toolbar = Flow(find, controls.copy_button(self._copied_text), spacing=2, keeps_right=True)
        top = controls.row(*self.tabs.values(), self.toolbar, spacing=2)
        top.setStretch(len(VIEWS), 1)
        for tab in self.tabs.values():
            top.setAlignment(tab, Qt.AlignmentFlag.AlignTop)
        self._layout = controls.column(top, *pictures, self.pages, spacing=4)
        self.setLayout(self._layout)
        self.choose(state.view)

    @cached_property
    def tree(self) -> JsonTree:
        """Like the find bar it is made on first use, as most panels are only glanced at."""
        tree = JsonTree(fills=self._fills)
        self._layout.addWidget(tree)
        return tree

    @cached_property
    def find_bar(self) -> FindBar:
        bar = FindBar("Find in this panel", self)
        bar.query.setText(self._state.query or "")
        bar.query.textChanged.connect(self._search)
        bar.query.stepped.connect(self._step)
        bar.query.escaped.connect(self._close_find)
        self._layout.insertWidget(1, bar)
        return bar

    @property
    def _has_bar(self) -> bool:
        return self._state.query is not None and self._state.has_bar

    def set_payload(self, payload: Payload) -> None:
        self._payload = payload
        self._show()

    def choose(self, view: str) -> None:
        if view != self._state.view:
            self._state.view, self._state.reading.page, self._state.reading.line = view, 0, 0
        self._show()
        if view != "Tree":
            self._step(0)

    def _show(self) -> None:
        payload, view = self._payload, self._state.view
        for name, tab in self.tabs.items():
            tab.setChecked(name == view)
        for picture in self._pictures:
            picture.setVisible(view == "Text")
        if view == "Tree" or "tree" in vars(self):
            self.tree.setVisible(view == "Tree")
        self.pages.setVisible(view == "Raw" or (view == "Text" and bool(payload.text or not self._pictures)))
        if self._has_bar or "find_bar" in vars(self):
            self.find_bar.setVisible(self._has_bar and view != "Tree")
        if view == "Tree":
            self.tree.set_value(payload.value)
        else:
            self.pages.set_text(self._copied_text(), is_json=view == "Raw" or payload.is_json)

    def _copied_text(self) -> str:
        if self._state.view == "Tree":
            return json_text(self._payload.value)
        return self._payload.raw_text if self._state.view == "Raw" else self._payload.text

    def open_find(self) -> None:
        self._state.has_bar, self._state.query = True, self.find_bar.query.text()
        self.choose("Text" if self._state.view == "Tree" else self._state.view)
        self.find_bar.query.take_focus()

    def _close_find(self) -> None:
        self._state.query = None
        self.pages.editor.setFocus()
        self.find_bar.hide()

    def _search(self, query: str) -> None:
        self._state.query, self._state.match = query, 0
        self._step(0)

    def _step(self, by: int) -> None:
        if not self._state.query:
            if self._has_bar:
                self.find_bar.found.clear()
            return
        if self._folded is None or self._folded.text is not self.pages.text:
            self._folded = Folded(self.pages.text)
        count = self._folded.count(self._state.query)
        self._state.match = (self._state.match + by) % max(1, count)
        if self._has_bar:
            self.find_bar.show_count(self._state.match, count)
        if count:
            self.pages.select(*next(self._folded.spans(self._state.query, self._state.match)))

    def _owns(self, event: QKeyEvent) -> bool:
        is_escape = event.key() == Qt.Key.Key_Escape and self._state.query is not None
        return is_escape or event.matches(QKeySequence.StandardKey.Find)

    def event(self, event: QEvent) -> bool:
        # Escape closes the find bar before it stops a turn.
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and self._owns(event)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._owns(event):
            event.ignore()
        elif event.key() == Qt.Key.Key_Escape:
            self._close_find()
        else:
            self.open_find()
