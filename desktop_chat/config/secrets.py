"""Keys: in the OS keychain, or in an owner-only file where there is none. Every call here may block."""

import json
from pathlib import Path

import msgspec

from desktop_chat.config.paths import ConfigError, write_private

SERVICE = "Desktop Chat"
LONGEST_IN_KEYCHAIN = 1280
"""Windows stores 2,560 bytes, as UTF-16."""


def clean_key(pasted: str) -> str:
    """Drops the spaces, line breaks, quotes and invisible characters that come along with a pasted key."""
    key = "".join(character for character in pasted if character.isprintable() and not character.isspace())
    key = key.strip("\"'“”‘’`")
    if not key.isascii():
        raise ConfigError("The key has characters that no key has. Copy it again, in full.")
    return key


class Secrets:
    def __init__(self, path: Path) -> None:
        self._path = path

    def place(self, secret: str = "") -> str:
        """Where a key goes, as a sentence."""
        file = f"a file that only you can read: {self._path}"
        if not _has_keychain():
            return f"No system keychain was found, so keys are kept in {file}"
        if not _fits_keychain(secret):
            return f"This key is too long for the system keychain, so it is kept in {file}"
        return "Keys are kept in the system keychain."

    def get(self, account: str) -> str:
        import keyring

        if secret := self._read_file().get(account):
            return secret
        try:
            return (_has_keychain() and keyring.get_password(SERVICE, account)) or ""
        except keyring.errors.KeyringError as error:
            raise _keychain_error(error) from error

    def set(self, account: str, secret: str) -> None:
        """An empty secret removes the entry."""
        import keyring

        before = self._read_file()
        in_file = {name: value for name, value in before.items() if name != account}
        if secret and not _fits_keychain(secret):
            in_file[account] = secret
        try:
            if secret and account not in in_file:
                keyring.set_password(SERVICE, account, secret)
            elif _has_keychain() and keyring.get_password(SERVICE, account) is not None:
                keyring.delete_password(SERVICE, account)
        except keyring.errors.KeyringError as error:
            raise _keychain_error(error) from error
        if in_file != before:
            write_private(self._path, json.dumps(in_file, indent=2))

    def _read_file(self) -> dict[str, str]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=dict[str, str])
        except FileNotFoundError:
            return {}
        except (OSError, msgspec.DecodeError) as error:
            raise ConfigError(f"Could not read the keys in {self._path}: {error}.") from error


def _has_keychain() -> bool:
    import keyring

    # keyring rates secure back ends 1 or higher.
    return bool(keyring.get_keyring().priority >= 1)


def _fits_keychain(secret: str) -> bool:
    return _has_keychain() and len(secret) <= LONGEST_IN_KEYCHAIN


def _keychain_error(error: Exception) -> ConfigError:
    return ConfigError(f"The system keychain refused: {error}. Unlock it and try again.")
