import json
import subprocess
import sys
from pathlib import Path

import pytest

from desktop_chat.tools.mcp.config import (
    McpConfigError,
    ServerConfig,
    describe,
    parse_config,
    usual_config_files,
    variables_read,
)
from desktop_chat.tools.mcp.variables import VariableError, expand

ENTRY = '{"command": "npx", "args": ["-y", "https://a.test/é, ]/*"]}'
FILES = ServerConfig("files", "npx", ("-y", "https://a.test/é, ]/*"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [
        '{"globalShortcut": "", "mcpServers": {"files": ENTRY}}',
        '// "Mine"\r\n{"inputs": [], "servers": {/* a\nb */ "files": ENTRY, // last\n},}',
        '{"editor.tabSize": 2, "mcp": {"servers": {"files": ENTRY}}}',
        '```json\n{\xa0"files": ENTRY}\n```',
        '"mcpServers": {"files": ENTRY}',
        '  "files": ENTRY,\n',
        '{"mcpServers": {"files": ENTRY, "off": {"command": "x", "disabled": true}}}',
    ],
)
def test_files_and_fragments(text, encoding):
    assert parse_config(text.replace("ENTRY", ENTRY).encode(encoding)) == [FILES]


def test_a_bare_entry_with_values_that_are_not_text():
    data = b'{"command": "x", "args": [80], "env": {"A": true, "B": null}, "cwd": null}'
    assert parse_config(data) == [ServerConfig("server", "x", ("80",), {"A": "true"})]


def test_projects_keep_their_folder_and_get_distinct_names():
    remote = {"type": "http", "url": "https://a.test", "headers": {"A": "b"}}
    project = {"mcpServers": {"s": {"command": "x"}, "off": remote}, "disabledMcpServers": ["off"]}
    data = json.dumps({"mcpServers": {"s": remote}, "projects": {"/p": project, "/q": {}}}).encode()
    assert parse_config(data) == [
        ServerConfig("s", url="https://a.test", headers={"A": "b"}),
        ServerConfig("s (/p)", "x", cwd="/p"),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'/* a\n*/ {\n "a": 1 "b"}', "line 3, column 9: Expecting ','"),
        (b'"a": {"command": "C:\\Users"}', r"line 1, column 21: .* Write each \\ in a path"),
        (b'{\n"a": "\xe9"}', "Line 2 is not UTF-8"),
        (b"", "No MCP server"),
        (b"[]", "must be a JSON object"),
        (b'{"mcpServers": {"a": {"args": []}}}', '"a" needs either'),
        (b'{"mcpServers": {"a": {"command": "x", "args": "-y"}}}', r'"a" has a wrong value.*\$\.args'),
    ],
)
def test_errors_name_the_cause_and_place(data, message):
    with pytest.raises(McpConfigError, match=message):
        parse_config(data)


def test_variables(monkeypatch):
    monkeypatch.setenv("A", "${B}")
    monkeypatch.setenv("EMPTY", "")
    text = "${A} ${env:A} ${B:-http://b} ${EMPTY:-c}${EMPTY} $A ${userHome}"
    config = ServerConfig("s", "x", (text, "${input:key}"), headers={"H": "${env:H}"})
    assert variables_read(config) == ["A", "B", "EMPTY", "H"]
    assert expand(text) == f"${{B}} ${{B}} http://b c $A {Path.home()}"
    with pytest.raises(VariableError, match="Only an editor"):
        expand("${workspaceFolder}")


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("--api-key|run-it|run-it", "--api-key|***|run-it"),
        ("--token=hunter2|-e|DB_PASSWORD=pw", "--token=***|-e|DB_PASSWORD=***"),
        ("--header|Authorization: Bearer hunter2", "--header|Authorization: Bearer ***"),
        ("postgres://me:hunter2@db/x|ghp_0123456789abcdefgh", "postgres://me:***@db/x|***"),
        ("-c|x --token hunter2;rm y", "-c|x --token ***;rm y"),
        ("--token|${TOKEN}|--no-auth|--port|80|a b", "--token|${TOKEN}|--no-auth|--port|80|a b"),
    ],
)
def test_a_described_command_hides_only_secrets(given, shown, monkeypatch):
    monkeypatch.setattr("shlex.join", "|".join)
    monkeypatch.setattr("subprocess.list2cmdline", "|".join)
    assert describe(ServerConfig("s", "run", tuple(given.split("|")))) == f"run|{shown}"


def test_descriptions_of_a_spaced_path_and_an_address():
    assert describe(ServerConfig("s", "run", ("a b",))) in ("run 'a b'", 'run "a b"')
    url = f"https://me:hunter2@a.test/s/{'a1' * 16}/mcp?apiKey=abcdef&page=2&token=${{T}}"
    shown = "https://me:***@a.test/s/***/mcp?apiKey=***&page=2&token=${T}"
    assert describe(ServerConfig("s", url=url, headers={"A": "hunter2"})) == shown


def test_only_existing_files_are_offered():
    path = Path.home() / ".claude.json"
    path.write_text("{}")
    assert usual_config_files() == [("Claude Code", path)]


def test_reading_a_configuration_does_not_load_the_library():
    code = "import sys, desktop_chat.tools.mcp.config; print('mcp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
