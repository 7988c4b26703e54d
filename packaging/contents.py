"""What goes into the frozen app, and what stays out."""

import re
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import PurePath
from typing import Any

from project import CHECKOUT, NOTICES
from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from desktop_chat.config import licences

QT_MODULES = ("QtCore", "QtGui", "QtWidgets")
QT_PLUGINS = re.compile(
    r"platforms/(lib)?q(xcb|wayland|offscreen|windows|cocoa)\.|imageformats/(lib)?q(gif|jpeg|svg|webp)\."
    r"|iconengines/|platforminputcontexts/lib(compose|ibus)|platformthemes/libqxdgdesktopportal"
    r"|wayland-decoration-client/|wayland-shell-integration/libxdg-shell"
)
AWS_SERVICES = ("bedrock", "bedrock-runtime", "sts", "sso", "sso-oidc", "signin")
"""The last four sign in."""
PYTHONS_LIBRARIES = re.compile(r"lib(python|ssl|crypto|sqlite3|ffi|bz2|lzma|expat|mpdec)[.\d]")
"""Their versions differ between distributions. All other system libraries must be the system's own."""
UNWANTED_START_UP_HOOKS = ("pyi_rth_pyside6", "pyi_rth_multiprocessing", "pyi_rth_inspect", "pyi_rth_pkgutil")
"""Each loads its library for every command. Qt's also points child processes at our plug-ins."""
UNWANTED_STANDARD_MODULES = {
    *("antigravity", "this", "test", "idlelib", "ensurepip", "venv", "pydoc_data"),
    *("tkinter", "_tkinter", "turtle", "turtledemo", "curses", "_curses", "_curses_panel", "readline"),
    *("dbm", "_dbm", "_gdbm", "shelve"),
}


def hidden_modules() -> list[str]:
    """Ours are loaded by name. The standard library is for tool files that have no Python of their own."""
    standard = sorted(name for name in sys.stdlib_module_names - UNWANTED_STANDARD_MODULES if name[0] != "_")
    modules: list[str] = []
    for name in ["desktop_chat", "keyring.backends", "truststore", *standard]:
        if found := find_spec(name):
            # Collecting starts a process, which a plain module can do without.
            is_package = found.submodule_search_locations is not None
            modules += collect_submodules(name, _is_library, on_error="ignore") if is_package else [name]
    return modules


def _is_library(module: str) -> bool:
    return not {"test", "tests", "__main__"} & set(module.split("."))


def unwanted_modules() -> list[str]:
    """Libraries try to import much that only happens to be installed for development."""
    needed = {each.name for each in licences.dependencies()} | {"desktop-chat"}
    others = [
        module
        for module, owners in metadata.packages_distributions().items()
        if module.isidentifier() and not needed & set(owners) and module not in sys.stdlib_module_names
    ]
    import PySide6

    qt = [f"PySide6.{name}" for name in PySide6.__all__ if name not in QT_MODULES]
    return [*others, *qt, *UNWANTED_STANDARD_MODULES, "tests", "PIL._avif", "PIL.AvifImagePlugin"]


def data_files() -> list[tuple[str, str]]:
    ours = [
        (str(path), str("desktop_chat" / path.parent.relative_to(CHECKOUT)))
        for folder in ("docs", "resources")
        for path in (CHECKOUT / folder).rglob("*")
        if path.is_file() and not {"__pycache__", ".ruff_cache", "ruff.toml"} & set(path.parts)
    ]
    # Some libraries look up their own version, and keyring its back ends.
    described = [entry for each in licences.dependencies() for entry in copy_metadata(each.name)]
    return [*ours, (str(NOTICES), "desktop_chat/resources"), *described, *collect_data_files("tzdata")]


def trim(analysis: Any) -> None:
    analysis.scripts[:] = [entry for entry in analysis.scripts if entry[0] not in UNWANTED_START_UP_HOOKS]
    analysis.binaries[:] = _without_unused_qt(
        [entry for entry in analysis.binaries if _is_wanted(*entry[:2])]
    )
    kept = {PurePath(target).name for target, _, kind in analysis.binaries if kind != "SYMLINK"}
    kept |= {PurePath(target).name for target, _, kind in analysis.datas if kind != "SYMLINK"}
    for table in (analysis.binaries, analysis.datas):
        table[:] = [
            (target, source, kind)
            for target, source, kind in table
            if _is_wanted(target, source)
            and (kind != "SYMLINK" or sys.platform == "darwin" or PurePath(source).name in kept)
        ]


def _is_systems(source: str) -> bool:
    return source.startswith(("/lib", "/usr/lib")) and "python3" not in str(PurePath(source).parent)


def _is_wanted(target: str, source: str) -> bool:
    path = PurePath(target).as_posix()
    if sys.platform == "linux" and _is_systems(source):
        return bool(PYTHONS_LIBRARIES.match(PurePath(source).name))
    if path.startswith("PySide6/") and "/plugins/" in path:
        return bool(QT_PLUGINS.search(path))
    if service := re.match(r"botocore/data/([^/]+)/", path):
        return service[1] in AWS_SERVICES and "examples" not in path
    if ".dist-info/" in path:
        return path.endswith(("/METADATA", "/entry_points.txt"))
    return not re.search(
        r"^PySide6/.*(translations/|opengl32sw)|^boto3/(data|examples)/|\.(c|pxd|pxi|pyx)$", path
    )


def _without_unused_qt(binaries: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """The plug-ins that were left out had brought libraries of their own."""
    files = [entry for entry in binaries if entry[2] != "SYMLINK" and entry[0].startswith("PySide6")]
    spare = {
        PurePath(target).name.lower(): source for target, source, _ in files if "Qt6" in PurePath(target).name
    }
    needed = [source for target, source, _ in files if PurePath(target).name.lower() not in spare]
    for source in needed:
        names = (PurePath(name).name.lower() for name, _ in get_imports(source))
        needed += [spare.pop(name) for name in names if name in spare]
    return [entry for entry in binaries if entry[1] not in spare.values()]
