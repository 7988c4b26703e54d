"""The processes that are killed. Each leaves a trace of what it was doing and what it had saved.

As a program it reads jobs from stdin and forks for each, which saves loading the SDK every time.
"""

import asyncio
import inspect
import json
import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from desktop_chat.conversation.breakpoints import Breakpoint
from desktop_chat.loop import calls, recording
from desktop_chat.loop.decisions import Proceed
from desktop_chat.loop.journal import Journal
from desktop_chat.store import database
from desktop_chat.workspace import debugger, log_import
from desktop_chat.workspace.backups import back_up
from desktop_chat.workspace.importing import import_file
from desktop_chat.workspace.workspace import Workspace
from tests.support.driving import add_tool, messages


class Trace:
    def __init__(self, folder):
        self._path = folder / "trace.jsonl"

    def note(self, kind, value):
        with self._path.open("a") as file:
            file.write(json.dumps([kind, value, time.monotonic()]) + "\n")

    def read(self):
        text = self._path.read_text() if self._path.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]

    def values(self, kind):
        return [value for each, value, _ in self.read() if each == kind]

    @contextmanager
    def span(self, phase):
        self.note("began", phase)
        yield
        self.note("ended", phase)

    def watch(self, owner, name, phase):
        original = getattr(owner, name)

        def watched(*arguments):
            with self.span(phase):
                return original(*arguments)

        async def watched_async(*arguments):
            with self.span(phase):
                return await original(*arguments)

        setattr(owner, name, watched_async if inspect.iscoroutinefunction(original) else watched)


def open_with_tool(folder):
    async def stamp(arguments):
        Trace(folder).note("ran", arguments["token"])
        await asyncio.sleep(arguments["seconds"])
        return f"Stamped {arguments['token']}"

    workspace = Workspace(folder)
    add_tool(workspace, "stamp", stamp)
    return workspace


async def release_pauses(chat, trace, seconds=0.0):
    while paused := chat.conversation.paused_runs():
        with trace.span("pause"):
            await asyncio.sleep(seconds)
            debugger.decide(chat, paused[0].id, Proceed())
            await chat.commit()
        await chat.settled()


def _note_commits(trace, chat):
    commit = Journal.commit

    async def noted(journal):
        contents = [message.content for message in messages(chat)]
        await commit(journal)
        trace.note("committed", [chat.id, contents])

    Journal.commit = noted


async def work(folder, phase, profile):
    trace = Trace(folder)
    if phase == "migration":
        trace.watch(database, "migrate", phase)
    workspace = open_with_tool(folder)
    if phase == "import":
        with trace.span(phase):
            await import_file(workspace, folder / "log.json")
    elif phase == "indexing":
        with trace.span(phase):
            await workspace.searcher.catch_up()
    elif phase == "backup":
        with trace.span(phase):
            await back_up(folder)
    elif phase != "migration":
        trace.watch(recording.Recording, "stream", "streaming")
        trace.watch(calls, "execute", "tool")
        chat = workspace.new_chat(workspace.accounts.named(profile))
        if phase == "pause":
            chat.set_options(replace(chat.options, breakpoints=(Breakpoint("before"), Breakpoint("after"))))
        _note_commits(trace, chat)
        await chat.send("Stamp them")
        await release_pauses(chat, trace, 0.01)
    await workspace.close()


def main():
    for name in ("anthropic_api", "bedrock.provider", "prices"):
        __import__(f"desktop_chat.providers.{name}")
    # So that short work has many commits to be killed between.
    recording.SAVE_INTERVAL, log_import.BATCH = 0.01, 50
    for line in sys.stdin:
        folder, phase, profile = json.loads(line)
        if (child := os.fork()) == 0:
            asyncio.run(work(Path(folder), phase, profile))
            os._exit(0)
        print(child, flush=True)
        # Not reaped until the test is done with it, so that its id cannot pass to another process.
        sys.stdin.readline()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    main()
