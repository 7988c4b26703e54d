"""`check`, `import`, and exporting what was imported."""

import json

import pytest

from desktop_chat.conversation.options import DEFAULT_MODEL
from desktop_chat.formats.reading import read_logs
from desktop_chat.workspace.exports import export_text
from desktop_chat.workspace.importing import import_file
from desktop_chat.workspace.log_import import repair
from tests.support.commands import finished, started
from tests.support.driving import runs
from tests.support.logs import BROKEN, asks, request, result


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


SPLIT = request(asks("a", "b"), *({"role": "user", "content": [result(id_)]} for id_ in "ab"))
AS_VALUE = request(asks("a"), {"role": "user", "content": [{**result("a"), "content": {"sent": True}}]})
CONVERSE = {"modelId": "us.anthropic.claude-haiku-4-5", "messages": [{"role": "user", "content": "Hi"}]}


def imported(server, body):
    return json.loads(run(server, "import", "-", "--json", typed=json.dumps(body))[1])[0]["id"]


@pytest.mark.parametrize(("body", "path"), [(BROKEN, "/v1/messages"), (CONVERSE, "haiku-4-5/converse")])
def test_a_script_repeats_the_logs_own_request(server, body, path):
    script = run(server, "export", imported(server, body), "--format", "curl")[1]
    sent = json.loads(script.split("<<'JSON'")[1].removesuffix("JSON\n"))
    assert path in script and sent == {name: value for name, value in body.items() if name != "modelId"}


def test_results_in_messages_of_their_own_reach_their_calls(server):
    assert run(server, "ask", "Go", "--continue", imported(server, SPLIT))[0] == 0
    sent = server.requests[-1].body["messages"][2]["content"][:2]
    assert [(block["tool_use_id"], block["content"][0]["text"]) for block in sent] == [
        (id_, f"{id_} is shipped") for id_ in "ab"
    ]


@pytest.mark.parametrize(
    ("body", "returned", "code"), [(SPLIT, "a is shipped", 1), (AS_VALUE, {"sent": True}, 0)]
)
def test_replay_compares_results_however_the_log_holds_them(server, tmp_path, body, returned, code):
    (tmp_path / "mine.py").write_text(f"def orders():\n    return {returned!r}\n")
    ended = run(server, "replay", imported(server, body), "--tools", str(tmp_path / "mine.py"), "--yes")
    assert ended[0] == code and f"{code} changed" in ended[1]


def test_fix_answers_a_final_response_and_keeps_a_result_under_a_wrong_role(server):
    asked = request(asks("a"), {"role": "tool", "tool_use_id": "a", "content": "Shipped"})
    response = {**asks("b"), "type": "message", "stop_reason": "tool_use"}
    fixed = run(server, "check", "-", "--fix", typed=f"{json.dumps(asked)}\n{json.dumps(response)}")[1]
    messages = json.loads(fixed)["messages"]
    assert messages[2]["content"][0]["content"] == [{"type": "text", "text": "Shipped"}]
    assert len(messages) == 5 and run(server, "check", "-", typed=fixed)[0] == 0


def test_check_does_not_take_an_archive_for_a_request(server):
    archive = run(server, "export", imported(server, BROKEN), "--format", "archive")[1]
    code, _, errors = run(server, "check", "-", typed=archive)
    assert code == 2 and "is an archive" in errors


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("TypeError: Object of type ToolUseBlock is not JSON serializable", "to_dict()"),
        ("AttributeError: 'ToolUseBlock' object has no attribute 'text'", "each block's type"),
        ("KeyError: 'city'", "your program's error, not the API's: KeyError: 'city'"),
    ],
)
def test_a_traceback_with_no_api_error_is_explained(server, error, advice):
    traceback = f'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n{error}\n'
    assert advice in run(server, "check", "-", typed=traceback)[1]


async def test_a_repair_takes_the_model_that_its_difference_shows(workspace, tmp_path):
    (tmp_path / "log.json").write_text(json.dumps({**BROKEN, "model": "claude-sonnet-4-5"}))
    chat = workspace.open(*await import_file(workspace, tmp_path / "log.json"))
    await repair(chat)
    await chat.settled()
    assert chat.options.model == DEFAULT_MODEL and DEFAULT_MODEL in chat.conversation.origin.repair_diff
