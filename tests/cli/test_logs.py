"""`check`, `import`, and exporting what was imported."""

import json

import pytest

from desktop_chat.formats.reading import read_logs
from desktop_chat.workspace.exports import export_text
from desktop_chat.workspace.importing import import_file
from tests.support.commands import finished, started
from tests.support.driving import runs
from tests.support.logs import BROKEN


def run(server, *arguments, typed=None):
    with started(server, *arguments) as process:
        return finished(process, typed)


def test_check_names_the_block_and_fix_prints_a_request_that_passes(server):
    code, output, _ = run(server, "check", "-", typed=json.dumps(BROKEN))
    assert code == 1 and "error: messages.1.content.0: " in output
    assert json.loads(run(server, "check", "-", "--json", typed=json.dumps(BROKEN))[1])["problems"][0][
        "mistake"
    ]
    code, fixed, _ = run(server, "check", "-", "--fix", typed=json.dumps(BROKEN))
    warned = json.dumps({**json.loads(fixed), "temperature": 1})
    code_after, output, _ = run(server, "check", "-", typed=warned)
    assert (code, code_after) == (0, 0) and "warning: temperature" in output


@pytest.mark.parametrize("command", ["check", "import"])
def test_unreadable_input_exits_with_2(server, tmp_path, command):
    (tmp_path / "notes.txt").write_text("[1,\n oops")
    code, _, errors = run(server, command, str(tmp_path / "notes.txt"))
    assert code == 2 and "notes.txt" in errors and "line 2" in errors
    assert run(server, command, str(tmp_path / "missing"))[0] == 2


def test_an_import_exports_unrepaired_and_asks_before_going_on(server):
    (summary,) = json.loads(run(server, "import", "-", "--json", typed=json.dumps(BROKEN))[1])
    assert json.loads(run(server, "export", summary["id"])[1]) == BROKEN
    converse = json.loads(run(server, "export", summary["id"], "--format", "converse")[1])
    assert len(converse["messages"][2]["content"]) == 1
    assert (run(server, "ask", "Go", "--continue", summary["id"])[0], server.requests) == (2, [])
    assert (run(server, "ask", "Go", "--continue", summary["id"], "--yes")[0], server.rejections) == (0, [])


async def test_a_broken_import_survives_the_archive(workspace, launcher, tmp_path):
    body = {
        **BROKEN,
        "messages": [*BROKEN["messages"], None, {"role": "tool", "content": [7, {"type": "tool_result"}]}],
    }
    (tmp_path / "log.json").write_text(json.dumps(body))
    (conversation_id,) = await import_file(workspace, tmp_path / "log.json")
    (tmp_path / "archive.json").write_text(await export_text(workspace, conversation_id, "archive"))
    elsewhere = launcher.open(tmp_path)
    (copy,) = await import_file(elsewhere, tmp_path / "archive.json")
    assert json.loads(await export_text(elsewhere, copy, "anthropic")) == body
    assert elsewhere.open(copy).conversation.origin == workspace.open(conversation_id).conversation.origin


async def test_every_recorded_request_and_log_imports_with_its_calls_and_results(workspace, recordings):
    paths = [*recordings.glob("*/request*.json"), *(recordings.parent / "logs").glob("*.jsonl")]
    calls = 0
    for path in paths:
        logs = read_logs(path.read_bytes(), path.name)
        for log, conversation_id in zip(logs, await import_file(workspace, path), strict=True):
            chat = workspace.open(conversation_id)
            assert json.loads(await export_text(workspace, conversation_id, log.dialect)) == log.body
            blocks = [b for m in log.body["messages"] if isinstance(m["content"], list) for b in m["content"]]
            answered = [
                b.get("tool_use_id") or b["toolResult"]["toolUseId"]
                for b in blocks
                if b.get("type") == "tool_result" or "toolResult" in b
            ]
            if not chat.conversation.origin.errors:
                assert sorted(each.call_id for each in runs(chat) if each.state == "done") == sorted(
                    answered
                ), path
                calls += len(answered)
    assert calls > 20
