"""Whatever a tool does to its process, on asyncio's loop and on Qt's."""

import asyncio
import gc
import os
import subprocess
import sys

import psutil
import pytest

from desktop_chat.qt.event_loop import qt_runner
from desktop_chat.tools.output import MAX_LOG_CHARACTERS
from tests.tools.python.files import WORKER, Log, call, failure, is_running, until

TOOLS = """
    import asyncio, ctypes, os, pathlib, re, subprocess, sys, time

    def pid(): return os.getpid()
    def leave(): sys.exit(3)
    def vanish(): print("last words"); os._exit(7)
    def crash(): ctypes.memset(0, 0, 1)
    def ask(): return input("Name? ")
    def fail(): raise KeyError("city")
    def variable(name): return os.environ.get(name)

    def flood():
        while True:
            print("x" * 10_000)

    def talk():
        print("python é")
        os.write(1, b"descriptor\\n")
        ctypes.CDLL("msvcrt" if os.name == "nt" else None).puts(b"from C")
        subprocess.run([sys.executable, "-c", "print('child')"])

    def hang():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(200)"])
        print(os.getpid(), child.pid, "started")
        re.match("(a+)+$", "a" * 99 + "b")  # Holds the GIL.

    async def wait_for(name):
        print("waiting")
        while not pathlib.Path(name).exists():
            await asyncio.sleep(0.01)
        return "released"
"""


@pytest.fixture(params=["asyncio", "qasync"])
def runner(request, loop_errors, monkeypatch):
    # pytest-qt spins Qt between a test's phases, which would step tasks while their loop is not running.
    monkeypatch.setattr("pytestqt.plugin._process_events", lambda: None)
    is_qt = request.param == "qasync"
    with qt_runner(request.getfixturevalue("qapp")) if is_qt else asyncio.Runner() as loop_runner:
        loop_runner.get_loop().set_exception_handler(lambda _, context: loop_errors.append(context))
        yield loop_runner
        if is_qt:
            # Or another test's thread would free this loop's Qt objects, which crashes.
            gc.collect()
            gc.freeze()


async def started(source, name, word, /, **arguments):
    log = Log()
    task = asyncio.create_task(call(source, name, log, **arguments))
    await until(lambda: word in log.text)
    return task, log


async def test_an_exception_or_exit_leaves_the_process_warm(files):
    source = await files.load(TOOLS)
    pid, log = await call(source, "pid"), Log()
    assert await failure(source, "fail", log) == "KeyError: 'city'"
    assert 'raise KeyError("city")' in log.text
    assert "python_worker" not in log.text
    assert await failure(source, "leave") == "SystemExit: 3"
    assert "no terminal" in await failure(source, "ask")
    assert await call(source, "pid") == pid != os.getpid()


async def test_a_crash_harms_neither_its_sibling_nor_later_calls(files):
    source = await files.load(TOOLS)
    sibling, _ = await started(source, "wait_for", "waiting", name="go")
    log = Log()
    assert "exit code 7" in await failure(source, "vanish", log)
    assert log.text == "last words\n"
    assert await failure(source, "crash", log)
    assert "in crash" in log.text
    assert await call(source, "pid")
    (files.folder / "go").touch()
    assert await sibling == "released"


async def test_every_kind_of_print_reaches_its_own_call(files):
    source = await files.load(TOOLS)
    log, later = Log(), Log()
    await call(source, "talk", log)
    await call(source, "pid", later)
    assert (log.text, later, source.log) == ("python é\ndescriptor\nfrom C\nchild\n", [], "")


async def test_endless_printing_comes_in_bounded_batches(files):
    source = await files.load(TOOLS)
    task, log = await started(source, "flood", "x")
    await until(lambda: len(log) > 1)
    task.cancel()
    await asyncio.wait([task])
    assert max(map(len, log)) < MAX_LOG_CHARACTERS + 100
    assert source.log == ""
    assert await call(source, "pid")


@pytest.mark.parametrize("ending", ["cancel", "stop"])
async def test_ending_a_call_ends_all_that_it_started(files, ending):
    source = await files.load(TOOLS)
    task, log = await started(source, "hang", "started")
    worker, child = map(int, log.text.split()[:2])
    if ending == "cancel":
        task.cancel()
    else:
        await source.stop()
    await asyncio.wait([task])
    assert task.cancelled() or "ended" in str(task.exception())
    assert not is_running(worker)
    await until(lambda: not is_running(child))


async def test_stop_interrupts_a_file_that_never_loads(files):
    files.save("import os, time\nprint(os.getpid(), 'loading')\ntime.sleep(200)")
    source = files.source()
    starting = asyncio.create_task(source.start())
    await until(lambda: "loading" in source.log)
    await source.stop()
    await starting
    assert source.state == "stopped"
    assert not is_running(int(source.log.split()[0]))


async def test_only_granted_credentials_are_inherited(files):
    os.environ.update(ANTHROPIC_API_KEY="granted", AWS_SECRET_ACCESS_KEY="kept")  # `home` restores them.
    source = await files.load(TOOLS, granted=("ANTHROPIC_API_KEY",))
    assert await call(source, "variable", name="ANTHROPIC_API_KEY") == "granted"
    assert await call(source, "variable", name="AWS_SECRET_ACCESS_KEY") is None


APP = """
import asyncio, pathlib, sys, types
from desktop_chat.tools.python.source import PythonFile

async def main(path, worker):
    source = PythonFile(path, interpreter="", definitions_only=False, granted=(), worker=worker, changed=int)
    await source.start()
    hang = next(tool for tool in source.tools if tool.name == "hang")
    await hang.run({}, types.SimpleNamespace(log=lambda text: print(text, flush=True)))

asyncio.run(main(*map(pathlib.Path, sys.argv[1:])))
"""


@pytest.mark.parametrize("runner", ["asyncio"], indirect=True)
def test_no_process_outlives_a_killed_app(files, runner):
    files.save(TOOLS)
    with subprocess.Popen([sys.executable, "-c", APP, files.path, WORKER], stdout=subprocess.PIPE) as app:
        app.stdout.readline()
        pids = [child.pid for child in psutil.Process(app.pid).children(recursive=True)]
        app.kill()
    assert len(pids) >= 2
    runner.run(asyncio.wait_for(until(lambda: not any(map(is_running, pids))), 60))
