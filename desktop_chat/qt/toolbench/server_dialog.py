"""Adds MCP servers from a form, pasted JSON or another program's file. Shows what each would start."""

import asyncio
import shlex
import sys
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QStackedWidget, QVBoxLayout, QWidget

from desktop_chat.qt import controls
from desktop_chat.qt.debug.json_editor import GrowingEditor
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.inspector import parts
from desktop_chat.qt.keyboard import tab_in_reading_order
from desktop_chat.qt.scroll_page import ScrollPage
from desktop_chat.qt.settings.fields import Form
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.toolbench.source_dialog import SourceDialog
from desktop_chat.qt.zoom import scaled
from desktop_chat.tools.mcp.config import McpConfigError, ServerConfig, parse_config, usual_config_files
from desktop_chat.workspace.sources import Entry, ServerEntry, what_it_starts
from desktop_chat.workspace.toolbox import Toolbox

FORM, PASTE, IMPORT = range(3)
_QUOTES = "\"'"


def _pairs(text: str, separator: str) -> dict[str, str]:
    pairs = [line.partition(separator) for line in text.splitlines() if line.strip()]
    if not all(found for _, found, _ in pairs):
        raise McpConfigError(f"Write each line as NAME{separator}value.")
    return {name.strip(): value.strip() for name, _, value in pairs}


class ServerDialog(SourceDialog):
    def __init__(
        self,
        toolbox: Toolbox,
        tasks: Tasks,
        parent: QWidget,
        page: int = FORM,
        edited: ServerConfig | None = None,
    ) -> None:
        super().__init__("MCP servers", toolbox, tasks, parent)
        self._imported: list[ServerConfig] = []
        self._edited = edited
        self.replaces = ServerEntry(edited).key if edited else ""
        self.offers: list[tuple[QCheckBox, ServerConfig]] = []
        self.tabs = parts.tab_bar(["Form", "Paste JSON", "Import"])
        self._pages = QStackedWidget()
        for layout in (self._form(), self._paste(), self._import()):
            widget = QWidget()
            widget.setLayout(layout)
            self._pages.addWidget(widget)
        self._preview = ScrollPage("What will start")
        content = controls.column(
            self.tabs,
            self._pages,
            controls.label("What will start", "title"),
            controls.filling(self._preview, 80),
            spacing=10,
        )
        content.setStretch(3, 1)
        self.finish(content, "Add and start", 520)
        self.tabs.setCurrentIndex(page)
        self.tabs.setHidden(edited is not None)
        self.tabs.currentChanged.connect(self._follow)
        self._follow()
        {FORM: self.name, PASTE: self.pasted}.get(page, self.tabs).setFocus()

    def _form(self) -> Form:
        config = self._edited or ServerConfig("")
        is_url = bool(config.url)
        self.name = QLineEdit(config.name)
        command = shlex.join([config.command, *config.args]) if config.command else ""
        self.target = QLineEdit(
            config.url or command, placeholderText="npx -y some-server, or https://host/mcp"
        )
        pairs = config.headers if is_url else config.env
        self.pairs = GrowingEditor(
            "".join(f"{name}{': ' if is_url else '='}{value}\n" for name, value in pairs.items()),
            "Variables or headers",
            lines=(3, 3),
        )
        self.pairs.setPlaceholderText("For a command: NAME=value, one on each line\nFor a URL: Header: value")
        self.token = QLineEdit(
            echoMode=QLineEdit.EchoMode.Password, placeholderText="For a URL, if it needs one"
        )
        form = Form()
        form.add("Name", self.name)
        form.add("Command or URL", self.target)
        form.add("Variables or headers", self.pairs)
        form.add("Bearer token", self.token)
        for changed in (
            self.name.textChanged,
            self.target.textChanged,
            self.pairs.textChanged,
            self.token.textChanged,
        ):
            changed.connect(self._follow)
        form.add_help("All of this is kept where your API keys are.")
        return form

    def _paste(self) -> QVBoxLayout:
        self.pasted = QPlainTextEdit(
            placeholderText='{"mcpServers": {"name": {"command": "…", "args": […]}}}'
        )
        self.pasted.setAccessibleName("Configuration")
        self.pasted.setTabChangesFocus(True)
        self.pasted.setProperty("face", "code")
        self.pasted.textChanged.connect(self._follow)
        return controls.column(self.pasted)

    def _import(self) -> QVBoxLayout:
        found = [
            controls.button(program, partial(self.import_file, path))
            for program, path in usual_config_files()
        ]
        browse = controls.button(
            "Choose a file…",
            lambda: controls.choose_file(
                self, "MCP configuration", "JSON (*.json);;All files (*)", self.import_file
            ),
        )
        note = "Read the servers from the configuration of Claude Desktop, Cursor, Claude Code or VS Code."
        return controls.column(controls.label(note, wrap=True), Flow(*found, browse), None)

    def import_file(self, path: Path) -> None:
        async def read() -> None:
            try:
                self._imported = await asyncio.to_thread(lambda: parse_config(path.read_bytes()))
                self._follow()
            except (McpConfigError, OSError) as error:
                self.problem.setText(f"{path}: {error}")

        self._tasks.start(read())

    def _from_form(self) -> list[ServerConfig]:
        name, target, text = self.name.text().strip(), self.target.text().strip(), self.pairs.toPlainText()
        if not (name and target):
            return []
        if target.startswith(("http://", "https://")):
            token = self.token.text().strip().removeprefix("Bearer ")
            return [
                ServerConfig(
                    name,
                    url=target,
                    headers=_pairs(text, ":") | ({"Authorization": f"Bearer {token}"} if token else {}),
                )
            ]
        # On Windows a backslash is part of a path, not an escape.
        words = (
            [word.strip(_QUOTES) for word in shlex.split(target, posix=False)]
            if sys.platform == "win32"
            else shlex.split(target)
        )
        return [
            ServerConfig(
                name, words[0], tuple(words[1:]), _pairs(text, "="), self._edited.cwd if self._edited else ""
            )
        ]

    def _follow(self) -> None:
        page, pasted = self.tabs.currentIndex(), self.pasted.toPlainText()
        self._pages.setCurrentIndex(page)
        self._pages.setFixedHeight(scaled(80) if page == IMPORT else self._pages.sizeHint().height())
        self.problem.clear()
        try:
            configs = (
                self._from_form()
                if page == FORM
                else self._imported
                if page == IMPORT
                else parse_config(pasted.encode())
                if pasted.strip()
                else []
            )
        except (McpConfigError, ValueError) as error:
            self.problem.setText(str(error))
            configs = []
        self.offers, items = [], []
        for config in configs:
            box = QCheckBox(
                controls.literal(config.name)
                + " (replaces the one of this name)" * (ServerEntry(config).key in self._toolbox.slots)
            )
            box.setChecked(True)
            self.offers.append((box, config))
            items += [box, controls.label("\n".join(what_it_starts(config)), "muted", small=True, wrap=True)]
        self._preview.put(parts.page(*items, None, spacing=4) if items else parts.remark("Nothing yet."))
        tab_in_reading_order(self)

    def entries(self) -> list[Entry]:
        if chosen := [config for box, config in self.offers if box.isChecked()]:
            return list(map(ServerEntry, chosen))
        raise ValueError(self.problem.text() or "Give a name and a command or URL, or tick a server.")
