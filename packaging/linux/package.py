"""A .deb and a portable archive. Builds on Debian or Ubuntu."""

import platform
import shutil
import subprocess
import tempfile
from datetime import date
from pathlib import Path
from string import Template

from project import APP_ID, BUILD, DIST, FROZEN, GENERATED, ICON_SIDES, NOTICES, VERSION, run

from desktop_chat.config.paths import resource

HERE = Path(__file__).parent


def package() -> list[Path]:
    root = BUILD / "deb"
    app = root / "opt" / "desktop-chat"
    shutil.copytree(FROZEN, app, symlinks=True)
    # A Python that was compiled locally has 25 MB of debug symbols.
    run("strip", "--strip-debug", *app.glob("_internal/libpython*"), *app.glob("_internal/python3*/**/*.so"))
    _add_desktop_files(root / "usr" / "share")
    return [_deb(root, app), _portable(app, root / "usr" / "share")]


def _write(target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)


def _filled_in(name: str, **values: object) -> bytes:
    template = Template((HERE / name).read_text(encoding="utf-8"))
    return template.substitute(values, id=APP_ID, version=VERSION, date=date.today()).encode()


def _add_desktop_files(share: Path) -> None:
    _write(share / "applications" / "desktop-chat.desktop", (HERE / "desktop-chat.desktop").read_bytes())
    _write(share / "metainfo" / f"{APP_ID}.metainfo.xml", _filled_in("metainfo.xml"))
    icons = {f"{side}x{side}": GENERATED / f"icon-{side}.png" for side in ICON_SIDES}
    for size, icon in (icons | {"scalable": resource("icons/app.svg")}).items():
        _write(share / "icons" / "hicolor" / size / "apps" / f"desktop-chat{icon.suffix}", icon.read_bytes())


def _deb(root: Path, app: Path) -> Path:
    _write(root / "usr" / "share" / "doc" / "desktop-chat" / "copyright", NOTICES.read_bytes())
    (root / "usr" / "bin").mkdir()
    (root / "usr" / "bin" / "desktop-chat").symlink_to("/opt/desktop-chat/desktop-chat")
    (root / "DEBIAN").mkdir()
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    kilobytes = sum(path.lstat().st_size for path in root.rglob("*")) // 1024
    control = _filled_in(
        "control", architecture=architecture, size=kilobytes, libraries=_needed_packages(app)
    )
    _write(root / "DEBIAN" / "control", control)
    run("chmod", "-R", "u=rwX,go=rX", root)
    target = DIST / f"desktop-chat_{VERSION}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, target)
    return target


def _needed_packages(app: Path) -> str:
    """With the least versions that have the symbols in use."""
    libraries = [path for path in app.rglob("*.so*") if not path.is_symlink()]
    private = [f"-l{folder}" for folder in {path.parent for path in libraries}]
    command = ["dpkg-shlibdeps", "-O", "--ignore-missing-info", "--warnings=0", *private]
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder) / "debian" / "control", b"Source: desktop-chat\n")
        found = subprocess.check_output([*command, app / "desktop-chat", *libraries], cwd=folder, text=True)
    return found.strip().removeprefix("shlibs:Depends=")


def _portable(app: Path, share: Path) -> Path:
    shutil.copytree(share, app / "share", ignore=shutil.ignore_patterns("doc"))
    shutil.copy(HERE / "add-to-menu.sh", app)
    target = DIST / f"desktop-chat-{VERSION}-linux-{platform.machine()}.tar.xz"
    run("tar", "--owner=0", "--group=0", "-I", "xz -T0", "-cf", target, "-C", app.parent, app.name)
    return target
