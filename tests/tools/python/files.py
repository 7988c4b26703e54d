"""Writes tool files, loads them in real processes, and calls their tools."""

import asyncio
from pathlib import Path
from textwrap import dedent

import psutil
import pytest

from desktop_chat.tools.protocol import ToolError
from desktop_chat.tools.python.source import PythonFile

WORKER = Path(__file__).resolve().parents[3] / "resources" / "python_worker"


class Files:
    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "mine.py"
        self.sources = []

    def save(self, code):
        """By renaming, as editors do."""
        draft = self.folder / "draft"
        draft.write_text(dedent(code).lstrip("\n"), encoding="utf-8")
        draft.replace(self.path)

    def source(self, **options):
        defaults = {"interpreter": "", "definitions_only": False, "granted": (), "changed": lambda: None}
        self.sources.append(PythonFile(self.path, worker=WORKER, **defaults | options))
        return self.sources[-1]

    async def load(self, code, **options):
        self.save(code)
        source = self.source(**options)
        await source.start()
        return source

    async def stop_all(self):
        for source in self.sources:
            await source.stop()


class Log(list):
    log = progress = list.append

    @property
    def text(self):
        return "".join(self)


def tool(source, name):
    return {each.name: each for each in source.tools}[name]


async def call(source, name, log=None, /, **arguments):
    return await tool(source, name).run(arguments, Log() if log is None else log)


async def failure(source, name, log=None, /, **arguments):
    with pytest.raises(ToolError) as raised:
        await call(source, name, log, **arguments)
    return str(raised.value)


async def until(condition):
    while not condition():  # noqa: ASYNC110 - other processes set no event
        await asyncio.sleep(0.01)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
