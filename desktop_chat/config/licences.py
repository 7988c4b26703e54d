"""The notices that the libraries' licences ask for."""

import re
import sys
import sysconfig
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
    "https://download.qt.io/official_releases/, and the notices of the libraries inside Qt are at "
    "https://doc.qt.io/qt-6/licenses-used-in-qt.html."
)


def notices() -> str:
    """An installer brings them written out. Otherwise they come from the packages that are installed."""
    if (written := resource(FILE_NAME)).exists():
        return written.read_text(encoding="utf-8")
    gnu = [resource(f"licences/{name}-3.0.txt").read_text(encoding="utf-8") for name in ("LGPL", "GPL")]
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    python = [
        text for place in places for path in place.glob("LICENSE*.txt") for text in [path.read_text("utf-8")]
    ]
    sections = [
        section("Qt for Python", _QT, *gnu),
        section(
            f"Python {sys.version.split()[0]}", *python[:1] or ["https://docs.python.org/3/license.html"]
        ),
        *(section(f"{each.name} {each.version}", *_texts(each)) for each in dependencies()),
    ]
    return "Desktop Chat is built on the following software.\n" + "".join(sections)


def section(title: str, *texts: str) -> str:
    return f"\n\n{title}\n{'=' * len(title)}\n\n" + "\n\n".join(text.strip() for text in texts) + "\n"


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
