"""--tools, --mcp and approval, in a real process."""

import json
import os
import sys

import pytest

from tests.support.commands import finished, started
from tests.support.debugging import results_sent
from tests.support.mcp_server import stdio_config
from tests.support.replies import Reply, call


@pytest.fixture
def tools(tmp_path):
    path = tmp_path / "tools.py"
    path.write_text(
        'import os\n\ndef key():\n    return os.getenv("ANTHROPIC_API_KEY", "no key")\n\nprint(input())\n'
    )
    return str(path)


def ask(server, *arguments, **streams):
    with started(server, "ask", "Go", *arguments, **streams) as process:
        return finished(process)


def test_with_no_terminal_a_tool_is_denied_unless_yes_is_given(server, tools):
    server.script(Reply(call("key")), Reply("Done."), Reply(call("key")))
    code, _, errors = ask(server, "--tools", tools)
    assert (code, results_sent(server)[0][1]) == (0, True) and "Pass --yes" in errors
    assert "print(input())" in errors and "definitions only" in errors
    assert ask(server, "--tools", tools, "--yes")[0] == 0 and results_sent(server) == [("no key", False)]
    ask(server)
    assert len(server.requests[-1].body["tools"]) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_on_a_terminal_it_asks(server, tools):
    server.script(Reply(call("key"), call("key")))
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, b"n\ny\nn\n")
        code, _, errors = ask(server, "--tools", tools, stdin=terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert code == 0 and "Run key() from tools.py?" in errors
    assert [is_error for _, is_error in results_sent(server)] == [False, True]


def test_mcp_servers_are_shown_and_used(server, tmp_path):
    config = stdio_config()
    servers = {
        "demo": {"command": config.command, "args": config.args},
        "broken": {"command": "no-such-command"},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-16")
    server.script(Reply(call("echo", {"text": "hello"})))
    code, _, errors = ask(server, "--mcp", str(tmp_path / "mcp.json"), "--yes")
    assert (code, results_sent(server), server.rejections) == (0, [("hello", False)], [])
    assert "Runs: " in errors and "no-such-command" in errors.splitlines()[4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("def f(:\n", "line 1"),
        ("import no_such_package\ndef f(): return no_such_package\n", "no_such_package"),
    ],
)
def test_a_broken_file_is_a_wrong_call(server, tmp_path, text, cause):
    (tmp_path / "bad.py").write_text(text)
    code, _, errors = ask(server, "--tools", str(tmp_path / "bad.py"))
    assert (code, server.requests) == (2, []) and cause in errors
