"""What pip cannot supply on Linux: installed on Debian and Ubuntu, named elsewhere."""

import ctypes
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

# What `readelf -d` lists for Qt's libraries and its xcb, Wayland and offscreen plug-ins,
# each with its Debian package.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libX11.so.6": "libx11-6",
    "libbrotlidec.so.1": "libbrotli1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
    "libwayland-egl.so.1": "libwayland-egl1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-glx.so.0": "libxcb-glx0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxcb.so.1": "libxcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libzstd.so.1": "libzstd1",
}
BUILD_TOOLS = {"dpkg-shlibdeps": "dpkg-dev", "objdump": "binutils", "xz": "xz-utils"}
FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: str | Path) -> None:
    """Run a set-up step, leaving stdin and stdout to the application."""
    subprocess.run([str(part) for part in command], stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)


def ensure_qt_libraries() -> None:
    """Install or name what Qt lacks. That need not be fatal: text commands load no Qt."""
    missing = missing_for_qt() if sys.platform == "linux" else {}
    if not missing:
        return
    if has_apt():
        try:
            apt_install(sorted(set(missing.values())))
            return
        except (subprocess.CalledProcessError, PermissionError) as error:
            say(f"Could not install them: {error}")
    say(f"The window may not open until your package manager has supplied: {', '.join(missing)}")


def ensure_venv_module() -> None:
    """Debian ships Python without ensurepip, which venv needs."""
    if importlib.util.find_spec("ensurepip") is None and has_apt():
        apt_install([f"python{sys.version_info.major}.{sys.version_info.minor}-venv"])


def ensure_test_tools() -> None:
    """The tests run the curl commands that the app exports."""
    if not shutil.which("curl") and has_apt():
        apt_install(["curl"])


def ensure_build_tools() -> None:
    """PyInstaller also needs Python's shared library, which Debian packs apart."""
    missing = [package for tool, package in BUILD_TOOLS.items() if not shutil.which(tool)]
    if sys.base_prefix == "/usr" and not _loads(f"libpython3.{sys.version_info.minor}.so.1.0"):
        missing.append(f"libpython3.{sys.version_info.minor}")
    if missing and has_apt():
        apt_install(missing)


def missing_for_qt() -> dict[str, str]:
    """What is missing, each with the Debian package that has it."""
    missing = {library: package for library, package in QT_LIBRARIES.items() if not _loads(library)}
    if not any(any(Path(folder).expanduser().rglob("*.[ot]t[fc]")) for folder in FONT_FOLDERS):
        missing["a font"] = "fonts-dejavu-core"
    return missing


def has_apt() -> bool:
    return Path("/etc/debian_version").exists() and shutil.which("apt-get") is not None


def apt_install(packages: list[str]) -> None:
    say(f"These system packages will be installed with apt-get: {' '.join(packages)}")
    apt_get = [*_as_root(), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]
    try:
        run(*apt_get, "update")
    except subprocess.CalledProcessError:
        # One dead third-party source is enough to fail the update.
        say("apt-get update failed; trying with the package lists at hand.")
    known = subprocess.check_output(["apt-cache", "pkgnames"], text=True).split()
    # Ubuntu 24.04 and Debian 13 renamed some libraries when time_t grew to 64 bits.
    names = [f"{name}t64" if f"{name}t64" in known else name for name in packages]
    run(*apt_get, "install", "--yes", "--no-install-recommends", *names)


def _as_root() -> list[str]:
    if sys.platform == "win32" or os.geteuid() == 0:
        return []
    if shutil.which("sudo") is None:
        raise PermissionError("there is no sudo here, so install the packages above as root")
    return ["sudo"]


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
