"""Builds this system's installer into dist/. `bootstrap.py build` sets up for it, and runs it."""

import shutil
import sys

from PIL import Image
from project import BUILD, CHECKOUT, DIST, FROZEN, GENERATED, ICON_SIDES, NOTICES, run
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from desktop_chat.config.licences import notices


def write_icons() -> None:
    for side in ICON_SIDES:
        reader = QImageReader(str(CHECKOUT / "resources" / "icons" / "app.svg"))
        reader.setScaledSize(QSize(side, side))
        if not reader.read().save(str(GENERATED / f"icon-{side}.png")):
            raise SystemExit(f"The icon could not be drawn: {reader.errorString()}")
    with Image.open(GENERATED / f"icon-{ICON_SIDES[-1]}.png") as largest:
        largest.save(GENERATED / "icon.ico")
        largest.save(GENERATED / "icon.icns")


def freeze() -> None:
    shutil.rmtree(BUILD, ignore_errors=True)
    GENERATED.mkdir(parents=True)
    write_icons()
    NOTICES.write_text(notices(), encoding="utf-8")
    places = ("--workpath", BUILD / "work", "--distpath", FROZEN.parent)
    run(
        sys.executable,
        "-m",
        "PyInstaller",
        "--log-level=WARN",
        *places,
        CHECKOUT / "packaging" / "desktop-chat.spec",
    )
    shutil.copy(NOTICES, FROZEN)


def main() -> None:
    if sys.platform == "win32":
        from windows.package import package
    elif sys.platform == "darwin":
        from macos.package import package
    else:
        from linux.package import package

    freeze()
    DIST.mkdir(exist_ok=True)
    for artefact in package():
        print(f"{artefact}  {artefact.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
