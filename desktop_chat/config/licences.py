"""The notices that the libraries' licences ask for."""

import re
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from desktop_chat.config.paths import resource

FILE_NAME = "THIRD-PARTY-NOTICES.txt"
_LICENCE_FILE = re.compile(r"\.dist-info/(licenses/.+|(LICEN[CS]E|COPYING|NOTICE)[^/]*)$", re.IGNORECASE)
_QT = (
    "Qt, PySide6 and Shiboken6 are copyright The Qt Company Ltd. and other contributors. They are used "
    "unchanged, as shared libraries, under the GNU Lesser General Public License version 3, which follows "
    "with the GNU General Public License that it supplements. You may replace them with versions of your "
    "own: an installed app has them in its PySide6 and shiboken6 folders. Their source is at "
    "https://download.qt.io/official_releases/, and all the libraries inside Qt are listed at "
    "https://doc.qt.io/qt-6/licenses-used-in-qt.html."
)


def notices() -> str:
    """An installer brings them written out. Otherwise they come from the packages that are installed."""
    if (written := resource(FILE_NAME)).exists():
        return written.read_text(encoding="utf-8")
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    python = _read(path for place in places for path in place.glob("LICENSE*.txt"))
    parts = {
        "Qt for Python": [_QT, *_read(sorted(resource("licences/qt").iterdir(), reverse=True))],
        f"Python {sys.version.split()[0]}": python[:1] or ["https://docs.python.org/3/license.html"],
        **{f"{each.name} {each.version}": _texts(each) for each in dependencies()},
        # These are compiled into Qt, Python or a package whose own notice leaves them out.
        **{path.stem: _read([path]) for path in sorted(resource("licences").glob("*.txt"))},
    }
    sections = (
        f"{title}\n{'=' * len(title)}\n\n" + "\n\n".join(map(str.strip, texts))
        for title, texts in parts.items()
    )
    contents = "\n".join(["Desktop Chat is built on this software, whose notices follow.\n", *parts])
    return "\n\n\n".join([contents, *sections]) + "\n"


def _read(paths: Iterable[Path]) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in paths]


def dependencies() -> list[metadata.Distribution]:
    """All that the app needs to run, directly or not, and that is installed here."""
    installed = {_normal(each.name): each for each in metadata.distributions()}
    wanted = [("desktop-chat", "")]
    for name, extra in wanted:
        for requirement in installed[name].requires or ():
            only_for = re.search(r"extra\s*==\s*[\"']([^\"']+)", requirement)
            parts = re.match(r"([\w.-]+)\s*(?:\[(.*?)\])?", requirement)
            if parts and _normal(parts[1]) in installed and (only_for[1] if only_for else "") == extra:
                needs = [
                    (_normal(parts[1]), option) for option in ["", *re.findall(r"[\w-]+", parts[2] or "")]
                ]
                wanted += [need for need in needs if need not in wanted]
    return [installed[name] for name in sorted({name for name, _ in wanted[1:]})]


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _texts(distribution: metadata.Distribution) -> list[str]:
    files = [file for file in distribution.files or () if _LICENCE_FILE.search(file.as_posix())]
    texts = [file.read_binary().decode(errors="replace") for file in files]
    named = [
        text
        for field in ("License-Expression", "License")
        for text in distribution.metadata.get_all(field, [])
    ]
    return list(dict.fromkeys(texts)) or named or ["Its package names no licence."]
