"""A lazy import fails only where it is first used, which may be a path that no other test takes."""

import subprocess
import sys

import pytest

from tests.support.commands import CHECKOUT

# With Qt loaded, a package cannot lazily import its own module as `from package import module`.
PROGRAM = """
import importlib, pkgutil, types
import desktop_chat.qt

for found in pkgutil.walk_packages(desktop_chat.__path__, "desktop_chat."):
    module = importlib.import_module(found.name)
    for name in [name for name, value in vars(module).items() if type(value) is types.LazyImportType]:
        getattr(module, name)
        print(found.name, name)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="One of the modules needs jeepney, which is for Linux")
def test_each_one_resolves():
    assert len(subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=CHECKOUT).splitlines()) > 100
