import json
import os

import pytest

from tests.support.commands import finished, started
from tests.support.logs import BROKEN
from tests.support.replies import HttpError, Reply, call, thinking

TOOL = '''
from pathlib import Path

def weather(city: str) -> str:
    """The weather."""
    Path(__file__).with_suffix(".ran").touch()
    return "{} in " + city
'''


def weather(*cities):
    return Reply(thinking("Hm."), *(call("weather", {"city": city}) for city in cities))


@pytest.fixture
def tools(tmp_path):
    path = tmp_path / "tools.py"
    path.write_text(TOOL.format("Sun"))
    return path


@pytest.fixture
def flags():
    return []


@pytest.fixture
def recorded(run, server, tools, flags):
    os.environ.update(
        server.aws.variables, AWS_ENDPOINT_URL_BEDROCK_RUNTIME=server.url, AWS_REGION="us-east-1"
    )
    server.script(weather("Oslo", "Rome"), weather("Bern"), Reply("Fine."))
    assert run("ask", "Weather?", "--tools", str(tools), "--yes", *flags).exit_code == 0
    tools.with_suffix(".ran").unlink()
    return json.loads(run("list", "--json").stdout)[0]["id"]


def test_an_archive_is_a_regression_test(run, server, tools, recorded, tmp_path, monkeypatch):
    archive = str(tmp_path / "chat.json")
    assert run("export", recorded, "--format", "archive", "-o", archive).exit_code == 0
    monkeypatch.setenv("DESKTOP_CHAT_HOME", str(tmp_path / "ci"))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    arguments = ("replay", archive, "--tools", str(tools), "--yes")
    same = run(*arguments)
    assert (same.exit_code, same.stdout) == (0, "3 calls replayed, 0 changed.\n")
    tools.write_text(TOOL.format("Rain"))
    for _ in range(2):
        changed = run(*arguments)
        assert changed.exit_code == 1 and "3 changed" in changed.stdout
        assert "- Sun in Oslo\n+ Rain in Oslo" in changed.stdout
    assert len(server.requests) == 3 and len(json.loads(run("list", "--json").stdout)) == 1


def test_without_a_terminal_calls_are_denied(server, tools, recorded):
    with started(server, "replay", recorded, "--tools", str(tools)) as process:
        code, output, errors = finished(process)
    assert code == 1 and output.count("+ ✕ Denied") == 3 and "--yes" in errors
    assert not tools.with_suffix(".ran").exists() and len(server.requests) == 3


@pytest.mark.parametrize("flags", [[], ["--provider", "bedrock"]])
def test_live_runs_are_grouped_and_run_no_tool(run, server, tools, recorded):
    before = run("export", recorded).stdout
    same = [weather("Rome", "Oslo"), weather("Bern"), Reply("Good.")]
    server.script(*same, weather("Paris"), *same, Reply("No idea."))
    result = run("replay", recorded, "--live", "-n", "4", "--system", "Be brief.")
    assert result.exit_code == 1
    for words in ("2 of 4: as recorded", "1 of 4: different", 'result for weather(city: "Paris")', "Cost: "):
        assert words in result.stdout
    body = json.dumps(server.requests[4].body)
    assert "Be brief." in body and "Sun in Rome" in body and "The weather." in body
    assert run("export", recorded).stdout == before
    assert len(json.loads(run("export", recorded, "--format", "har").stdout)["log"]["entries"]) == 11
    server.script(*same)
    assert run("replay", recorded, "--live", "--tools", str(tools), "--yes").exit_code == 0
    assert not tools.with_suffix(".ran").exists()
    server.script(HttpError(400, "invalid_request_error", "Refused"))
    assert "1 of 1: stopped" in run("replay", recorded, "--live", "-n", "3").stdout


def test_a_log_with_an_unanswered_call_is_replayed(run, server, tmp_path):
    log, tools = tmp_path / "log.json", tmp_path / "orders.py"
    log.write_text(json.dumps(BROKEN))
    tools.write_text('def orders() -> str:\n    """Finds an order."""\n    return "b is shipped"\n')
    result = run("replay", str(log), "--tools", str(tools), "--yes")
    assert (result.exit_code, result.stdout) == (0, "2 calls replayed, 0 changed.\n")
    assert "1 call had no recorded result" in result.stderr and not server.requests
    server.script(Reply(call("orders")), Reply("Shipped."))
    assert "1 of 1: different" in run("replay", str(log), "--live").stdout
    assert "b is shipped" in json.dumps(server.requests[-1].body)


def test_wrong_calls(run, tools):
    for arguments in (["nothing"], ["missing.json"], [str(tools)], ["x", "-n", "2"]):
        assert run("replay", *arguments).exit_code == 2
