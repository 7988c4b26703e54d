"""Installs, smoke-tests, reinstalls and uninstalls Desktop Chat. For an account without it, as in CI.

usage: .venv\\Scripts\\python packaging\\windows\\try-installer.py INSTALLER
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

assert sys.platform == "win32", "This is for Windows."
PACKAGING = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(PACKAGING))

import winreg  # noqa: E402

import pefile  # type: ignore[import-not-found, import-untyped, unused-ignore]  # noqa: E402
from project import NAME, NOTICES, VERSION, run  # noqa: E402
from smoke import PATIENCE_SECONDS, require  # noqa: E402

from tests.support.isolation import isolated_environment  # noqa: E402

DATA = Path(os.environ["LOCALAPPDATA"], "desktop-chat")
USUAL_FOLDER = Path(os.environ["LOCALAPPDATA"], "Programs", NAME)
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs", f"{NAME}.lnk")
ENTRY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\desktop-chat"
COMMAND, WINDOW = "desktop-chat.exe", "desktop-chat-window.exe"


def entry(name: str) -> str | None:
    """From Apps & features."""
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, ENTRY) as key:
            return str(winreg.QueryValueEx(key, name)[0])
    except FileNotFoundError:
        return None


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def install(installer: Path, folder: Path, option: str = "") -> None:
    # One string, because NSIS takes the folder after /D= only without quotes.
    subprocess.run(f'"{installer}" /S {option}', check=True)
    require(entry("InstallLocation") == str(folder), f"It is in {entry('InstallLocation')}")
    require(entry("DisplayVersion") == VERSION, "Apps & features has another version")
    require(SHORTCUT.exists(), "The Start menu has no entry")
    require((folder / NOTICES.name).exists(), "The notices are missing")
    subsystem = pefile.PE(data=(folder / WINDOW).read_bytes(), fast_load=True).OPTIONAL_HEADER.Subsystem
    require(subsystem == pefile.SUBSYSTEM_TYPE["IMAGE_SUBSYSTEM_WINDOWS_GUI"], "The window opens a console")


def refuse_while_running(installer: Path, folder: Path, scratch: Path) -> None:
    # It waits for its standard input to end.
    command = [str(folder / COMMAND), "check", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=isolated_environment(scratch)) as app:
        code = subprocess.call([installer, "/S"])
        app.terminate()
    require(code == 2 and (folder / WINDOW).exists(), f"The installer exited with {code} while the app ran")


def uninstall() -> None:
    subprocess.run(str(entry("QuietUninstallString")), check=True)
    # It has only started a copy of itself, which removes the entry last.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while entry("DisplayName"):
        require(time.monotonic() < deadline, "The uninstaller did not finish")
        time.sleep(0.2)
    require(not SHORTCUT.exists(), "The Start menu still has its entry")


def main(installer: Path, scratch: Path) -> None:
    require(not (entry("DisplayName") or DATA.exists()), "This account has a Desktop Chat of its own")
    install(installer, USUAL_FOLDER)
    print("ok: installed", flush=True)
    for program in (COMMAND, WINDOW):
        run(sys.executable, PACKAGING / "smoke.py", "--keychain", "--", USUAL_FOLDER / program)

    environment = isolated_environment(scratch) | {"DESKTOP_CHAT_HOME": str(DATA)}
    subprocess.run([USUAL_FOLDER / COMMAND, "ask", "--profile", "Sample", "Go"], env=environment, check=True)
    data = contents(DATA)
    require(data, "Nothing was saved")
    refuse_while_running(installer, USUAL_FOLDER, scratch)
    print("ok: refused while the app runs", flush=True)

    shared = scratch / "Zoë's programs"
    (shared / "_internal").mkdir(parents=True)
    for name in ("mine.txt", "_internal/mine.txt"):
        (shared / name).write_bytes(b"Not the app's")
    others = contents(shared)
    install(installer, shared, f"/D={shared}")
    require(not USUAL_FOLDER.exists(), f"The old version left {list(USUAL_FOLDER.rglob('*'))}")
    install(installer, shared)
    run(shared / COMMAND, "--version")
    require(contents(DATA) == data, "Reinstalling changed the data")
    print("ok: reinstalled, elsewhere and in place", flush=True)

    uninstall()
    require(contents(shared) == others, f"Uninstalling left {list(contents(shared))}")
    require(contents(DATA) == data, "Uninstalling changed the data")
    print("ok: uninstalled")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary).resolve())
