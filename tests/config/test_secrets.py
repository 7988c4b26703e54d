"""Where keys are kept."""

import keyring
import pytest
from keyring.backend import KeyringBackend

from desktop_chat.config.paths import ConfigError
from desktop_chat.config.secrets import Secrets, clean_key


class MemoryKeychain(KeyringBackend):
    priority = 5

    def __init__(self):
        super().__init__()
        self.entries = {}
        self.is_locked = False

    def get_password(self, service, username):
        return self._unlocked().get(username)

    def set_password(self, service, username, password):
        if len(password.encode("utf-16-le")) > 2560:
            raise OSError("The stub received bad data")  # As on Windows.
        self._unlocked()[username] = password

    def delete_password(self, service, username):
        del self._unlocked()[username]

    def _unlocked(self):
        if self.is_locked:
            raise keyring.errors.KeyringLocked("it is locked")
        return self.entries


@pytest.fixture
def keychain():
    previous, memory = keyring.get_keyring(), MemoryKeychain()
    keyring.set_keyring(memory)
    yield memory
    keyring.set_keyring(previous)


@pytest.fixture
def path(home):
    return home / "keys.json"


def test_a_key_goes_to_the_keychain_and_to_no_file(keychain, path):
    Secrets(path).set("a", "secret")
    assert (Secrets(path).get("a"), keychain.entries, path.exists()) == ("secret", {"a": "secret"}, False)
    assert "system keychain." in Secrets(path).place()
    Secrets(path).set("a", "")
    assert keychain.entries == {}


def test_without_a_keychain_a_file_is_used_and_named(path):
    Secrets(path).set("a", "first")
    Secrets(path).set("b", "second")
    Secrets(path).set("a", "")
    assert (Secrets(path).get("a"), Secrets(path).get("b")) == ("", "second")
    assert str(path) in Secrets(path).place()


def test_a_key_too_long_for_the_keychain_goes_to_the_file_and_leaves_no_old_copy(keychain, path):
    secrets, long = Secrets(path), "k" * 1281
    secrets.set("a", "short")
    secrets.set("a", long)
    assert (secrets.get("a"), keychain.entries) == (long, {})
    assert str(path) in secrets.place(long)
    secrets.set("a", "short")
    assert (secrets.get("a"), path.read_text()) == ("short", "{}")


def test_a_locked_keychain_is_reported_and_not_bypassed(keychain, path):
    keychain.is_locked = True
    for action in (lambda: Secrets(path).set("a", "secret"), lambda: Secrets(path).get("a")):
        with pytest.raises(ConfigError, match="Unlock it"):
            action()
    assert not path.exists()


@pytest.mark.parametrize("text", ['{"a": "secret"', '["ab"]', '{"a": 5}'])
def test_a_damaged_key_file_is_not_overwritten(path, text):
    path.write_text(text)
    with pytest.raises(ConfigError, match="Could not read the keys"):
        Secrets(path).set("b", "other")
    assert path.read_text() == text


@pytest.mark.parametrize(
    "pasted", [" sk-ant-1\n", '"sk-ant-1"', "“sk-ant-1”", "\ufeffsk-\u200bant\r\n-1\u00a0"]
)
def test_a_pasted_key_is_trimmed(pasted):
    assert clean_key(pasted) == "sk-ant-1"


def test_a_shortened_key_is_refused():
    with pytest.raises(ConfigError, match="in full"):
        clean_key("sk-ant-…xyz")
