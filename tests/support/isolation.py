"""Keeps tests and benchmarks away from the user's files, keys, desktop and network."""

import ipaddress
import os
from pathlib import Path

INHERITED_PREFIXES = ("ANTHROPIC_", "AWS_", "DESKTOP_CHAT_", "XDG_", "DBUS_")
INHERITED_NAMES = ("QT_QPA_PLATFORMTHEME", "QT_STYLE_OVERRIDE", "QT_SCALE_FACTOR", "QT_SCREEN_SCALE_FACTORS")


def isolated_environment(home: Path) -> dict[str, str]:
    """A whole environment in which `home`, an existing folder, is both HOME and DESKTOP_CHAT_HOME."""
    kept = {name: value for name, value in os.environ.items() if not _is_personal(name.upper())}
    return kept | {
        "DESKTOP_CHAT_HOME": str(home),
        "HOME": str(home),
        "USERPROFILE": str(home),
        "APPDATA": str(home / "AppData" / "Roaming"),
        "LOCALAPPDATA": str(home / "AppData" / "Local"),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_DATA_HOME": str(home / ".local" / "share"),
        "XDG_STATE_HOME": str(home / ".local" / "state"),
        "XDG_RUNTIME_DIR": str(home),
        "AWS_EC2_METADATA_DISABLED": "true",
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        # Merely unsetting it would let D-Bus find or launch a bus.
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        "QT_QPA_PLATFORM": "offscreen",
    }


def _is_personal(name: str) -> bool:
    return name.startswith(INHERITED_PREFIXES) or name.endswith("_PROXY") or name in INHERITED_NAMES


def is_loopback(host: str | bytes | None) -> bool:
    if isinstance(host, bytes):
        host = host.decode(errors="replace")
    if host is None or host.lower() == "localhost":
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False  # Any other name would need a look-up.
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class NetworkGuard:
    """An audit hook that refuses connections and look-ups beyond loopback.

    It also keeps a list, because the code under test may catch the exception.
    """

    def __init__(self) -> None:
        self.refused: list[str] = []

    def __call__(self, event: str, arguments: tuple) -> None:
        if not event.startswith("socket."):
            return
        match event.removeprefix("socket."), arguments:
            case (
                ("connect" | "sendto" | "sendmsg", (_, (host, *_)))
                | ("getnameinfo", ((host, *_),))
                | ("getaddrinfo" | "gethostbyname" | "gethostbyaddr", (host, *_))
            ) if not is_loopback(host):
                self.refused.append(f"{event} {host!r}")
                raise PermissionError(f"Tests may only use loopback, not {host!r}")
