"""The tool bench: every source with its state and log, and every tool."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.wording import counted, one_line
from desktop_chat.qt import controls, theme
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.inspector import parts
from desktop_chat.qt.stowable import Stowable
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.toolbench.tool_page import ToolPage
from desktop_chat.workspace.sources import DefinitionEntry, FileEntry, ServerEntry, what_it_starts
from desktop_chat.workspace.toolbox import Listing, Slot
from desktop_chat.workspace.workspace import Workspace

Place = tuple[str, str]
"""A source's key, and a tool's name or nothing."""

BUILT_IN = ""
STATES = {
    "stopped": "Stopped",
    "starting": "Starting…",
    "ready": "Ready",
    "changed": "Changed on disk",
    "failed": "Failed",
    "partly": "Partly loaded",
}


def _state(slot: Slot) -> str:
    return "partly" if slot.state == "ready" and slot.problem else slot.state


class SourcePage(QWidget):
    def __init__(self, slot: Slot, bench: Bench) -> None:
        super().__init__()
        self.slot = slot
        entry = slot.entry
        self.state, self.problem = controls.label(), controls.label("", "error", wrap=True)
        self.log = QPlainTextEdit(readOnly=True, placeholderText="It has printed nothing outside its calls.")
        self.log.setProperty("face", "code")
        self.log.setAccessibleName("Log")
        self._shown_log = ""
        self._restart = controls.button(
            "Reload" if isinstance(entry, FileEntry) else "Restart",
            partial(bench.restart_requested.emit, slot),
        )
        buttons = [self._restart, controls.button("Edit…", partial(bench.edit_requested.emit, slot))]
        is_definition = isinstance(entry, DefinitionEntry)
        remove = controls.button("Remove", kind="menu")
        remove.setMenu(confirmation := QMenu(remove))
        what = (
            "this server, with its saved variables and tokens"
            if isinstance(entry, ServerEntry)
            else "these tools"
        )
        controls.add_action(confirmation, f"Remove {what}", partial(bench.remove_requested.emit, slot))
        self._about = controls.label("", "muted", wrap=True)
        name = Flow(controls.label(one_line(entry.name, 60), "title"), self.state)
        heading = controls.row(name, *buttons * (not is_definition), remove)
        heading.setStretch(0, 1)
        self.setLayout(
            controls.column(
                heading,
                self._about,
                self.problem,
                controls.label("Log", "muted", small=True),
                self.log,
                margins=(20, 16, 20, 16),
            )
        )
        self.refresh()

    def refresh(self) -> None:
        slot, entry = self.slot, self.slot.entry
        if isinstance(entry, ServerEntry):
            self._about.setText("" if entry.is_hidden else "\n".join(what_it_starts(entry.config)))
        else:
            self._about.setText(
                f"{entry.path}\nInterpreter: {entry.interpreter or 'built in'}"
                if isinstance(entry, FileEntry)
                else "A pasted definition"
            )
        self.state.setText(f"{STATES[_state(slot)]} · {counted(len(slot.listings), 'tool')}")
        controls.restyle(
            self.state, "tone", {"ready": "good", "failed": "error"}.get(_state(slot), "warning")
        )
        self.problem.setText(well_formed(slot.problem))
        self.problem.setVisible(bool(slot.problem))
        self._restart.setEnabled(not slot.is_starting)
        if slot.source and slot.source.log != self._shown_log:
            self._shown_log = slot.source.log
            self.log.setPlainText(well_formed(self._shown_log[-30_000:]))
            self.log.moveCursor(self.log.textCursor().MoveOperation.End)


class Bench(QDialog):
    restart_requested = Signal(object)
    edit_requested = Signal(object)
    remove_requested = Signal(object)

    def __init__(self, workspace: Workspace, adding: QMenu, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace, self._toolbox, self._tasks = workspace, workspace.toolbox, tasks
        self._place: Place = (BUILT_IN, self._toolbox.built_in[0].own_name)
        self._listed: object = None
        self._tool_pages: dict[Place, ToolPage] = {}
        """Kept, so that a call goes on while another page is shown."""
        self.page: QWidget | None = None
        self.setWindowTitle("Tool bench")
        self.filter = QLineEdit(placeholderText="Filter tools", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter tools")
        self.filter.textChanged.connect(self.refresh)
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setAccessibleName("Tools")
        self.tree.setProperty("kind", "bare")
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(14)
        self.tree.header().setMinimumSectionSize(0)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.tree.currentItemChanged.connect(self._choose)
        self._no_match = controls.placeholder(self.tree, "No tool matches the filter.")
        add = controls.button("Add tools", kind="menu")
        add.setMenu(adding)
        side = controls.frame("side")
        side.setMinimumWidth(230)
        side.setLayout(controls.column(self.filter, self.tree, add, margins=(10, 14, 10, 16)))
        self._pages = QStackedWidget()
        layout = controls.row(side, self._pages, spacing=0)
        layout.setStretch(0, 1)
        layout.setStretch(1, 3)
        self.setLayout(controls.column(Stowable(controls.holder(layout))))
        controls.size_dialog(self, 1040, 640)
        self.refresh()

    def changeEvent(self, event: QEvent) -> None:
        # The items hold their own fonts and colours.
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.PaletteChange):
            self._listed = None
            if self.isVisible():
                self.refresh()
        super().changeEvent(event)

    def show_source(self, key: str) -> None:
        self._place, self._listed = (key, ""), None
        self.refresh()

    def _groups(self) -> list[tuple[str, str, str, list[Listing]]]:
        """Each is a key, a name, a state and the tools."""
        own = [(key, s.entry.name, _state(s), s.listings) for key, s in self._toolbox.slots.items()]
        return [(BUILT_IN, "Built in", "ready", self._toolbox.built_in), *own]

    def refresh(self) -> None:
        wanted, groups = self.filter.text().strip().casefold(), self._groups()
        if (wanted, groups) != self._listed:
            self._listed = (wanted, groups)
            self.tree.blockSignals(True)
            self.tree.clear()
            found = sum(self._add_group(*group, wanted) for group in groups)
            self._no_match.setVisible(not found)
            self.tree.blockSignals(False)
        self._show_page()

    def _add_group(self, key: str, name: str, state: str, listings: list[Listing], wanted: str) -> int:
        """Returns how many of its tools are listed."""
        colors = theme.colors()
        parent = self._item(
            self.tree.invisibleRootItem(),
            (key, ""),
            one_line(name, 60),
            "" if state == "ready" else STATES[state],
        )
        parent.setFont(0, theme.font(bold=True))
        parent.setForeground(1, QColor(colors.error if state == "failed" else colors.warning))
        for listing in listings:
            tool = listing.tool
            if wanted in f"{tool.name} {listing.own_name} {tool.description}".casefold():
                is_replaced = key == BUILT_IN and self._toolbox.tools[tool.name] is not tool
                mark = (
                    "withheld"
                    if listing.is_withheld
                    else "replaced"
                    if is_replaced
                    else "!" * bool(listing.notes)
                )
                item = self._item(parent, (key, tool.name), tool.name, mark)
                item.setForeground(1, QColor(colors.error if listing.is_withheld else colors.warning))
        parent.setExpanded(True)
        return parent.childCount()

    def _item(self, parent: QTreeWidgetItem, place: Place, *texts: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(parent, [well_formed(text) for text in texts])
        item.setFirstColumnSpanned(not texts[1])
        item.setData(0, Qt.ItemDataRole.UserRole, list(place))
        if place == self._place:
            self.tree.setCurrentItem(item)
        return item

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item:
            key, name = item.data(0, Qt.ItemDataRole.UserRole)
            self._place = (key, name)
            self._show_page()

    def _show_page(self) -> None:
        (key, name), page, place = self._place, self.page, self._place
        slot = self._toolbox.slots.get(key)
        listings = slot.listings if slot else self._toolbox.built_in if key == BUILT_IN else []
        listing = next((listing for listing in listings if listing.tool.name == name), None)
        if isinstance(page, SourcePage) and page.slot is slot and listing is None:
            page.refresh()
            return
        if listing:
            self.page = self._tool_page(place, listing, slot)
        else:
            self.page = (
                SourcePage(slot, self)
                if slot
                else parts.remark("Choose a tool, to see its definition and run it.")
            )
        if self._pages.indexOf(self.page) < 0:
            self._pages.addWidget(self.page)
        self._pages.setCurrentWidget(self.page)
        if page and page not in self._tool_pages.values():
            page.deleteLater()

    def _tool_page(self, place: Place, listing: Listing, slot: Slot | None) -> ToolPage:
        page = self._tool_pages.get(place)
        if page is None or _looks(page.listing) != _looks(listing):
            old, page = page, ToolPage(listing, self._workspace, self._tasks)
            self._tool_pages[place] = page
            page.reload_requested.connect(lambda: self.restart_requested.emit(self._toolbox.slots[place[0]]))
            if old:
                page.set_arguments(old.json.toPlainText())
                old.deleteLater()
        page.use(listing, slot.complaint if slot else "")
        return page


def _looks(listing: Listing) -> object:
    return listing.tool.definition, listing.tool.source, listing.notes
