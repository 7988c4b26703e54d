"""The set-up script, with its installers replaced by a recorder."""

import importlib
import os
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).resolve().parent.parent
PACKAGING = CHECKOUT / "packaging"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="System packages concern Linux only")


@pytest.fixture
def bootstrap(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGING)
    return importlib.import_module("bootstrap")


@pytest.fixture
def system(bootstrap):
    return bootstrap.system_packages


class Installers:
    """Records set-up commands. Those that contain the word `failing` fail."""

    def __init__(self):
        self.commands = []
        self.failing = None

    def __call__(self, *command):
        self.commands.append([str(part) for part in command])
        if self.failing in command:
            raise subprocess.CalledProcessError(1, command)
        if "venv" in command:
            subprocess.run([*command, "--without-pip"], check=True)

    def having(self, word):
        return [command for command in self.commands if word in command]


@pytest.fixture
def installers(system, monkeypatch):
    installers = Installers()
    monkeypatch.setattr(system, "run", installers)
    monkeypatch.setattr(system, "has_apt", lambda: False)
    return installers


@pytest.fixture
def environment(bootstrap, installers, tmp_path):
    environment = bootstrap.Environment(tmp_path)
    environment.pins.parent.mkdir()
    environment.pins.write_text("example==1\n")
    (tmp_path / "pyproject.toml").touch()
    return environment


@pytest.fixture
def lacking_libraries(system, installers, monkeypatch):
    libraries = {"libc.so.6": "libc6", "libabsent.so.1": "libabsent1", "librenamed.so.0": "librenamed0"}
    monkeypatch.setattr(system, "QT_LIBRARIES", libraries)
    monkeypatch.setattr(system, "FONT_FOLDERS", ())


@pytest.fixture
def debian(system, lacking_libraries, monkeypatch):
    monkeypatch.setattr(system, "has_apt", lambda: True)
    monkeypatch.setattr(subprocess, "check_output", lambda *_, **__: "libabsent1\nlibrenamed0t64\n")
    monkeypatch.setattr(os, "geteuid", lambda: 0)


def test_old_python_gets_a_plain_message(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"needs Python 3\.15 or newer"):
        patch.setattr(sys, "version_info", (3, 14, 0))
        runpy.run_path(str(PACKAGING / "bootstrap.py"))


def test_wrong_call_prints_usage(bootstrap, capsys):
    assert bootstrap.main(["install"]) == 2
    assert "usage:" in capsys.readouterr().err


def test_second_run_installs_nothing(environment, installers):
    environment.ensure()
    assert installers.having("pip") and installers.having("compileall")
    installers.commands.clear()
    environment.ensure()
    assert installers.commands == []


def test_new_pins_are_installed_without_clearing(environment, installers):
    environment.ensure()
    extra = environment.folder / "added-by-the-user"
    extra.touch()
    environment.pins.write_text("example==2\n")
    environment.ensure()
    assert len(installers.having("pip")) == 2
    assert extra.exists()


def test_half_finished_install_is_done_again(environment, installers):
    installers.failing = "pip"
    with pytest.raises(subprocess.CalledProcessError):
        environment.ensure()
    installers.failing = None
    environment.ensure()
    assert ["--ignore-installed" in command for command in installers.having("pip")] == [False, True]


def test_environment_that_lost_its_python_is_rebuilt(environment, installers):
    environment.ensure()
    environment.python.unlink()
    environment.ensure()
    assert environment.python.exists()
    assert len(installers.having("pip")) == 2


@pytest.mark.parametrize(("action", "module"), [("run", "desktop_chat"), ("test", "pytest")])
def test_arguments_are_passed_on(action, module, bootstrap, environment, monkeypatch):
    monkeypatch.chdir(environment.checkout)
    monkeypatch.setattr(bootstrap, "CHECKOUT", environment.checkout)
    monkeypatch.setattr(bootstrap, "hand_over", lambda command: command)
    command = bootstrap.main([action, "--help", "two words"])
    assert command[0] == str(environment.python)
    assert command[-4:] == ["-m", module, "--help", "two words"]


def test_failed_set_up_starts_nothing(bootstrap, environment, installers, monkeypatch, capsys):
    monkeypatch.setattr(bootstrap, "CHECKOUT", environment.checkout)
    monkeypatch.setattr(bootstrap, "hand_over", lambda command: 0)
    installers.failing = "pip"
    assert bootstrap.main(["run"]) == 1
    assert "run the same command again" in capsys.readouterr().err


@linux_only
@pytest.mark.parametrize(("user_id", "program"), [(0, "env"), (1000, "sudo")])
def test_debian_gets_only_what_is_missing(user_id, program, debian, system, installers, monkeypatch, capsys):
    monkeypatch.setattr(os, "geteuid", lambda: user_id)
    monkeypatch.setattr(system.shutil, "which", lambda name: name)
    installers.failing = "update"
    system.ensure_qt_libraries()
    [command] = installers.having("install")
    assert command[0] == program
    assert command[-4:] == ["--no-install-recommends", "fonts-dejavu-core", "libabsent1", "librenamed0t64"]
    assert "will be installed with apt-get: fonts-dejavu-core libabsent1" in capsys.readouterr().err


@linux_only
def test_without_sudo_the_packages_are_named(debian, system, installers, monkeypatch, capsys):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(system.shutil, "which", lambda name: None)
    system.ensure_qt_libraries()
    assert installers.commands == []
    assert re.search("libabsent1.*as root", capsys.readouterr().err, re.DOTALL)


@linux_only
def test_elsewhere_the_libraries_are_named(lacking_libraries, system, installers, capsys):
    system.ensure_qt_libraries()
    assert installers.commands == []
    assert "libabsent.so.1, librenamed.so.0, a font" in capsys.readouterr().err


@linux_only
def test_debian_python_gets_its_venv_package(debian, system, installers, monkeypatch):
    monkeypatch.setitem(sys.modules, "ensurepip", None)
    system.ensure_venv_module()
    assert installers.commands[-1][-1] == f"python3.{sys.version_info.minor}-venv"


def test_pins_are_exact_portable_and_satisfy_the_project():
    text = (PACKAGING / "requirements.txt").read_text()
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    assert "://" not in text
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+( ; .+)?", line)] == []
    pinned = dict(line.split()[0].split("==") for line in lines)
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        version = pinned.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"Regenerate the pins for {wanted}: see their header"
