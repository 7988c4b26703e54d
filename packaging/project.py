"""What all the installers share."""

import os
import subprocess
from pathlib import Path

from desktop_chat import __version__
from desktop_chat.config.licences import FILE_NAME

NAME = "Desktop Chat"
APP_ID = "org.desktop_chat.DesktopChat"
VERSION = __version__
CHECKOUT = Path(__file__).resolve().parent.parent
BUILD, DIST = CHECKOUT / "build", CHECKOUT / "dist"
GENERATED = BUILD / "generated"
FROZEN = BUILD / "frozen" / "desktop-chat"
NOTICES = GENERATED / FILE_NAME
ICON_SIDES = (16, 24, 32, 48, 64, 128, 256, 512)


def run(*command: str | Path, cwd: Path | None = None) -> None:
    """A failure does not show the arguments, which may hold a signing password."""
    if code := subprocess.run([str(part) for part in command], cwd=cwd, check=False).returncode:
        raise SystemExit(f"{command[0]} failed with exit code {code}.")


def macos_identity() -> str | None:
    return os.environ.get("MACOS_SIGNING_IDENTITY") or None
