"""A per-user installer, made with NSIS and signed if there is a certificate."""

import os
import shutil
from pathlib import Path

from project import BUILD, DIST, FROZEN, GENERATED, NAME, NOTICES, VERSION, run

HERE = Path(__file__).parent
TIMESTAMP_SERVER = "http://timestamp.digicert.com"


def package() -> list[Path]:
    target, removals = DIST / f"desktop-chat-{VERSION}-windows-x64-setup.exe", BUILD / "removals.nsh"
    makensis = _find("makensis", "NSIS", "Install NSIS 3, for example with: winget install NSIS.NSIS")
    _sign(*FROZEN.glob("*.exe"))
    removals.write_text(_removals(FROZEN), encoding="utf-8-sig")
    values = {
        "NAME": NAME,
        "VERSION": VERSION,
        "FROZEN": FROZEN,
        "KILOBYTES": sum(path.stat().st_size for path in FROZEN.rglob("*")) // 1024,
        "ICON": GENERATED / "icon.ico",
        "NOTICES": NOTICES.name,
        "REMOVALS": removals,
        "TARGET": target,
    }
    run(makensis, "-V2", "-WX", *(f"-D{name}={value}" for name, value in values.items()), HERE / "setup.nsi")
    _sign(target)
    return [target]


def _removals(app: Path) -> str:
    """Names every file, as the user may have chosen a folder with others. RMDir removes only empty ones."""

    def installed(path: Path) -> str:
        return '"$INSTDIR\\' + str(path.relative_to(app)).replace("$", "$$") + '"'

    # A Python of the user's own leaves these beside the worker that runs tool files.
    caches = sorted({path.with_name("__pycache__") for path in app.rglob("*.py")})
    lines = [f"RMDir /r {installed(path)}" for path in caches]
    for path in sorted(app.rglob("*"), reverse=True):
        lines.append(f"{'RMDir' if path.is_dir() else 'Delete'} {installed(path)}")
    return "\n".join(lines) + "\n"


def _sign(*programs: Path) -> None:
    if certificate := os.environ.get("WINDOWS_CERTIFICATE"):
        signtool = _find("signtool", "Windows Kits/10/bin/10.*/x64", "It comes with the Windows SDK.")
        password = os.environ.get("WINDOWS_CERTIFICATE_PASSWORD")
        key = ("/f", certificate, *(("/p", password) if password else ()))
        run(signtool, "sign", *key, "/fd", "sha256", "/tr", TIMESTAMP_SERVER, "/td", "sha256", *programs)


def _find(tool: str, usual_folder: str, advice: str) -> str | Path:
    """Neither tool's installer puts it on PATH."""
    programs = Path(os.environ.get("PROGRAMFILES(X86)", "C:/Program Files (x86)"))
    if found := shutil.which(tool) or max(programs.glob(f"{usual_folder}/{tool}.exe"), default=None):
        return found
    raise SystemExit(f"{tool} was not found. {advice}")
