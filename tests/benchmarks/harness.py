"""Starts the windows that are measured, isolated as the tests are."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.commands import CHECKOUT, server_variables
from tests.support.isolation import isolated_environment


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    target: float | None = None
    bare: float | None = None


@contextmanager
def scratch_home():
    with tempfile.TemporaryDirectory(prefix="desktop-chat-benchmark-") as folder:
        yield Path(folder)


class Probe:
    def __init__(self, process):
        self._process = process
        self._watched = psutil.Process(process.pid)

    def result(self):
        line = self._process.stdout.readline()
        assert line, "The measured window ended early"
        return json.loads(line)

    def megabytes(self):
        """Proportional set size where the system has it, for the whole process tree."""
        usages = [
            each.memory_full_info() for each in (self._watched, *self._watched.children(recursive=True))
        ]
        return sum(getattr(usage, "pss", usage.uss) for usage in usages) / 1e6

    def cpu_seconds(self):
        """Linux counts each thread's nanoseconds; the usual figure moves in steps of 10 ms."""
        threads = list(Path(f"/proc/{self._process.pid}/task").glob("*/schedstat"))
        if threads:
            return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
        return sum(self._watched.cpu_times()[:4])


@contextmanager
def window(home, *arguments, server=None, variables=None):
    """Yields once the window is painted. It uses the display if there is one."""
    environment = (
        isolated_environment(home) | (server_variables(server) if server else {}) | (variables or {})
    )
    if os.environ.get("DISPLAY") or sys.platform != "linux":
        del environment["QT_QPA_PLATFORM"]
    command = [sys.executable, "-m", "tests.benchmarks.probe", *arguments]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=CHECKOUT, env=environment, stdout=subprocess.PIPE) as process:
        try:
            probe = Probe(process)
            probe.result()
            probe.launch_seconds = time.perf_counter() - start
            yield probe
        finally:
            process.kill()


def scene(name, *arguments, home=None, **options):
    with (
        scratch_home() as scratch,
        window(home or scratch, "application", name, *arguments, **options) as probe,
    ):
        return probe.result() | {"megabytes": probe.megabytes()}
