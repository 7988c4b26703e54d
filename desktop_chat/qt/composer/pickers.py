"""The buttons under the text box that choose a conversation's model and tools."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton

from desktop_chat.config.profiles import SAMPLE, Profile
from desktop_chat.conversation import web
from desktop_chat.conversation.messages import BEDROCK
from desktop_chat.conversation.wording import one_line
from desktop_chat.qt import controls
from desktop_chat.qt.composer.presets import PresetMenu
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.errors import EXPECTED_ERRORS
from desktop_chat.workspace.workspace import Workspace

TOOL_CHOICES = {"auto": "The model decides", "any": "Must call a tool first", "none": "May not call tools"}


class Picker(QPushButton):
    def __init__(self, name: str, chat: Callable[[], Chat], tasks: Tasks) -> None:
        super().__init__()
        self._chat = chat
        self._tasks = tasks
        self.choices = QMenu(self)
        self.choices.aboutToShow.connect(self._refill)
        self.setProperty("kind", "menu")
        self.setAccessibleDescription(name)
        self.setMenu(self.choices)

    def _refill(self) -> None:
        for submenu in self.choices.findChildren(QMenu):
            submenu.deleteLater()
        self.choices.clear()
        self._fill(self._chat())

    def _fill(self, chat: Chat) -> None:
        raise NotImplementedError

    def _offer(self, menu: QMenu, text: str, checked: bool, **changes: Any) -> None:
        chat = self._chat()
        controls.add_action(
            menu,
            controls.literal(text),
            lambda: self._tasks.start(chat.change_options(**changes)),
            checked=checked,
        )


class ModelPicker(Picker):
    other_requested = Signal()

    def __init__(self, workspace: Workspace, chat: Callable[[], Chat], tasks: Tasks) -> None:
        super().__init__("Model", chat, tasks)
        self._accounts = workspace.accounts
        self._asked: set[Profile] = set()
        self._remarks: dict[Profile, str] = {}
        self.presets = PresetMenu(workspace, chat, tasks, self)
        self.choices.aboutToShow.connect(self._ask_and_refill)

    def refresh(self) -> None:
        self.setText(controls.literal(one_line(self._chat().model.name, 28) or "Choose a model"))

    def fetch_models(self) -> None:
        """Asks the chat's server for its models, once."""
        profile = self._accounts.find(self._chat().options.profile)
        if profile and profile != SAMPLE and profile not in self._asked:
            self._asked.add(profile)
            self._remarks[profile] = "Asking the server for its models…"
            self._tasks.start(self._fetch(profile))

    def _ask_and_refill(self) -> None:
        self.fetch_models()
        self._refill()

    async def _fetch(self, profile: Profile) -> None:
        try:
            await self._accounts.fetch_models(profile)
            del self._remarks[profile]
        except EXPECTED_ERRORS as error:
            self._asked.remove(profile)
            self._remarks[profile] = f"No list of models: {one_line(str(error), 70)}"
        self.refresh()
        if self.choices.isVisible():
            self._refill()
            self.choices.adjustSize()
            self.choices.move(
                self.choices.x(), self.mapToGlobal(self.rect().topLeft()).y() - self.choices.height()
            )

    def _fill(self, chat: Chat) -> None:
        menu, options = self.choices, chat.options
        models = self._accounts.models(options.profile)
        for model in models if chat.model in models or not options.model else [chat.model, *models]:
            self._offer(menu, one_line(model.name, 60), model.id == options.model, model=model.id)
        current = self._accounts.find(options.profile)
        if current in self._remarks:
            menu.addAction(controls.literal(self._remarks[current])).setEnabled(False)
        controls.add_action(menu, "Another model…", self.other_requested.emit)
        menu.addSeparator()
        menu.addMenu(self.presets)
        if self._accounts.profiles not in ([], [current]):
            menu.addSeparator()
            for profile in self._accounts.profiles:
                model_id = options.model if profile == current else profile.model
                self._offer(
                    menu,
                    f"Profile: {profile.name}",
                    profile == current,
                    profile=profile.reference,
                    model=model_id,
                )


class ToolPicker(Picker):
    def __init__(self, workspace: Workspace, chat: Callable[[], Chat], tasks: Tasks) -> None:
        super().__init__("Tools", chat, tasks)
        self._workspace = workspace
        self.more: list[QAction] = []

    def refresh(self) -> None:
        chat = self._chat()
        uses_web = chat.options.tools_on and self._has_web(chat) and bool(chat.options.web_tools)
        count = " + ".join([str(len(chat.tools))] * bool(chat.tools) + ["web"] * uses_web)
        self.setText(f"Tools: {count} · {one_line(chat.options.tool_choice, 24)}" if count else "Tools: off")

    def _has_web(self, chat: Chat) -> bool:
        return self._workspace.accounts.provider_of(chat.options) != BEDROCK

    def _fill_web(self, chat: Chat) -> None:
        for name, title in web.NAMES.items():
            then_on = tuple(sorted({*chat.options.web_tools} ^ {name}))
            why_not = (
                "not on Bedrock"
                if not self._has_web(chat)
                else "you have a tool of that name" * (name in chat.tools)
            )
            if why_not:
                self.choices.addAction(f"{title} ({why_not})").setEnabled(False)
            else:
                self._offer(
                    self.choices, f"{title}, on Anthropic's servers", name not in then_on, web_tools=then_on
                )

    def _fill(self, chat: Chat) -> None:
        menu, options = self.choices, chat.options
        menu.addActions(self.more)
        menu.addSeparator()
        self._offer(menu, "Use tools", options.tools_on, tools_on=not options.tools_on)
        if not options.tools_on:
            return
        menu.addSeparator()
        on = chat.tools
        sources: dict[str, list[str]] = {}
        for name, tool in chat.known_tools.items():
            sources.setdefault(tool.source.partition(" · ")[0], []).append(name)
        for source, names in sources.items():
            count = sum(name in on for name in names)
            inner = (
                menu
                if len(sources) == 1
                else menu.addMenu(controls.literal(f"{one_line(source, 40)}: {count} of {len(names)}"))
            )
            if inner is not menu:
                is_all = count == len(names)
                self._offer_tools(inner, "All", is_all, on.keys() - names if is_all else {*on, *names})
                inner.addSeparator()
            for name in names:
                self._offer_tools(inner, name, name in on, on.keys() ^ {name})
        menu.addSeparator()
        self._fill_web(chat)
        menu.addSeparator()
        for choice, meaning in TOOL_CHOICES.items():
            self._offer(
                menu, f"{choice}: {meaning.lower()}", options.tool_choice == choice, tool_choice=choice
            )
        forced = menu.addMenu("Must call this tool first")
        for name in chat.tools:
            self._offer(forced, name, options.tool_choice == name, tool_choice=name)

    def _offer_tools(self, menu: QMenu, text: str, checked: bool, then_on: set[str]) -> None:
        chat = self._chat()

        def choose() -> None:
            self._tasks.start(chat.change_options(**chat.tool_changes(then_on & chat.known_tools.keys())))

        controls.add_action(menu, text, choose, checked=checked)
