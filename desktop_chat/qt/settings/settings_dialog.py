"""Settings: the named profiles. Nothing changes until Save."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QMenu, QStackedWidget, QWidget

from desktop_chat.config.paths import ConfigError
from desktop_chat.config.profiles import ENVIRONMENT, PRESETS, Profile
from desktop_chat.config.settings import check_profile
from desktop_chat.qt import controls
from desktop_chat.qt.settings.profile_form import ProfileForm
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.accounts import Accounts


class SettingsDialog(QDialog):
    def __init__(self, accounts: Accounts, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._accounts, self._tasks = accounts, tasks
        self.forms: list[ProfileForm] = []
        self._removed: list[Profile] = []
        self.setWindowTitle("Settings")
        self.names = QListWidget()
        self.names.setAccessibleName("Profiles")
        self.names.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._pages = QStackedWidget()
        self._pages.addWidget(
            controls.label("No profiles. Add one for Anthropic or for a local server.", "muted", wrap=True)
        )
        self.names.currentRowChanged.connect(lambda row: self._pages.setCurrentIndex(row + 1))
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
        for preset in PRESETS:
            controls.add_action(presets, preset.name, partial(self.add_preset, preset))
        add.setMenu(presets)
        side = controls.frame("side")
        side.setFixedWidth(190)
        heading = controls.label("Profiles", "title")
        heading.setContentsMargins(8, 4, 0, 0)
        side.setLayout(
            controls.column(
                heading,
                self.names,
                controls.row(add, controls.button("Remove", self.remove)),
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
        main = controls.column(self._pages, *notes, buttons, margins=(22, 20, 20, 16), spacing=10)
        main.setStretch(0, 1)
        self.setLayout(controls.row(side, main, spacing=0))
        self.resize(760, 500)

    def _follow_key(self, key: str) -> None:
        self._naming_place.cancel()
        self._naming_place = self._tasks.start(self._name_key_place(key))

    async def _name_key_place(self, key: str = "") -> None:
        self.key_place.setText(await self._accounts.key_place(key))

    def show_profile(self, name: str) -> None:
        """Or a new Anthropic profile, while there is none."""
        if not self.forms:
            self.add_preset(PRESETS[0])
            return
        row = next((row for row, form in enumerate(self.forms) if form.profile.name == name), 0)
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
        form = ProfileForm(profile, self._accounts, self._tasks, is_saved=is_saved)
        self.forms.append(form)
        self._pages.addWidget(form)
        self.names.addItem(profile.name)
        form.key.textEdited.connect(self._follow_key)
        form.renamed.connect(self.names.item(self.names.count() - 1).setText)
        form.is_default.clicked.connect(lambda: self._make_default(form))
        return form

    def _make_default(self, chosen: ProfileForm) -> None:
        for form in self.forms:
            form.is_default.setChecked(form is chosen)

    def remove(self) -> None:
        if (row := self.names.currentRow()) >= 0:
            form = self.forms.pop(row)
            form.cancel_test()
            self._removed += filter(None, [form.saved])
            self.names.takeItem(row)
            self._pages.removeWidget(form)
            self._pages.setCurrentIndex(self.names.currentRow() + 1)
            form.deleteLater()

    async def _save(self) -> None:
        self.save_button.setEnabled(False)
        try:
            for row, form in enumerate(self.forms):
                self._check(row, form)
            while self._removed:
                await self._accounts.delete_profile(self._removed[-1])
                self._removed.pop()
            for form in self.forms:
                profile = form.profile
                await self._accounts.save_profile(
                    profile, old=form.saved, key=form.new_key, default=form.is_default.isChecked()
                )
                form.saved = profile
        except ConfigError as error:
            self.problem.setText(str(error))
            self.save_button.setEnabled(True)
        else:
            self.accept()

    def _check(self, row: int, form: ProfileForm) -> None:
        try:
            check_profile(form.profile, [other.profile for other in self.forms[:row]])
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
        super().done(result)
