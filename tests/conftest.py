"""Isolation for every test, and the fixtures that all of them share."""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from tests.support.api_server import ApiServer
from tests.support.isolation import NetworkGuard, isolated_environment

CHECKOUT = Path(__file__).resolve().parent.parent
# Read on import, before isolation removes the variable.
RECORDINGS = Path(
    os.environ.get("DESKTOP_CHAT_RECORDINGS") or CHECKOUT / "../shared/data/recordings"
).resolve()
NETWORK_GUARD = NetworkGuard()

settings.register_profile("repeatable", derandomize=True, database=None, deadline=None)
settings.load_profile("repeatable")


def _isolated(home):
    return mock.patch.dict(os.environ, isolated_environment(home), clear=True)


def pytest_configure(config):
    """Isolate collection and wide-scoped fixtures too: they run before any test's `home`."""
    scratch = tempfile.TemporaryDirectory(prefix="desktop-chat-tests-")
    config.add_cleanup(scratch.cleanup)
    environment = _isolated(Path(scratch.name))
    environment.start()
    config.add_cleanup(environment.stop)
    sys.addaudithook(NETWORK_GUARD)


@pytest.fixture(autouse=True)
def home(tmp_path_factory):
    """This test's empty DESKTOP_CHAT_HOME, which subprocesses inherit."""
    path = tmp_path_factory.mktemp("home")
    with _isolated(path):
        yield path


@pytest.fixture(autouse=True)
def _loopback_only():
    yield
    refused = NETWORK_GUARD.refused.copy()
    NETWORK_GUARD.refused.clear()
    assert not refused, "The test tried to reach beyond loopback"


@pytest.fixture
def server():
    with ApiServer() as api_server:
        yield api_server


@pytest.fixture(scope="session")
def recordings():
    if not RECORDINGS.is_dir():
        pytest.skip(f"No recorded API traffic in {RECORDINGS}; set DESKTOP_CHAT_RECORDINGS to its folder")
    return RECORDINGS
