"""What is measured under load, and on the largest inputs."""

import asyncio
import json
import random
import statistics
import subprocess
import sys
import time
from itertools import cycle

from tests.benchmarks.harness import Figure, scene, scratch_home, window
from tests.benchmarks.inputs import markdown, stored, varied_sentence
from tests.support.api_server import ApiServer
from tests.support.commands import CHECKOUT, MAIN, server_variables
from tests.support.driving import add_tool
from tests.support.isolation import isolated_environment
from tests.support.logs import BROKEN
from tests.support.long_chats import sentence, store_long_chat
from tests.support.replies import Reply, call


def _long_chat(home, server, messages, result=None):
    async def fill(workspace):
        return await store_long_chat(workspace, messages, seed=None, result=result)

    return stored(home, fill, server_variables(server))


def many_conversations():
    async def fill(workspace):
        for _ in range(10_000):
            await store_long_chat(workspace, 4, seed=None, sentence=varied_sentence)

    def launch(home):
        with window(home, "application") as probe:
            return probe.launch_seconds

    def milliseconds(*arguments):
        start = time.perf_counter()
        command = [sys.executable, *MAIN, *arguments]
        ended = subprocess.run(command, cwd=CHECKOUT, env=isolated_environment(full), capture_output=True)
        assert ended.stdout and not ended.stderr
        return (time.perf_counter() - start) * 1000

    with scratch_home() as empty, scratch_home() as full:
        stored(full, fill)
        without, with_many = zip(*((launch(empty), launch(full)) for _ in range(6)), strict=True)
        yield Figure(
            "Launch with 10,000 conversations, against none", min(with_many) / min(without), "x", 1.1
        )
        (full / "log.json").write_text(json.dumps(BROKEN))
        for command in (["--help"], ["list"], ["search", "the result"], ["check", str(full / "log.json")]):
            median = statistics.median(milliseconds(*command) for _ in range(7))
            yield Figure(f"`{command[0]}`, with those stored", median, "ms", 150)


def under_load():
    with scratch_home() as home, ApiServer() as server:
        # Enough to fill the sidebar.
        for _ in range(20):
            _long_chat(home, server, 4)
        conversation_id = _long_chat(home, server, 10_000, "Found.")
        server.script(
            Reply(markdown(2000)), *(Reply(markdown(60_000), chunk=12, delay=0.02) for _ in range(3))
        )
        result = scene("stress_scenes.busy", conversation_id, home=home, server=server)
    for name, what in (
        ("key", "Keystroke to paint"),
        ("scroll", "Scrolling frame"),
        ("resize", "Resize step"),
    ):
        yield Figure(f"{what} at 10,000 messages with three streams, 99th percentile", result[name], "ms", 16)


def large_streams():
    rng = random.Random()
    kinds = {
        "200,000 characters": lambda share: Reply(markdown(int(200_000 * share)), chunk=40, delay=0.001),
        "a 5,000-line code block": lambda share: Reply(
            "```python\n"
            + "".join(f"x{n} = f({n}, 'text')  # {sentence(rng, 3)}\n" for n in range(int(5000 * share))),
            chunk=40,
            delay=0.001,
        ),
        "a 500-row table": lambda share: Reply(
            "|N|Name|Note|\n|-|-|-|\n"
            + "".join(f"|{n}|a{n}|{sentence(rng, 9)}|\n" for n in range(int(500 * share))),
            chunk=8,
            delay=0.001,
        ),
        "1 MB of tool arguments": lambda share: Reply(
            call(
                "save", {"rows": [{"id": n, "text": sentence(rng, 12)} for n in range(int(11_000 * share))]}
            ),
            chunk=200,
            delay=0.001,
        ),
    }
    shares = (0.5, 1, 0.5, 1, 0.5)
    for name, reply in kinds.items():
        with ApiServer() as server:
            # A call's result is answered at once.
            waiting = [Reply(markdown(2000), call("calculate", {"expression": "1"})), *map(reply, shares)]
            server.respond = lambda body, waiting=waiting: (
                waiting.pop(0) if len(body["messages"]) == 1 else Reply("Done.")
            )
            result = scene("stress_scenes.large_stream", str(len(shares)), server=server)
        yield Figure(f"Stream {name}: CPU, against half of it", result["whole"] / result["half"], "x", 2.2)
        yield Figure("Its longest stall", result["stall"], "ms", 50)


def large_results():
    rng = random.Random()

    def nested(depth):
        return {f"k{n}": nested(depth - 1) for n in range(3)} if depth else [sentence(rng, 6), rng.random()]

    deep = nested(11)
    for _ in range(60):
        deep = {"inner": deep}
    line = sentence(rng, 16)
    for name, text in (
        ("text", f"{line}\n" * (10_000_000 // len(line))),
        ("one line", line * (10_000_000 // len(line))),
        ("deep JSON", json.dumps(deep)),
    ):

        async def fill(workspace, text=text):
            add_tool(workspace, "fetch", lambda arguments: asyncio.sleep(0, text))
            chat = workspace.new_chat()
            await chat.send("Go")
            return chat.id

        with scratch_home() as home, ApiServer() as server:
            server.script(Reply(call("fetch")))
            conversation_id = stored(home, fill, server_variables(server))
            result = scene("stress_scenes.large_result", conversation_id, home=home)
        yield Figure(f"A 10 MB result, {name}: open its conversation", result["open"], "ms")
        yield Figure("Its first page", result["page"], "ms", 100)
        yield Figure("Its tree", result["tree"], "ms")
        yield Figure("The longest stall in all that", result["stall"], "ms", 50)


def to_the_wire():
    for name, messages, target in (("a short history", 0, 20), ("1,000 messages", 1000, 50)):
        with scratch_home() as home, ApiServer() as server:
            ids = [_long_chat(home, server, messages)] if messages else []
            replies = cycle([Reply(call("calculate", {"expression": "6 * 7"})), Reply("It is 42.")])
            server.respond = lambda body, replies=replies: next(replies)
            moments = scene("stress_scenes.wire", *ids, home=home, server=server)["moments"]
        waits = [
            (request.arrived - moment) * 1000
            for request, moment in zip(server.requests[2:], moments, strict=True)
        ]
        yield Figure(f"Enter to request on the wire, {name}", statistics.median(waits[::2]), "ms", target)
        if messages:
            yield Figure("The same, just after opening it", waits[0], "ms", target)
        yield Figure(f"Tool done to next request, {name}", statistics.median(waits[1::2]), "ms", target)


def long_run():
    rng = random.Random()
    with ApiServer() as server:
        calls = Reply(call("calculate", {"expression": "6 * 7"}), call("get_current_datetime"))
        replies = cycle([calls, Reply(f"{sentence(rng, 60)}\n```python\nx = 1\n```", chunk=60)])
        server.respond = lambda body: (server.requests.clear(), next(replies))[1]
        result = scene("stress_scenes.soak", server=server)
    for name in ("megabytes", "timers", "threads", "descriptors"):
        halfway, end = result[f"{name} halfway"], result[f"{name} at the end"]
        yield Figure(
            f"{name.capitalize().replace('Megabytes', 'Memory')} after 1,000 turns, against 500",
            end / halfway,
            "x",
            1.1,
        )


SUITES = (many_conversations, under_load, large_streams, large_results, to_the_wire, long_run)
