"""The app in a disk image. PyInstaller has signed the app, if there is an identity."""

import os
import platform
import shutil
from pathlib import Path

from project import BUILD, DIST, FROZEN, NAME, NOTICES, VERSION, macos_identity, run


def package() -> list[Path]:
    volume, target = BUILD / "dmg", DIST / f"desktop-chat-{VERSION}-macos-{platform.machine()}.dmg"
    volume.mkdir()
    run("ditto", FROZEN.parent / f"{NAME}.app", volume / f"{NAME}.app")
    shutil.copy(NOTICES, volume)
    (volume / "Applications").symlink_to("/Applications")
    run("hdiutil", "create", "-ov", "-format", "ULMO", "-volname", NAME, "-srcfolder", volume, target)
    if identity := macos_identity():
        run("codesign", "--timestamp", "--sign", identity, target)
        if profile := os.environ.get("MACOS_NOTARY_PROFILE"):
            run("xcrun", "notarytool", "submit", target, "--keychain-profile", profile, "--wait")
            run("xcrun", "stapler", "staple", target)
    return [target]
