"""Isolation for every test, and the fixtures that all of them share."""

import asyncio
import inspect
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from tests.support.api_server import ApiServer
from tests.support.driving import Launcher, server_profile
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


def pytest_pycollect_makeitem(obj):
    if inspect.iscoroutinefunction(obj) and obj.__name__.startswith("test_"):
        pytest.mark.usefixtures("runner")(obj)


def pytest_pyfunc_call(pyfuncitem):
    """Runs an `async def` test on the `runner` fixture. The time limit only turns a hang into a failure."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
    pyfuncitem.funcargs["runner"].run(asyncio.wait_for(pyfuncitem.obj(**arguments), 120))
    return True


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


@pytest.fixture
def loop_errors():
    """What reached the event loop's exception handler. A test that expects something takes it out."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def runner(loop_errors):
    with asyncio.Runner() as loop_runner:
        loop_runner.get_loop().set_exception_handler(lambda _, context: loop_errors.append(context))
        yield loop_runner


@pytest.fixture
def launcher(runner, server, monkeypatch):
    """Opens and closes workspaces. A test that expects a rejection takes it out of `server.rejections`."""
    monkeypatch.setattr("desktop_chat.loop.requesting.RETRY_WAITS", (0, 0, 0, 0))
    workspaces = Launcher()
    yield workspaces
    runner.run(workspaces.close_all())
    assert server.rejections == []


@pytest.fixture
def provider():
    """Which API `workspace` talks to. Parametrise a test over this name to choose others."""
    return "anthropic"


@pytest.fixture
def workspace(launcher, runner, server, home, provider):
    """A workspace whose default profile is the stand-in server."""
    os.environ.update(server.aws.variables)  # `home` restores the environment.
    opened = launcher.open(home)
    profile = server_profile(server, provider=provider)
    key = server.key if profile.uses_key else None
    runner.run(opened.accounts.save_profile(profile, key=key, default=True))
    return opened


@pytest.fixture
def chat(workspace):
    return workspace.new_chat()


@pytest.fixture(scope="session")
def recordings():
    if not RECORDINGS.is_dir():
        pytest.skip(f"No recorded API traffic in {RECORDINGS}; set DESKTOP_CHAT_RECORDINGS to its folder")
    return RECORDINGS
