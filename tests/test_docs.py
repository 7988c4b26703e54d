"""The manual's commands are run, and its links, options and examples are checked against the product."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from desktop_chat.cli.commands import cli
from desktop_chat.qt.manual import anchor_of
from tests.support.commands import CHECKOUT, server_variables, started
from tests.support.driving import database
from tests.support.logs import BROKEN
from tests.support.replies import Reply, call

PAGES = {
    page: MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    for page in (CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md")))
}
PROGRAM = re.compile(r"^(?:\.venv/bin/)?desktop-chat(?= |$)")


def fences(language):
    return [
        (page.name, token.content)
        for page, tokens in PAGES.items()
        for token in tokens
        if token.type == "fence" and token.info == language
    ]


def inline(page, *kinds):
    return [child for token in PAGES[page] for child in token.children or () if child.type in kinds]


SHOWN = [(name, line) for name, text in fences("sh") for line in text.splitlines()]
SESSIONS = {name: [line for page, line in SHOWN if page == name and PROGRAM.match(line)] for name, _ in SHOWN}
SESSIONS = {name: lines for name, lines in SESSIONS.items() if lines}


@pytest.fixture
def shell(server, tmp_path):
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))

    def run(line, code=0):
        ended = subprocess.run(
            ["sh", "-c", PROGRAM.sub("desktop-chat", line)],
            cwd=tmp_path,
            env=os.environ | server_variables(server) | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
        )
        assert ended.returncode == code, (line, ended.stdout, ended.stderr)
        return ended.stdout

    return run


def use_the_example_tool(body):
    if any(tool["name"] == "price" for tool in body["tools"]) and len(body["messages"]) == 1:
        return Reply(call("price", {"item": "tea", "count": 2}))
    return Reply("Done.")


@pytest.mark.parametrize("page", SESSIONS)
def test_commands_run_as_shown(page, shell, server, home, tmp_path):
    (tmp_path / "request.json").write_text(json.dumps(BROKEN))
    (tmp_path / "tools.py").write_text(dict(fences("python"))["own-tools.md"])
    server.respond = use_the_example_tool
    shell("desktop-chat ask 'Two teas?' --tools tools.py --yes")
    assert server.requests[-1].body["messages"][-1]["content"][0]["content"][0]["text"] == "5.0"
    (conversation,) = json.loads(shell("desktop-chat list --json"))
    (backup,) = (home / "backups").glob("*.db")
    examples = {r"\bID\b": conversation["id"], "3fa2": conversation["id"][:4], r"\S+Z\.db": backup.name}
    for line in SESSIONS[page]:
        for example, real in examples.items():
            line = re.sub(example, real, line)
        if " restore " in line:
            with database(home) as db:
                db.executescript("PRAGMA foreign_keys = ON; DELETE FROM conversations")
        # `open` would not return unless a window is there to take the file.
        with started(server) if " open " in line else nullcontext() as window:
            while window and window.poll() is None and not (home / "window.lock").exists():
                time.sleep(0.05)
            shell(line, code=int(" check " in line and "--fix" not in line))
    assert server.rejections == []


def test_other_commands_name_files_and_modules_that_exist():
    """They install, build or measure, which takes minutes: docs/building.md says how those are tried."""
    for _, line in SHOWN:
        words = shlex.split(line, comments=True)
        paths = [word for word in words if word.startswith(("packaging/", "tests/", ".ci/"))]
        paths += [word.replace(".", "/") for word in words if word.startswith("tests.")]
        for path in paths:
            assert (CHECKOUT / path).exists() or (CHECKOUT / f"{path}.py").exists(), line


def options_of(command):
    return {
        name
        for option in command.get_params(click.Context(command))
        for name in (*option.opts, *option.secondary_opts)
        if name.startswith("-")
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_in_the_text_exist(page):
    for span in inline(page, "code_inline"):
        if named := re.match(r"desktop-chat ([a-z]+)\b(.*)", span.content):
            assert set(re.findall(r"(?<![\w-])--?[a-z-]+", named[2])) <= options_of(cli.commands[named[1]])


@pytest.mark.parametrize("name", [name for name, command in cli.commands.items() if not command.hidden])
def test_every_command_and_option_is_in_the_manual(name):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert f"desktop-chat {name}" in (CHECKOUT / "docs" / "cli.md").read_text(encoding="utf-8")
    for option in cli.commands[name].params:
        if isinstance(option, click.Option) and not option.hidden:
            assert any(re.search(rf"(?<![\w-]){flag}\b", manual) for flag in option.opts), option.opts


def anchors(page):
    tokens = PAGES[page]
    titles = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return set(map(anchor_of, titles))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in inline(page, "link_open", "image"):
        name, _, anchor = (link.attrGet("href") or link.attrGet("src")).partition("#")
        if "://" not in name:
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), name
            assert not anchor or anchor in anchors(target), (name, anchor)


def test_the_readme_lists_every_page():
    readme, *manual = PAGES
    linked = {link.attrGet("href") for link in inline(readme, "link_open")}
    assert {f"docs/{page.name}" for page in manual} <= linked


def test_the_example_settings_are_read(shell, home):
    (home / "settings.toml").write_text(dict(fences("toml"))["providers.md"])
    assert shell("desktop-chat ask --profile Sample Go").strip()
