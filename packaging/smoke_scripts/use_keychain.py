"""Runs inside the frozen app. Finds the system's keychain, and with --real keeps a dummy key in it."""

import sys
from pathlib import Path

import keyring.backend

from desktop_chat.config.secrets import Secrets

keyring.backend.get_all_keyring()
wanted = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, "SecretService")
assert f"keyring.backends.{wanted}" in sys.modules, f"The {wanted} back end was not found"
if "--real" in sys.argv:
    file = Path(__file__).with_name("keys.json")
    secrets = Secrets(file)
    secrets.set("smoke test", "a dummy key")
    assert secrets.get("smoke test") == "a dummy key" and not file.exists(), secrets.place()
    secrets.set("smoke test", "")
    assert secrets.get("smoke test") == ""
