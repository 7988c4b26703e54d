"""Runs the command line in a real process."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
MAIN = ("-m", "desktop_chat")


def server_variables(server):
    return {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": server.key}


@contextmanager
def started(server, *arguments, program=MAIN, **streams):
    """The process, which does not outlive the block."""
    with subprocess.Popen(
        [sys.executable, *program, *arguments],
        cwd=CHECKOUT,
        env=os.environ | server_variables(server),
        encoding="utf-8",
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(process, typed=None):
    """The exit code, stdout and stderr."""
    output, errors = process.communicate(typed, timeout=60)
    return process.returncode, output, errors
