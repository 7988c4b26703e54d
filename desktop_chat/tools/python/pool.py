"""The workers that hold one version of a file. Each running call has a process to itself."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from desktop_chat.tools.protocol import ToolError
from desktop_chat.tools.python.definitions import Step
from desktop_chat.tools.python.worker import Json, Listener, Worker

LOAD_SECONDS = 60
MAX_WORKERS = 16
MAX_KEPT_WORKERS = 4


class Pool:
    def __init__(
        self,
        path: Path,
        text: str,
        steps: list[Step] | None,
        *,
        python: str,
        folder: Path,
        environment: dict[str, str],
        log: Listener,
    ) -> None:
        # Later workers get this text too, and not what the file may hold by then.
        positions = None if steps is None else [(step.index, step.alias) for step in steps]
        self._load_request = {"path": str(path), "text": text, "steps": positions}
        self._path = path
        self._python = python
        self._folder = folder
        self._environment = environment
        self._log = log
        self._workers: list[Worker] = []
        self._busy: set[Worker] = set()
        self._room = asyncio.Semaphore(MAX_WORKERS)
        self._kept = MAX_KEPT_WORKERS
        self._is_closed = False

    @property
    def is_empty(self) -> bool:
        return not self._workers

    async def open(self) -> Json:
        """Starts the first worker, and returns what it found in the file."""
        async with self._lease() as worker:
            return await self._load(worker)

    async def call(self, name: str, arguments: Json, log: Listener) -> Json:
        async with self._lease() as worker:
            if not worker.is_alive:
                await self._load(worker)
            return await worker.ask({"name": name, "arguments": arguments}, log)

    async def retire(self) -> None:
        """Ends the idle workers now, and the others when their calls return."""
        self._kept = 0
        await self._end([worker for worker in self._workers if worker not in self._busy])

    async def close(self) -> None:
        self._is_closed = True
        await self._end(self._workers.copy())

    @asynccontextmanager
    async def _lease(self) -> AsyncIterator[Worker]:
        async with self._room:
            if self._is_closed:
                raise ToolError(f"{self._path.name} was stopped.")
            # Always the oldest, so that calls made one after another share the module's variables.
            worker = next((each for each in self._workers if each.is_alive and each not in self._busy), None)
            if worker is None:
                self._workers.append(worker := Worker(self._log))
            self._busy.add(worker)
            is_reusable = False
            try:
                yield worker
                is_reusable = worker in [each for each in self._workers if each.is_alive][: self._kept]
            finally:
                self._busy.remove(worker)
                if not is_reusable:
                    await self._end([worker])

    async def _load(self, worker: Worker) -> Json:
        try:
            async with asyncio.timeout(LOAD_SECONDS):
                await worker.start(
                    self._python, self._folder, cwd=self._path.parent, environment=self._environment
                )
                reply = await worker.ask(self._load_request, self._log)
        except TimeoutError as error:
            raise ToolError(f"{self._path.name} did not load within {LOAD_SECONDS} seconds.") from error
        except ToolError as error:
            raise ToolError(f"{self._path.name} did not load on {self._python}. {error}") from error
        if "error" in reply:
            raise ToolError(reply["error"])
        return reply

    async def _end(self, workers: list[Worker]) -> None:
        for worker in workers:
            worker.kill()
        for worker in workers:
            await worker.close()
        self._workers = [each for each in self._workers if each not in workers]
