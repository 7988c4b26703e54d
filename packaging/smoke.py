"""Proves that an installed Desktop Chat works, through real tool loops on loopback and in a scratch home.

usage: python packaging/smoke.py [--platform NAME] [--keychain] -- COMMAND...
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import trustme

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from tests.support.api_server import ApiServer  # noqa: E402
from tests.support.files import pdf, picture  # noqa: E402
from tests.support.isolation import isolated_environment  # noqa: E402
from tests.support.logs import BROKEN  # noqa: E402
from tests.support.replies import Reply, call  # noqa: E402
from tests.support.wiki_server import WikiServer  # noqa: E402

PATIENCE_SECONDS = 120
WORDS = "hội thoại 配乐"
TOOL_FILE = '''
import csv, sqlite3, statistics, xml.etree.ElementTree

def average(numbers: list[float], label: str) -> str:
    """The mean of some numbers."""
    print("Working on", label)
    return f"{label}: {statistics.mean(numbers)}"
'''


class Smoke:
    def __init__(self, command: list[str], folder: Path, platform: str) -> None:
        self.command, self.folder = command, folder
        shutil.copytree(HERE / "smoke_scripts", folder, dirs_exist_ok=True)
        self.environment = isolated_environment(folder) | {
            "QT_QPA_PLATFORM": platform,
            "LD_LIBRARY_PATH": "/users/own",
        }
        for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PYTHONPATH"):
            self.environment.pop(name, None)

    def run(self, *arguments: object, code: int = 0) -> str:
        ended = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
        require(
            ended.returncode == code,
            f"{arguments} exited with {ended.returncode}: {ended.stdout}{ended.stderr}",
        )
        return ended.stdout

    def file(self, name: str, content: str | bytes) -> Path:
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name

    def loop(self, server: Any, calls: list[Any], *flags: object) -> list[str]:
        """The results that the server got for these calls."""
        server.script(Reply(*calls), Reply(f"Done: {WORDS}"))
        require(self.run("ask", WORDS, *flags).strip() == f"Done: {WORDS}", "The answer is wrong")
        require(not server.rejections, server.rejections)
        results = server.requests[-1].body["messages"][-1]["content"]
        require(not any(result.get("is_error") for result in results), results)
        return [json.dumps(result["content"], ensure_ascii=False) for result in results]


def require(condition: object, fault: object) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {fault}")


def sample(smoke: Smoke, server: Any) -> None:
    require(smoke.run("ask", "--profile", "Sample", "Go").strip(), "The sample gave no answer")


def tls_and_both_providers(smoke: Smoke, server: Any) -> None:
    calls = [
        call("calculate", {"expression": "6 * 7"}),
        call("get_current_datetime", {"timezone": "Asia/Tokyo"}),
        call("get_article", {"search_term": "Christopher Nolan"}),
    ]
    for provider in ("anthropic", "bedrock"):
        results = smoke.loop(server, calls, "--provider", provider)
        require(all(map(str.__contains__, results, ("42", "JST", "Academy Awards"), strict=True)), results)
        require(server.requests[-1].provider == provider, f"{provider} was not used")
    require(json.loads(smoke.run("list", "--json"))[0]["cost"] > 0, "No price was found")
    trusted = smoke.environment.pop("SSL_CERT_FILE")
    smoke.run("ask", "An unknown authority must be refused", code=1)
    smoke.environment["SSL_CERT_FILE"] = trusted


def python_tools(smoke: Smoke, server: Any) -> None:
    calls = [call("average", {"numbers": [1, 2, 6], "label": WORDS})]
    (result,) = smoke.loop(server, calls, "--yes", "--tools", smoke.file("my tools.py", TOOL_FILE))
    require(f"{WORDS}: 3" in result, result)


def mcp_servers(smoke: Smoke, server: Any) -> None:
    """The second "server" is the system's shell, which only writes down its environment."""
    python = smoke.run("-u", smoke.file("where.py", "import sys; print(sys.executable)")).strip()
    shell = ["cmd", "/c", "set>given.txt"] if python.endswith(".exe") else ["sh", "-c", "env >given.txt"]
    servers = {
        "echo": {"command": python, "args": ["-u", str(smoke.folder / "mcp_echo.py")]},
        "shell": {"command": shell[0], "args": shell[1:], "cwd": str(smoke.folder)},
    }
    config = smoke.file("mcp.json", json.dumps({"mcpServers": servers}))
    (result,) = smoke.loop(server, [call("echo", {"text": WORDS})], "--yes", "--mcp", config)
    require(WORDS in result, result)
    given = (smoke.folder / "given.txt").read_text(errors="replace")
    if sys.platform != "darwin":  # macOS hides that variable from its own shell.
        require(
            "LD_LIBRARY_PATH=/users/own" in given.splitlines(), "The server lacks the user's library path"
        )
    leaks = [line for line in given.splitlines() if any(s in line for s in ("_internal", "_PYI", server.key))]
    require(not leaks, leaks)


def attachments_search_and_logs(smoke: Smoke, server: Any) -> None:
    files = {"a.pdf": pdf(), "b.webp": picture((3000, 90), "WEBP"), "c.txt": "Zoë".encode("cp1252")}
    flags = [part for item in files.items() for part in ("--attach", smoke.file(*item))]
    smoke.loop(server, [call("calculate", {"expression": "1"})], *flags)
    require(json.loads(smoke.run("search", "hoi thoai", "--json")), "The search found nothing")
    require(
        "messages.1.content.0" in smoke.run("check", smoke.file("log.json", json.dumps(BROKEN)), code=1),
        "check",
    )
    smoke.run("export", "--all", "-o", smoke.folder / "all.zip")


def window(smoke: Smoke, server: Any) -> None:
    calls = [
        call("calculate", {"expression": "6 * 7"}),
        call("average", {"numbers": [1, 2, 6], "label": WORDS}),
        call("echo", {"text": WORDS}),
    ]
    server.script(Reply(*calls), Reply("```python\ndef f(): return 42\n```"))
    seen = json.loads(smoke.run("-u", smoke.folder / "use_window.py", smoke.folder / "log.json"))
    require(all(seen.values()), seen)
    results = server.requests[-1].body["messages"][-1]["content"]
    require(all(WORDS in str(result) and not result.get("is_error") for result in results[1:]), results)


def plain_launch(smoke: Smoke, server: Any) -> None:
    """A second launch ends well only once the first window has answered it."""
    (smoke.folder / "window.lock").unlink(missing_ok=True)
    with subprocess.Popen(smoke.command, env=smoke.environment, stdin=subprocess.DEVNULL) as first:
        try:
            while not (smoke.folder / "window.lock").exists():
                require(first.poll() is None, "The window did not open")
                time.sleep(0.1)
            smoke.run("open", json.loads(smoke.run("list", "--json"))[0]["id"])
            require(first.poll() is None, "The window has closed")
        finally:
            first.terminate()


def nothing_was_logged(log: Path) -> None:
    """But for notifications: the scratch session has no bus to show them on."""
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    require(all("Could not show a notification" in line for line in lines), "\n".join(lines))


def keychain(smoke: Smoke, *, is_real: bool) -> None:
    del smoke.environment["PYTHON_KEYRING_BACKEND"]
    if is_real:
        for name in ("DBUS_SESSION_BUS_ADDRESS", "HOME"):
            smoke.environment[name] = os.environ.get(name, "")
    smoke.run("-u", smoke.folder / "use_keychain.py", *["--real"] * is_real)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--platform", default="offscreen", help="Qt's, such as xcb, wayland, windows or cocoa"
    )
    parser.add_argument("--keychain", action="store_true", help="also write a dummy key to the real keychain")
    parser.add_argument("command", nargs="+")
    arguments, authority = parser.parse_args(), trustme.CA()
    with (
        tempfile.TemporaryDirectory(prefix="smoke tëst ", ignore_cleanup_errors=True) as folder,
        ApiServer(tls=authority) as server,
        WikiServer() as wiki,
    ):
        smoke = Smoke(arguments.command, Path(folder), arguments.platform)
        smoke.environment |= server.aws.variables | {
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": server.key,
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": server.url,
            "AWS_REGION": "us-east-1",
            "DESKTOP_CHAT_WIKIPEDIA_API": wiki.api_url,
            "SSL_CERT_FILE": str(smoke.file("authority.pem", authority.cert_pem.bytes())),
        }
        checks = (sample, tls_and_both_providers, python_tools, mcp_servers, attachments_search_and_logs)
        for check in (*checks, window, plain_launch):
            check(smoke, server)
            print(f"ok: {check.__name__.replace('_', ' ')}", flush=True)
        nothing_was_logged(smoke.folder / "desktop-chat.log")
        keychain(smoke, is_real=arguments.keychain)
        print("ok: keychain" if arguments.keychain else "ok: keychain back end (not used; see --keychain)")


if __name__ == "__main__":
    main()
