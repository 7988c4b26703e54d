import logging

import pytest
from click.testing import CliRunner

from desktop_chat.cli.commands import cli
from tests.support.commands import server_variables


@pytest.fixture(autouse=True)
def _nothing_rejected(server):
    yield
    assert server.rejections == []


@pytest.fixture
def run(server, monkeypatch):
    """Runs a command in this process, which saves loading the SDK again for each."""
    monkeypatch.setattr("desktop_chat.loop.requesting.RETRY_WAITS", (0, 0, 0, 0))
    for name, value in server_variables(server).items():
        monkeypatch.setenv(name, value)

    def run_command(*arguments, **options):
        root = logging.getLogger()
        before = set(root.handlers)
        try:
            return CliRunner(catch_exceptions=False).invoke(cli, arguments, **options)
        finally:
            for handler in set(root.handlers) - before:
                root.removeHandler(handler)
                handler.close()

    return run_command
