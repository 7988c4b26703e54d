"""Set up Desktop Chat in .venv, then run it, run its tests or build its installer. Needs nothing but Python.

usage: python3 packaging/bootstrap.py run [ARGS]
       python3 packaging/bootstrap.py test [PYTEST ARGS]
       python3 packaging/bootstrap.py build
"""

# Older Pythons must be able to parse this file to reach the message below: no newer syntax here.
import sys

if sys.version_info < (3, 15):
    sys.exit(f"Desktop Chat needs Python 3.15 or newer, and this is {sys.version.split()[0]}.")

import hashlib
import os
import subprocess
from pathlib import Path

import system_packages

CHECKOUT = Path(__file__).resolve().parent.parent
UNFINISHED = "unfinished"


class Environment:
    """The virtual environment of a checkout."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.pins = checkout / "packaging" / "requirements.txt"
        self.folder = checkout / ".venv"
        self.python = self.folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        self.stamp = self.folder / "bootstrap-stamp"

    def ensure(self) -> None:
        """Install unless the stamp shows that these very pins were installed to the end."""
        found = self.stamp.read_text() if self.stamp.exists() and self.python.exists() else None
        wanted = self._fingerprint()
        if found == wanted:
            return
        system_packages.say(f"Setting up {self.folder}; this takes a minute or two, once.")
        self._create()
        self.stamp.write_text(UNFINISHED)
        self._install(distrust_installed=found == UNFINISHED)
        self.stamp.write_text(wanted)

    def _fingerprint(self) -> str:
        # The path counts because the editable install points at it.
        files = [path.read_bytes() for path in (self.pins, self.checkout / "pyproject.toml")]
        return hashlib.sha256(repr((files, self.checkout, sys.version_info[:2])).encode()).hexdigest()

    def _create(self) -> None:
        usable = self._succeeds("-c", "import sys; sys.exit(sys.version_info < (3, 15))")
        if usable and self._succeeds("-m", "pip", "--version"):
            return
        system_packages.ensure_venv_module()
        system_packages.run(sys.executable, "-m", "venv", *([] if usable else ["--clear"]), self.folder)

    def _install(self, distrust_installed: bool) -> None:
        pip = [
            str(self.python),
            "-m",
            "pip",
            "install",
            "--disable-pip-version-check",
            "--no-deps",
            "--compile",
        ]
        if distrust_installed:
            # An interrupted pip can leave a package that looks installed but lacks files.
            pip.append("--ignore-installed")
        system_packages.run(*pip, "--requirement", self.pins, "--editable", self.checkout)
        system_packages.run(self.python, "-m", "compileall", "-q", self.checkout / "desktop_chat")

    def _succeeds(self, *arguments: str) -> bool:
        if not self.python.exists():
            return False
        return subprocess.run([self.python, *arguments], capture_output=True, check=False).returncode == 0


def hand_over(command: list[str]) -> int:
    if sys.platform != "win32":  # There, exec would return to the shell at once.
        os.execv(command[0], command)
    return subprocess.call(command)


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in ("run", "test", "build"):
        system_packages.say(__doc__.strip())
        return 0 if arguments in (["-h"], ["--help"]) else 2
    environment = Environment(CHECKOUT)
    try:
        system_packages.ensure_qt_libraries()
        if arguments[0] == "test":
            system_packages.ensure_test_tools()
        if arguments[0] == "build":
            system_packages.ensure_build_tools()
        environment.ensure()
    except (subprocess.CalledProcessError, OSError) as error:
        system_packages.say(f"Set-up failed: {error}\nMend the cause and run the same command again.")
        return 1
    python = str(environment.python)
    if arguments[0] == "test":
        os.chdir(CHECKOUT)
        return hand_over([python, "-m", "pytest", *arguments[1:]])
    if arguments[0] == "build":
        return hand_over([python, str(CHECKOUT / "packaging" / "build.py")])
    # -P keeps files in the user's folder from hiding modules.
    return hand_over([python, "-P", "-m", "desktop_chat", *arguments[1:]])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
