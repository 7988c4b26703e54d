"""What is measured of each feature."""

import asyncio
import json
import random
import statistics
import subprocess
import sys
import time

from desktop_chat.config.settings import Settings, SettingsFile
from desktop_chat.workspace.sources import FileEntry, ServerEntry
from tests.benchmarks.harness import Figure, scene, scratch_home, window
from tests.benchmarks.inputs import markdown, stored, varied_sentence, vocabulary
from tests.support.api_server import ApiServer
from tests.support.commands import CHECKOUT, MAIN, server_variables
from tests.support.driving import add_tool, database, runs, server_profile
from tests.support.isolation import isolated_environment
from tests.support.long_chats import sentence, store_long_chat
from tests.support.mcp_server import stdio_config
from tests.support.replies import Reply, call, thinking
from tests.support.wiki_server import WikiServer


def launch():
    def measure(home, kind, server):
        with window(home, kind, server=server) as probe:
            time.sleep(1.5)
            megabytes, before = probe.megabytes(), probe.cpu_seconds()
            time.sleep(10)
            return megabytes, probe.cpu_seconds() - before

    def seconds(home, kind, server):
        with window(home, kind, server=server) as probe:
            return probe.launch_seconds

    with scratch_home() as home, ApiServer() as server:
        # The first start makes the database and the font cache.
        with window(home, "application"):
            pass
        bare, ours = measure(home, "bare", server), measure(home, "application", server)
        pairs = [[seconds(home, kind, server) for kind in ("bare", "application")] for _ in range(7)]
    bare_launch, our_launch = map(statistics.median, zip(*pairs, strict=True))
    yield Figure("Launch to painted window", our_launch, "s", bare=bare_launch)
    yield Figure("Launch, against bare Qt", our_launch / bare_launch, "x", 2.5)
    yield Figure("Memory (PSS) at start", ours[0], "MB", 100, bare[0])
    yield Figure("Idle CPU in 10 s", ours[1], "s", 0.02, bare[1])


def scene_with(provider, name, server, variables=None):
    if provider == "anthropic":
        return scene(name, server=server, variables=variables)
    profile = server_profile(server, provider=provider)
    with scratch_home() as home:
        settings = Settings(profiles=(profile,), default_profile=profile.name)
        SettingsFile(home / "settings.toml").change(lambda _: settings)
        return scene(name, home=home, variables=server.aws.variables | (variables or {}))


def first_turn():
    result = _first_turn_with("anthropic")
    yield Figure("Memory (PSS) after a turn with tools", result["megabytes"], "MB", 190)
    yield Figure("Longest stall in the first turn, while the SDK loads", result["stall"], "ms", 50)
    yield Figure("Longest stall in the first Bedrock turn", _first_turn_with("bedrock")["stall"], "ms", 50)


def _first_turn_with(provider):
    with ApiServer() as server, WikiServer() as wiki:
        calls = [call("get_article", {"search_term": name}) for name in ("Christopher Nolan", "Ben Stiller")]
        server.script(Reply(thinking("Look both up."), *calls), Reply(markdown(2000), delay=0.004))
        return scene_with(provider, "first_turn", server, {"DESKTOP_CHAT_WIKIPEDIA_API": wiki.api_url})


def streaming():
    text = markdown(20_000)

    def measure(name, provider="anthropic"):
        with ApiServer() as server:
            server.script(Reply("Ready."), Reply(text, chunk=4, delay=0.002))
            return scene_with(provider, name, server)

    cpu, bedrock_cpu = measure("stream")["cpu"], measure("stream", "bedrock")["cpu"]
    yield Figure("Stream 20,000 characters, 5,000 deltas in 10 s", cpu, "CPU-s", 2.0)
    yield Figure("Longest stall in that stream", measure("stream_stalls")["stall"], "ms", 50)
    yield Figure("The same stream from Bedrock", bedrock_cpu, "CPU-s")
    yield Figure("Bedrock's stream, against Anthropic's", bedrock_cpu / cpu, "x", 1.25)


def opening():
    with scratch_home() as home:
        conversation_id = stored(home, lambda workspace: store_long_chat(workspace, 10_000, seed=None))
        result = scene("browse", conversation_id, home=home)
    yield Figure("Open a conversation of 10,000 messages", result["open"], "ms", 100)
    yield Figure("Scrolling frame in it, 99th percentile", result["scroll"], "ms", 16)
    yield Figure("Expand all its panels", result["expand"], "ms", 50)


def inspector():
    with scratch_home() as home:
        conversation_id = stored(home, lambda workspace: store_long_chat(workspace, 8000, seed=None))
        result = scene("inspect", conversation_id, home=home)
    yield Figure(f"Open the inspector on {result['calls']:,} calls", result["open"], "ms", 100)
    yield Figure("Longest stall going through its tabs", result["stall"], "ms", 50)


def commands():
    names = (
        *("Settings…", "Options…", "Spending…", "Backups…", "Tool bench", "From an MCP server…"),
        *("Add a breakpoint…", "Sample this turn's first request…", "Manual", "About Desktop Chat"),
        *("Zoom in", "Dark", "Compare branches…", "Replay with today's tools"),
        *("Open a log…", "Show or hide the inspector", "Zoom out", "Try the sample"),
    )

    async def fill(workspace):
        chat = workspace.open(await store_long_chat(workspace, 10_000, seed=None))
        await chat.send("A second branch", in_place_of=1)
        await chat.show_branch(10_000)
        return chat.id

    with scratch_home() as home, ApiServer() as server, WikiServer() as wiki:
        variables = server_variables(server) | {"DESKTOP_CHAT_WIKIPEDIA_API": wiki.api_url}
        conversation_id = stored(home, fill, variables)
        looks = scene("restyle", conversation_id, home=home, variables=variables)
        (home / "settings.toml").unlink(missing_ok=True)
        result = scene("commands", conversation_id, *names, home=home, variables=variables)
    for name in names:
        yield Figure(f"Longest stall at 10,000 messages in “{name.rstrip('…')}”", result[name], "ms", 50)
    yield Figure(
        "Longest stall in zooming with a call inspected and the tool bench open", looks["Zoom out"], "ms", 50
    )
    for name in ("Zoom in", "Dark"):
        yield Figure(f"From “{name}” until the new look is painted", looks[name], "ms")


def growth():
    """Real turns, each of whose requests repeats the history."""
    rng = random.Random()

    def rounds(count):
        async def fill(workspace):
            await workspace.accounts.save_profile(server_profile(server), key=server.key)
            add_tool(workspace, "fetch", lambda arguments: asyncio.sleep(0, sentence(rng, 800)))
            chat = workspace.new_chat()
            await chat.change_options(round_limit=count)
            await chat.send("Go")

        with scratch_home() as home:
            stored(home, fill)
            # Merging the search index frees pages in bursts, and later rounds fill them again.
            with database(home) as db:
                tables = "pragma_page_count, pragma_freelist_count, pragma_page_size"
                return db.execute(
                    f"SELECT (page_count - freelist_count) * page_size FROM {tables}"
                ).fetchone()[0]

    with ApiServer() as server:
        server.respond = lambda body: Reply(thinking(sentence(rng, 40)), call("fetch"))
        empty, half, whole = map(rounds, (1, 100, 200))
    yield Figure("Database in use after 200 rounds with 4 KB results", whole / 1e6, "MB")
    yield Figure("Growth in rounds 101 to 200, against 1 to 100", (whole - half) / (half - empty), "x", 1.1)


def own_tools():
    def per_call(home):
        """From the reply that asks for a call to the result, through the whole loop."""

        async def fill(workspace):
            await workspace.accounts.save_profile(server_profile(server), key=server.key)
            (home / "mine.py").write_text("def repeat(text: str):\n    return text\n")
            add_tool(workspace, "inside", lambda arguments: asyncio.sleep(0, arguments["text"]))
            for entry in (FileEntry(str(home / "mine.py")), ServerEntry(stdio_config())):
                await workspace.toolbox.add(entry)
            workspace.toolbox.allows_all = True
            chat = workspace.new_chat()
            await chat.change_options(round_limit=100)
            await chat.send("Go")
            return {
                name: 1000 * statistics.median(r.seconds for r in runs(chat) if r.tool == name)
                for name in names
            }

        names = ("inside", "repeat", "echo")
        with ApiServer() as server:
            server.script(*(Reply(call(name, {"text": "hello"})) for name in names * 20))
            return stored(home, fill)

    async def configure(workspace):
        for number in range(10):
            await workspace.toolbox.add(ServerEntry(stdio_config("--tools", "21", name=f"server{number}")))

    def launch_seconds(home):
        with window(home, "application") as probe:
            return probe.launch_seconds

    with scratch_home() as home, scratch_home() as plain, scratch_home() as loaded:
        times = per_call(home)
        stored(loaded, configure)
        without, with_servers = zip(
            *((launch_seconds(plain), launch_seconds(loaded)) for _ in range(7)), strict=True
        )
    yield Figure("Added to a warm call: Python file", times["repeat"] - times["inside"], "ms", 5)
    yield Figure("Added to a warm call: MCP over stdio", times["echo"] - times["inside"], "ms", 5)
    yield Figure(
        "Launch with 10 servers and 300 tools, against none", min(with_servers) / min(without), "x", 1.1
    )


def importing():
    rng = random.Random()

    def log(rounds):
        for number in range(rounds):
            asked = {
                "type": "tool_use",
                "id": f"toolu_{number}",
                "name": "read",
                "input": {"path": sentence(rng, 3)},
            }
            result = {
                "type": "tool_result",
                "tool_use_id": asked["id"],
                "content": sentence(rng, rng.randint(200, 1400)),
            }
            yield {"role": "user", "content": sentence(rng, 20)}
            yield {"role": "assistant", "content": [asked]}
            yield {"role": "user", "content": [result]}
            yield {"role": "assistant", "content": [{"type": "text", "text": sentence(rng, 80)}]}

    def seconds(rounds, *arguments):
        with scratch_home() as home:
            (home / "log.json").write_text(json.dumps(list(log(rounds))))
            command = [sys.executable, *MAIN, *arguments, str(home / "log.json")]
            start = time.perf_counter()
            subprocess.run(
                command, cwd=CHECKOUT, env=isolated_environment(home), check=True, capture_output=True
            )
            return time.perf_counter() - start, (home / "log.json").stat().st_size / 1e6

    (tenth, _), (whole, megabytes) = seconds(900, "import"), seconds(9000, "import")
    yield Figure(f"Import a {round(megabytes, -1):.0f} MB log of 36,000 messages", whole, "s", 5)
    yield Figure("The same, against a tenth of it", whole / tenth, "x", 11)


def searching():
    rng = random.Random()
    words = vocabulary()[0]
    # Each is typed letter by letter, and the commonest words are the hardest.
    queries = [
        "the result of",
        "e t a",
        *(" ".join(rng.sample(words[:rank], 2)) for rank in (100, 1000, 30_000) * 2),
    ]
    queries += [next(word for word in words if letter in word) for letter in "ộ的"]

    async def fill(workspace):
        sizes = [10_000, *[1000] * 40, *[40] * 1250]
        longest, *_ = [
            await store_long_chat(workspace, size, seed=None, sentence=varied_sentence) for size in sizes
        ]
        start = time.perf_counter()
        await workspace.searcher.catch_up()
        return longest, time.perf_counter() - start

    with scratch_home() as home:
        longest, seconds = stored(home, fill)
        result = scene("search", longest, *queries, home=home)
    yield Figure("Search 100,000 messages, key to painted results: median", result["median"], "ms", 50)
    yield Figure(f"The slowest of those {result['keys']} keys", result["slowest"], "ms", 50)
    yield Figure("Index those messages, in the background", seconds, "s")
    yield Figure("Find in a conversation of 10,000 messages: first key", result["first_find"], "ms")
    yield Figure("Find in it: later keys", result["find"], "ms")
    yield Figure("Find in it, newly opened and typed at 8 keys a second: last key", result["unwaited"], "ms")
    yield Figure("Longest stall in searching and finding", result["stall"], "ms", 50)


SUITES = (
    launch,
    first_turn,
    streaming,
    opening,
    inspector,
    commands,
    growth,
    own_tools,
    importing,
    searching,
)
