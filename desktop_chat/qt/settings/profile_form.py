"""The fields of one profile, with Test connection."""

import asyncio

from msgspec.structs import replace
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from desktop_chat.config.paths import ConfigError
from desktop_chat.config.profiles import KEYS_PAGE, Profile
from desktop_chat.config.secrets import clean_key
from desktop_chat.conversation.wording import counted
from desktop_chat.qt import controls
from desktop_chat.qt.settings.fields import Form, ModelField
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.accounts import Accounts
from desktop_chat.workspace.errors import EXPECTED_ERRORS

PASTE_LENGTH = 8
"""An edit that adds this much at once is a paste."""


class ProfileForm(QWidget):
    renamed = Signal(str)

    def __init__(self, profile: Profile, accounts: Accounts, tasks: Tasks, *, is_saved: bool) -> None:
        super().__init__()
        self.saved = profile if is_saved else None
        self._initial = profile
        self._accounts, self._tasks = accounts, tasks
        self._test: asyncio.Task[None] | None = None
        self._key_before = ""
        self.name = QLineEdit(profile.name)
        self.name.textEdited.connect(self.renamed)
        self.address = QLineEdit(profile.address)
        self.address.textEdited.connect(self._address_changed)
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.key.textEdited.connect(self._key_edited)
        self.model = ModelField()
        self.model.offer(accounts.models(profile.name) if is_saved else [], profile.model)
        self.is_default = QCheckBox("Use this profile for new chats")
        self.outcome = controls.label("", wrap=True)
        self._key_help = controls.label("", "muted", small=True, wrap=True)
        self._console = controls.flat_button(
            "Get a key in the Anthropic Console", lambda: controls.open_link(KEYS_PAGE), kind="link"
        )
        form = Form()
        form.add("Name", self.name)
        form.add("Address", self.address)
        form.add("API key", self.key)
        form.add("", controls.column(self._key_help, controls.row(self._console, None), spacing=2))
        form.add("Default model", self.model)
        form.add("", self.is_default)
        form.add("", controls.row(controls.button("Test connection", self.test), None))
        form.add("", self.outcome)
        self.setLayout(controls.column(form, None))
        self._address_changed()

    @property
    def profile(self) -> Profile:
        name, address = self.name.text().strip(), self.address.text().strip()
        return replace(self._initial, name=name, address=address, model=self.model.model_id)

    @property
    def new_key(self) -> str | None:
        return self.key.text() or None

    def _address_changed(self) -> None:
        try:
            needs_key = self.profile.needs_key
            has_moved = self.saved is not None and self.saved.origin != self.profile.origin
        except ConfigError:
            # Half typed. Saving or testing says what is wrong with it.
            return
        self._console.setVisible(needs_key)
        self._key_help.setText(
            "A Claude Pro or Max subscription is not API credit: the API is billed separately."
            if needs_key
            else "Any server with an Anthropic-compatible /v1/messages. Local ones rarely need a key."
        )
        fresh = "Paste your key" if needs_key else "Optional"
        kept = (
            "Another server: a saved key will be cleared" if has_moved else "Leave empty to keep a saved key"
        )
        self.key.setPlaceholderText(kept if self.saved else fresh)

    def _key_edited(self, text: str) -> None:
        before, self._key_before = self._key_before, text
        if len(text) >= PASTE_LENGTH and abs(len(text) - len(before)) != 1:
            try:
                self._key_before = clean_key(text)
            except ConfigError as error:
                self.say(str(error), "error")
                return
            self.key.setText(self._key_before)
            QTimer.singleShot(0, self, self.test)

    def say(self, text: str, tone: str) -> None:
        self.outcome.setText(text)
        controls.restyle(self.outcome, "tone", tone)

    def test(self) -> None:
        self.cancel_test()
        self.say("Testing…", "muted")
        self._test = self._tasks.start(self._run_test())

    def cancel_test(self) -> None:
        if self._test:
            self._test.cancel()

    async def _run_test(self) -> None:
        profile, key = self.profile, self.new_key
        try:
            if key is None:
                key = (
                    await self._accounts.key(self.saved)
                    if self.saved and self.saved.origin == profile.origin
                    else ""
                )
            models = await self._accounts.fetch_models(profile, key)
        except EXPECTED_ERRORS as error:
            self.say(f"✕ {error}", "error")
            return
        self.model.offer(models, self.model.model_id)
        is_listed = any(model.id.startswith(self.model.model_id) for model in models)
        caveat = "" if is_listed or not models else f" {self.model.model_id} is not among them."
        self.say(
            f"✓ Connected. The server lists {counted(len(models), 'model')}.{caveat}",
            "warning" if caveat else "good",
        )
