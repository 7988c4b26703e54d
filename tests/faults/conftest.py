import shutil
import subprocess

import pytest

from tests.cli.conftest import run  # noqa: F401
from tests.faults.disks import Disk


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=7, help="How many processes test_kills.py kills")


@pytest.fixture
def disk(home):
    """The data folder, on a small file system of its own. Ask for it before anything that opens files."""
    command = ["mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", home]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True, timeout=30).returncode:
        pytest.skip("This user cannot mount a tmpfs")
    yield Disk(home)
    subprocess.run(["umount", "--lazy", home], check=True, timeout=30)
