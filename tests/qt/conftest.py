import gc
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices

from desktop_chat.qt.event_loop import qt_runner
from desktop_chat.qt.theme import Theme
from tests.support.window import User


@pytest.fixture
def runner(qapp, loop_errors, monkeypatch):
    """Everything here runs on the Qt event loop, as in the application."""
    # pytest-qt and qasync spin Qt between a test's phases, which would step tasks with no loop running.
    monkeypatch.setattr("pytestqt.plugin._process_events", lambda: None)
    monkeypatch.setattr(qapp, "eventDispatcher", lambda: SimpleNamespace(processEvents=lambda flags: None))
    qapp.setQuitOnLastWindowClosed(False)
    with qt_runner(qapp) as loop_runner:
        loop_runner.get_loop().set_exception_handler(lambda _, context: loop_errors.append(context))
        yield loop_runner
        # Now, or another test's thread would free this one's Qt objects.
        gc.collect()
        gc.freeze()


@pytest.fixture(scope="session")
def theme(qapp):
    return Theme(qapp, "light")


@pytest.fixture
def open_window(launcher, runner, theme, caplog, monkeypatch):
    users, run = [], runner.run

    async def until_quiet(work):
        """What a phase started ends within it."""
        try:
            return await work
        finally:
            for user in users:
                await user.quiet()

    monkeypatch.setattr(runner, "run", lambda work: run(until_quiet(work)))

    def open_one(workspace, conversation_id=None):
        users.append(User(workspace, theme, conversation_id))
        return users[-1]

    async def close(user):
        users.remove(user)
        await user.close()

    async def restart(user):
        await close(user)
        return open_one(await launcher.restart(user.workspace))

    open_one.close, open_one.restart = close, restart
    yield open_one
    while users:
        runner.run(close(users[0]))
    assert not caplog.get_records("call"), "Something unexpected was logged"


@pytest.fixture
def user(open_window, workspace, runner):
    async def start():
        return open_window(workspace)

    return runner.run(start())


@pytest.fixture
def opened_links():
    class Browser(QObject):
        @Slot(QUrl)
        def open(self, url):
            links.append(url.toString())

    links, browser = [], Browser()
    schemes = ("http", "https", "mailto", "file")
    for scheme in schemes:
        QDesktopServices.setUrlHandler(scheme, browser, "open")
    yield links
    for scheme in schemes:
        QDesktopServices.unsetUrlHandler(scheme)


@pytest.fixture
def newcomer(open_window, launcher, runner, home):
    async def start():
        return open_window(launcher.open(home))

    return runner.run(start())
