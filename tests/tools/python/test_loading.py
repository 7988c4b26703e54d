"""Which tools a file gives, and what a save does."""

import asyncio
import sys
import venv
from pathlib import Path

from tests.tools.python.files import Log, call, failure, tool, until

TUTORIAL = """
    from __future__ import annotations
    import absent_sdk, math
    import only_for_main
    from dataclasses import dataclass

    client = absent_sdk.Client()
    RATES = {}
    RATES["a"] = math.pi
    unused = open("ran", "w")
    SCHEMA = {"type": "object", "properties": {"key": {"type": "string"}}}
    anything = [{"name": "rate", "description": "Written.", "input_schema": SCHEMA}]
    config = {"tools": [{"toolSpec": {"name": "area", "inputSchema": {"json": {"type": "object"}}}}]}

    @dataclass
    class Box:
        side: int

    def rate(key): "From the docstring."; return RATES[key]
    def area(box: Box): return box.side ** 2
    def helper(): pass
    def chat(text): return client.messages.create(text)

    while True:
        only_for_main.show(chat(input()))
"""
WRITES = "def write(code): open(__file__, 'w').write(code)\n"


def enabled(source):
    return {each.name: each.starts_enabled for each in source.tools}


async def test_only_the_files_own_public_functions_are_tools(files):
    (files.folder / "results.py").write_text("def shared(): return 'sibling'")
    source = await files.load("""
        import functools
        from results import shared
        class Thing: pass
        def _private(): pass
        def plain(): return shared()
        alias = plain
        @functools.lru_cache
        def cached(): pass
        if __name__ == "__main__":
            raise SystemExit
    """)
    assert enabled(source) == {"plain": True, "cached": True}
    assert tool(source, "plain").source == source.name == "mine.py"
    assert await call(source, "plain") == "sibling"


async def test_a_tutorial_gives_its_definitions_without_running(files):
    source = await files.load(TUTORIAL, definitions_only=True)
    assert (source.state, source.problem) == ("ready", "")
    assert enabled(source) == {"rate": True, "area": True, "helper": False}
    assert tool(source, "rate").description == "Written."
    assert tool(source, "area").input_schema == {"type": "object"}
    assert await call(source, "rate", key="a") > 3
    assert await call(source, "area", box={"side": 3}) == 9
    assert "only_for_main" not in source.log
    assert not (files.folder / "ran").exists()


async def test_a_tool_that_needs_a_missing_import_is_left_out_visibly(files):
    code = "import absent\ndef needs(): absent.go()\ndef fine(): pass\nprint(needs())"
    source = await files.load(code, definitions_only=True)
    assert enabled(source) == {"fine": True}
    assert all(part in source.problem for part in ("needs is left out", "absent", sys.executable))


async def test_a_virtual_environment_needs_nothing_of_ours(files):
    folder = files.folder / "env"
    venv.create(folder, symlinks=sys.platform != "win32")
    source = await files.load("\nimport anthropic", interpreter=str(folder))
    assert source.state == "failed"
    assert all(part in source.problem for part in ("line 1", "anthropic", str(folder)))
    files.save("import sys\ndef prefix(): return sys.prefix")
    await until(lambda: source.state == "ready")
    assert Path(await call(source, "prefix")) == folder


async def test_failures_to_start_are_explained(files):
    assert "No Python was found" in (await files.load("def a(): pass", interpreter="nowhere")).problem
    assert "no public function" in (await files.load("")).problem
    assert "exit code 4" in (await files.load("import os\nos._exit(4)")).problem


async def test_sdk_tools(files):
    source = await files.load("""
        from anthropic import beta_async_tool, beta_tool

        @beta_tool(name="sum")
        def add(a: int, b: int = 1) -> str:
            "Adds."
            return str(a + b)

        @beta_async_tool
        async def blocks() -> list:
            return [{"type": "text", "text": "hello"}]
    """)
    assert tool(source, "sum").description == "Adds."
    assert await call(source, "sum", a="3") == "4"
    assert (await call(source, "blocks")).content == [{"type": "text", "text": "hello"}]


async def test_a_call_right_after_a_save_uses_the_new_code(files):
    source = await files.load("def version(): return 1")
    before = tool(source, "version")
    files.save("def version(): return 2")
    assert await before.run({}, Log()) == 2
    assert tool(source, "version").fingerprint == before.fingerprint != ""
    files.save("def version():\n    return (")
    assert "line 2" in await failure(source, "version")
    assert source.state == "failed"
    files.path.unlink()
    assert "cannot be read" in await failure(source, "version")
    files.save("def version(): return 3")
    assert await call(source, "version") == 3
    assert (source.state, source.problem) == ("ready", "")


async def test_code_that_a_tool_wrote_waits_for_the_user(files):
    source = await files.load(WRITES + "def version(): return 1")
    await call(source, "write", code="def version(): return 2")
    assert source.state == "changed"
    # The second call needs a new process, which must get the old code too.
    assert await asyncio.gather(*(call(source, "version") for _ in range(3))) == [1, 1, 1]
    await source.start()
    assert await call(source, "version") == 2


async def test_a_main_program_added_later_waits_for_the_user(files):
    whole = await files.load("def version(): return 1")
    careful = await files.load("def version(): return 1", definitions_only=True)
    files.save("def version(): return 2\nprint('main')")
    assert (await call(whole, "version"), whole.state, whole.log) == (1, "changed", "")
    assert (await call(careful, "version"), careful.state, careful.log) == (2, "ready", "")
    await whole.start()
    assert whole.log == "main\n"
    files.save("def version(): return 3\nprint('main')")
    assert await call(whole, "version") == 3


async def test_a_call_cancelled_while_its_process_starts_harms_no_other(files):
    source = await files.load("import os\ndef end(): os._exit(1)\ndef fine(): return 1")
    await failure(source, "end")
    for turns in range(0, 60, 3):
        task = asyncio.create_task(call(source, "end"))
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    assert await call(source, "fine") == 1


async def test_a_tools_own_processes_do_not_run_a_main_program_that_was_left_out(files):
    code = """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        def _square(number): return number * number
        def squares(method=None):
            with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
                return list(pool.map(_square, range(3)))
        print("ran", file=open("ran", "w"))
    """
    source = await files.load(code, definitions_only=True)
    if sys.platform == "linux":
        assert await call(source, "squares") == [0, 1, 4]
    assert "BrokenProcessPool" in str(await failure(source, "squares", method="spawn"))
    assert not (files.folder / "ran").exists()


async def test_a_lazy_import_stays_lazy_when_only_definitions_are_loaded(files):
    code = """
        lazy import json, absent_library
        def dump(rarely=False): return absent_library.dump() if rarely else json.dumps([1])
        print(dump())
    """
    assert await call(await files.load(code, definitions_only=True), "dump") == "[1]"
