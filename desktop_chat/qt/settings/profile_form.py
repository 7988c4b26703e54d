"""The fields of one profile, with Test connection."""

import asyncio
from collections.abc import Awaitable, Callable

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from desktop_chat.config.paths import ConfigError
from desktop_chat.config.profiles import KEYS_PAGE, Profile
from desktop_chat.config.secrets import clean_key
from desktop_chat.config.settings import check_profile
from desktop_chat.conversation.wording import counted
from desktop_chat.network.route import Route
from desktop_chat.qt import controls
from desktop_chat.qt.settings.fields import Form, ModelField, offer
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.accounts import Accounts
from desktop_chat.workspace.errors import EXPECTED_ERRORS

PASTE_LENGTH = 8
ANTHROPIC_KEY_PREFIX = "sk-ant-"
REGIONS = (
    "us-east-1",
    "us-east-2",
    "us-west-2",
    "eu-central-1",
    "eu-west-1",
    "ap-northeast-1",
    "ap-southeast-2",
)
CREDENTIALS = {
    "chain": "The standard AWS credential chain",
    "profile": "An AWS profile, SSO included",
    "key": "A Bedrock API key",
    "instance": "This machine's instance role",
}


class ProfileForm(QWidget):
    """A server with the Anthropic API."""

    renamed = Signal(str)

    def __init__(
        self,
        profile: Profile,
        accounts: Accounts,
        tasks: Tasks,
        route: Callable[[], Awaitable[Route]],
        *,
        is_saved: bool,
    ) -> None:
        super().__init__()
        self.saved = profile if is_saved else None
        self._initial = profile
        self._accounts, self._tasks, self._route = accounts, tasks, route
        self._test: asyncio.Task[None] | None = None
        self._key_length = 0
        self.name = QLineEdit(profile.name)
        self.name.textEdited.connect(self.renamed)
        self.address = QLineEdit(profile.address)
        self.address.textEdited.connect(self._follow_fields)
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.key.textEdited.connect(self._key_edited)
        self.model = ModelField()
        self.model.offer(accounts.models(profile.reference) if is_saved else [], profile.model)
        self.is_default = QCheckBox("Use this profile for new chats")
        self.outcome = controls.label("", wrap=True)
        self._form = form = Form()
        form.add("Name", self.name)
        self._add_fields(form)
        form.add("Default model", self.model)
        form.add("", self.is_default)
        form.add("", controls.row(controls.button("Test connection", self.test), None))
        form.add("", self.outcome)
        self.setLayout(controls.column(form, None))
        self._follow_fields()

    def _add_fields(self, form: Form) -> None:
        self._key_help = controls.label("", "muted", small=True, wrap=True)
        self._console = controls.flat_button(
            "Get a key in the Anthropic Console", lambda: controls.open_link(KEYS_PAGE), kind="link"
        )
        form.add("Address", self.address)
        form.add("API key", self.key)
        form.add("", controls.column(self._key_help, controls.row(self._console, None), spacing=2))

    @property
    def profile(self) -> Profile:
        name, address = self.name.text().strip(), self.address.text().strip()
        return replace(self._initial, name=name, address=address, model=self.model.model_id)

    @property
    def new_key(self) -> str | None:
        return self.key.text() or None

    def _follow_fields(self) -> None:
        try:
            needs_key = self.profile.needs_key
            has_moved = self.saved is not None and self.saved.origin != self.profile.origin
        except ConfigError:
            # Half typed. Saving or testing says what is wrong with it.
            return
        fresh = "Paste your key" if needs_key else "Optional"
        kept = (
            "Another server: a saved key will be cleared" if has_moved else "Leave empty to keep a saved key"
        )
        self.key.setPlaceholderText(kept if self.saved else fresh)
        self._show_what_applies(needs_key)

    def _show_what_applies(self, needs_key: bool) -> None:
        self._console.setVisible(needs_key)
        self._key_help.setText(
            "A Claude Pro or Max subscription is not API credit: the API is billed separately."
            if needs_key
            else "Any server with an Anthropic-compatible /v1/messages. Local ones rarely need a key."
        )

    def _key_edited(self, text: str) -> None:
        is_paste = len(text) >= PASTE_LENGTH and abs(len(text) - self._key_length) != 1
        try:
            if is_paste:
                self.key.setText(clean_key(text))
                # A gateway's key, pasted before its address is typed, must not go to the preset's server.
                is_for_anthropic = self.key.text().startswith(ANTHROPIC_KEY_PREFIX)
                if (
                    is_for_anthropic
                    or self.address.isModified()
                    or self.saved
                    or self.profile.provider == "bedrock"
                ):
                    self.test()
        except ConfigError as error:
            self.say(str(error), "error")
        self._key_length = len(self.key.text())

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
        profile = self.profile
        try:
            check_profile(profile, [])
            key = self.new_key or await self._accounts.key_after_edit(self.saved, profile)
            models = await self._accounts.test(profile, key, await self._route())
        except EXPECTED_ERRORS as error:
            self.say(f"✕ {error}", "error")
            return
        self.model.offer(models, self.model.model_id)
        if not models:
            self.say("✓ Connected. No list of models is available, so type the id.", "good")
        elif profile.provider == "bedrock" or any(
            model.id.startswith(self.model.model_id) for model in models
        ):
            self.say(f"✓ Connected. The server lists {counted(len(models), 'model')}.", "good")
        else:
            self.say(f"✓ Connected, but the server does not list {self.model.model_id}.", "warning")


class BedrockForm(ProfileForm):
    def _add_fields(self, form: Form) -> None:
        self.region = QComboBox(editable=True)
        self.region.addItems(REGIONS)
        self.region.setEditText(self._initial.region)
        self.credentials = QComboBox()
        offer(self.credentials, CREDENTIALS, self._initial.credentials)
        self.aws_profile = QLineEdit(self._initial.aws_profile, placeholderText="A name in ~/.aws/config")
        self.address.setPlaceholderText("Optional: a VPC endpoint or a gateway")
        self.region.editTextChanged.connect(self._follow_fields)
        self.credentials.currentIndexChanged.connect(self._follow_fields)
        form.add("Region", self.region)
        form.add("Credentials", self.credentials)
        form.add("AWS profile", self.aws_profile)
        form.add("API key", self.key)
        form.add("Endpoint URL", self.address)

    @property
    def profile(self) -> Profile:
        return replace(
            super().profile,
            region=self.region.currentText().strip(),
            credentials=self.credentials.currentData(),
            aws_profile=self.aws_profile.text().strip(),
        )

    @property
    def new_key(self) -> str | None:
        return super().new_key if self.profile.uses_key else None

    def _show_what_applies(self, needs_key: bool) -> None:
        self._form.setRowVisible(self.key, needs_key)
        self._form.setRowVisible(self.aws_profile, self.profile.credentials == "profile")
