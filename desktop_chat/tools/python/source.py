"""A Python file as a source of tools: loads it, and reloads it when it is saved."""

import asyncio
import hashlib
import json
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path

from desktop_chat.tools.environment import child_environment
from desktop_chat.tools.output import appended_log
from desktop_chat.tools.protocol import Blocks, Report, SourceState, Tool, ToolError
from desktop_chat.tools.python.interpreter import find_interpreter
from desktop_chat.tools.python.listing import usable_tools
from desktop_chat.tools.python.pool import Pool
from desktop_chat.tools.python.survey import Survey, ToolFileError, read_content, survey_content
from desktop_chat.tools.python.worker import Json

POLL_SECONDS = 0.5


class PythonFile:
    """`definitions_only` matters only while the file has a main program: any other is imported whole."""

    def __init__(
        self,
        path: Path,
        *,
        interpreter: str,
        definitions_only: bool,
        granted: tuple[str, ...],
        worker: Path,
        changed: Callable[[], None],
    ) -> None:
        self.name = path.name
        self.state: SourceState = "stopped"
        self.problem = ""
        self.log = ""
        self.tools: list[Tool] = []
        self._path = path.absolute()
        self._interpreter = interpreter
        self._definitions_only = definitions_only
        self._granted = granted
        self._worker = worker.absolute()
        self._changed = changed
        self._pool: Pool | None = None
        self._retired: list[Pool] = []
        self._seen: bytes | str = b""
        self._may_run_main = False
        self._running = 0
        self._ran_since_look = False
        self._lock = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._watcher: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._set("starting")
        self._watcher = self._watcher or self._spawn(self._watch())
        await self._look(asked=True)

    async def stop(self) -> None:
        self._watcher = None
        tasks = self._tasks.copy()
        for task in tasks:
            task.cancel()
        pools = [*self._retired, *filter(None, [self._pool])]
        self._pool, self._retired, self.tools = None, [], []
        self._set("stopped")
        if tasks:
            await asyncio.wait(tasks)
        await asyncio.gather(*(pool.close() for pool in pools))

    async def _call(self, name: str, arguments: Json, report: Report) -> object:
        await self._look()
        if self._pool is None:
            raise ToolError(self.problem or f"{self.name} is not running.")
        self._running += 1
        self._ran_since_look = True
        try:
            reply = await self._pool.call(name, arguments, report.log)
        finally:
            self._running -= 1
            await self._look()
        if "error" in reply:
            raise ToolError(reply["error"])
        return Blocks(reply["blocks"], reply["is_error"]) if "blocks" in reply else reply["value"]

    async def _watch(self) -> None:
        # Comparing content sees every way of saving, on every file system, whatever its clock's grain.
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self._look()

    async def _look(self, *, asked: bool = False) -> None:
        """In a task of its own, which `stop` can end and an impatient caller cannot."""
        if self._watcher:
            await asyncio.wait([self._spawn(self._refresh(asked))])

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _refresh(self, asked: bool) -> None:
        async with self._lock:
            if self.state == "changed" and not asked:
                return
            tool_ran, self._ran_since_look = self._ran_since_look, self._running > 0
            content = await asyncio.to_thread(self._content)
            if asked or (content != self._seen and not tool_ran):
                self._seen = content
                await self._reload(content, asked)
            elif content != self._seen:
                # The model may have had a tool write this code.
                self._set("changed", f"{self.name} changed while one of its tools was running.")

    def _content(self) -> bytes | str:
        """The file's bytes, or why it cannot be read."""
        try:
            return read_content(self._path)
        except ToolFileError as error:
            return str(error)

    async def _reload(self, content: bytes | str, asked: bool) -> None:
        if asked:
            self._may_run_main = False
        try:
            if isinstance(content, str):
                raise ToolFileError(content)
            found = await asyncio.to_thread(survey_content, self._path, content)
            if found.main_program and not (self._definitions_only or asked or self._may_run_main):
                line, _ = found.main_program[0]
                self._set("changed", f"{self.name} now has a main program, from line {line}.")
                return
            self._may_run_main = bool(found.main_program)
            await self._load(found)
        except (ToolFileError, ToolError) as error:
            # The tools stay listed, so a slip in the editor does not change what the model is sent.
            await self._retire()
            self._set("failed", str(error))

    async def _load(self, found: Survey) -> None:
        self.log = ""
        self._set("starting")
        await self._retire()
        steps = found.definitions if self._definitions_only and found.main_program else None
        self._pool = Pool(
            self._path,
            found.text,
            steps,
            python=await asyncio.to_thread(find_interpreter, self._interpreter),
            folder=self._worker,
            environment=child_environment(self._granted),
            log=self._append_log,
        )
        entries, problem = usable_tools(self.name, found, await self._pool.open())
        self.tools = [self._tool(entry) for entry in entries]
        self._set("ready", problem)

    async def _retire(self) -> None:
        if pool := self._pool:
            self._pool = None
            self._retired = [*(each for each in self._retired if not each.is_empty), pool]
            await pool.retire()

    def _tool(self, entry: Json) -> Tool:
        identity = json.dumps([str(self._path), self._interpreter, entry["function"]])
        return Tool(
            entry["name"],
            entry["description"],
            entry["input_schema"],
            partial(self._call, entry["name"]),
            source=self.name,
            fingerprint=hashlib.sha256(identity.encode()).hexdigest(),
            starts_enabled=entry["starts_enabled"],
        )

    def _set(self, state: SourceState, problem: str = "") -> None:
        self.state, self.problem = state, problem
        self._changed()

    def _append_log(self, text: str) -> None:
        self.log = appended_log(self.log, text)
        self._changed()
