"""Settings: the named profiles. Nothing changes until Save."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDialog, QListWidget, QMenu, QStackedWidget, QWidget

from desktop_chat.config.paths import ConfigError
from desktop_chat.config.profiles import ANTHROPIC, BEDROCK, ENVIRONMENT, LOCAL_SERVERS, Profile
from desktop_chat.config.settings import check_profile
from desktop_chat.qt import controls
from desktop_chat.qt.keyboard import tab_in_reading_order
from desktop_chat.qt.scroll_page import ScrollPage
from desktop_chat.qt.settings.network_form import NetworkForm
from desktop_chat.qt.settings.profile_form import BedrockForm, ProfileForm
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.zoom import scaled
from desktop_chat.workspace.accounts import Accounts


class SettingsDialog(QDialog):
    def __init__(self, accounts: Accounts, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._accounts, self._tasks = accounts, tasks
        self.forms: list[ProfileForm] = []
        self._offered: ProfileForm | None = None
        self._removed: list[Profile] = []
        self.setWindowTitle("Settings")
        self.names = QListWidget()
        self.names.setAccessibleName("Profiles")
        self.names.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._pages = QStackedWidget()
        self.network = NetworkForm(accounts)
        self.names.addItem("Network")
        self.names.currentRowChanged.connect(self._show_page)
        self.key_place = controls.label("", "muted", small=True, wrap=True)
        self.problem = controls.label(str(accounts.settings_error or ""), "error", wrap=True)
        self.save_button = controls.button("Save", lambda: tasks.start(self._save()), "primary")
        self._lay_out()
        self.save_button.setDefault(True)
        for profile in accounts.settings.profiles:
            self._add_form(profile, is_saved=True).is_default.setChecked(profile == accounts.default_profile)
        self._naming_place = tasks.start(self._name_key_place())

    def _lay_out(self) -> None:
        add = controls.button("Add", kind="menu")
        presets = QMenu(add)
        for preset in (ANTHROPIC, BEDROCK, *LOCAL_SERVERS):
            controls.add_action(presets, preset.name, partial(self.add_preset, preset))
        add.setMenu(presets)
        self._remove_button = controls.button("Remove", lambda: self._remove(self.names.currentRow()))
        side = controls.frame("side")
        side.setFixedWidth(scaled(180))
        heading = controls.label("Settings", "title")
        heading.setContentsMargins(8, 4, 0, 0)
        side.setLayout(
            controls.column(
                heading,
                self.names,
                controls.row(add, self._remove_button),
                margins=(10, 14, 10, 16),
            )
        )
        notes: list[QWidget] = [self.key_place]
        if environment := self._accounts.find(ENVIRONMENT):
            text = (
                f"The profile “{ENVIRONMENT}” ({environment.address}) comes from "
                "ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL. It is never saved."
            )
            notes.append(controls.label(text, "muted", small=True, wrap=True))
        buttons = controls.row(self.problem, controls.button("Cancel", self.reject), self.save_button)
        buttons.setStretch(0, 1)
        self._pages.setContentsMargins(22, 20, 20, 0)
        footer = controls.column(*notes, buttons, margins=(22, 0, 20, 16), spacing=10)
        main = controls.column(ScrollPage("Fields", self._pages), footer, spacing=10)
        main.setStretch(0, 1)
        self.setLayout(controls.row(side, main, spacing=0))
        controls.size_dialog(self, 780, 540)

    def _show_page(self, row: int) -> None:
        """A form joins the dialog when it is first shown, as each one slows every layout."""
        page = [*self.forms, self.network][row]
        if self._pages.indexOf(page) < 0:
            self._pages.addWidget(page)
            tab_in_reading_order(self)
        self._pages.setCurrentWidget(page)
        self._remove_button.setEnabled(row < len(self.forms))

    def _follow_key(self, key: str) -> None:
        self._naming_place.cancel()
        self._naming_place = self._tasks.start(self._name_key_place(key))

    async def _name_key_place(self, key: str = "") -> None:
        self.key_place.setText(await self._accounts.key_place(key))

    def show_profile(self, reference: str) -> None:
        """Or a new Anthropic profile, while there is none."""
        if not self.forms:
            self.add_preset(ANTHROPIC)
            self._offered = self.forms[0]
            return
        row = next((row for row, form in enumerate(self.forms) if form.profile.reference == reference), 0)
        self.names.setCurrentRow(row)
        self.forms[row].key.setFocus()

    def add_preset(self, preset: Profile) -> None:
        taken = {form.profile.name for form in self.forms}
        names = (preset.name, *(f"{preset.name} {number}" for number in range(2, len(taken) + 2)))
        form = self._add_form(
            replace(preset, name=next(name for name in names if name not in taken)), is_saved=False
        )
        form.is_default.setChecked(len(self.forms) == 1)
        self.names.setCurrentRow(len(self.forms) - 1)
        if preset.needs_key:
            form.key.setFocus()
        else:
            form.address.setFocus()

    def _add_form(self, profile: Profile, *, is_saved: bool) -> ProfileForm:
        kind = BedrockForm if profile.provider == "bedrock" else ProfileForm
        form, row = (
            kind(profile, self._accounts, self._tasks, self.network.route, is_saved=is_saved),
            len(self.forms),
        )
        self.forms.append(form)
        self.names.insertItem(row, profile.name)
        form.key.textEdited.connect(self._follow_key)
        form.renamed.connect(self.names.item(row).setText)
        form.is_default.clicked.connect(lambda: self._make_default(form))
        return form

    def _make_default(self, chosen: ProfileForm) -> None:
        for form in self.forms:
            form.is_default.setChecked(form is chosen)

    def _remove(self, row: int) -> None:
        form = self.forms.pop(row)
        form.cancel_test()
        self._removed += filter(None, [form.saved])
        # Qt would announce the next row by the number that it had before.
        with QSignalBlocker(self.names):
            self.names.takeItem(row)
        self._pages.removeWidget(form)
        self._show_page(self.names.currentRow())
        form.deleteLater()

    async def _save(self) -> None:
        self.save_button.setEnabled(False)
        # The form that was only offered, and never filled in, is no obstacle to saving the rest.
        is_untouched = self._offered in self.forms[:1] and self.forms[0].profile == ANTHROPIC
        if is_untouched and not self.forms[0].new_key and self.names.currentRow() > 0:
            self._remove(0)
        try:
            for row, form in enumerate(self.forms):
                self._check(row, form)
            await self._save_network()
            while self._removed:
                await self._accounts.delete_profile(self._removed[-1])
                self._removed.pop()
            for form in self.forms:
                form.saved = await self._accounts.save_profile(
                    form.profile, old=form.saved, key=form.new_key, default=form.is_default.isChecked()
                )
        except ConfigError as error:
            self.problem.setText(str(error))
            self.save_button.setEnabled(True)
        else:
            self.accept()

    async def _save_network(self) -> None:
        network, login = self.network.network, self.network.new_login
        if login or network != self._accounts.settings.network:
            try:
                await self.network.route()
            except ConfigError:
                self.names.setCurrentRow(len(self.forms))
                raise
            await self._accounts.save_network(network, login)

    def _check(self, row: int, form: ProfileForm) -> None:
        try:
            # Ids are settled on saving, so only the names can clash here.
            check_profile(
                replace(form.profile, id=""), [replace(other.profile, id="") for other in self.forms[:row]]
            )
            if form.profile.needs_key and not form.saved and not form.new_key:
                raise ConfigError("Paste an API key, or remove this profile.")
            if not form.profile.model:
                raise ConfigError("Type a default model, or use Test connection to list them.")
        except ConfigError:
            self.names.setCurrentRow(row)
            raise

    def done(self, result: int) -> None:
        self._naming_place.cancel()
        for form in self.forms:
            form.cancel_test()
        # A page that was never shown has no parent to delete it.
        for page in (*self.forms, self.network):
            self.destroyed.connect(page.deleteLater)
        super().done(result)
