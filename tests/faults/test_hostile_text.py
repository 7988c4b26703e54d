"""Hostile text at the command line."""

import json
import re

import pytest

from desktop_chat.workspace.exports import FORMATS
from tests.faults.hostile import markup, nested
from tests.support.api_events import encode_event
from tests.support.replies import HttpError, RawResponse, Reply, call

TEXT = markup("http://127.0.0.1:1")
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def test_no_command_prints_a_control_character(run, server, tmp_path):
    attached, log = tmp_path / "\x1b[2J.txt", tmp_path / "\x1b[2J.json"
    attached.write_text("\x1b[2J")
    use = {"type": "tool_use", "id": TEXT, "name": TEXT, "input": {TEXT: TEXT}}
    log.write_text(json.dumps([{"role": "user", "content": TEXT}, {"role": "assistant", "content": [use]}]))
    server.script(
        Reply(TEXT, call("calculate", {"expression": TEXT})), Reply(TEXT), HttpError(400, TEXT, TEXT)
    )
    results = [run("ask", TEXT, "--attach", str(attached), color=True)]
    id_ = run("list").stdout.split()[0]
    commands = [
        ("ask", "Go"),
        ("ask", "Go", "--attach", f"{attached}.missing"),
        ("import", str(log)),
        ("check", str(log)),
        ("check", str(log), "--fix"),
        ("check", str(log), "--json"),
        ("list",),
        ("list", "--json"),
        ("search", "bold"),
        ("search", "bold", "--json"),
        ("replay", id_),
        ("replay", str(log)),
        *(("export", id_, "--format", name) for name in FORMATS),
    ]
    results += [run(*command, color=True) for command in commands]
    assert "<b>bold</b>" in results[0].stdout
    printed = zip([("ask",), *commands], results, strict=True)
    assert [command for command, result in printed if CONTROLS.search(result.output)] == []


@pytest.mark.parametrize("depth", [150, 400, 900, 5000])
def test_a_deeply_nested_block_fails_in_plain_words_and_the_conversation_goes_on(run, server, depth):
    events = [
        {"type": "message_start", "message": {}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "odd", "deep": "DEEP"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        {"type": "message_stop"},
    ]
    server.script(RawResponse(b"".join(map(encode_event, events)).replace(b'"DEEP"', nested(depth).encode())))
    failed = run("ask", "Go")
    assert failed.exit_code == 1 and re.search("too deeply|not in the Anthropic API's format", failed.stderr)
    id_ = run("list").stdout.split()[0]
    assert run("ask", "Again", "--continue", id_).exit_code == 0
    assert [run("export", id_, "--format", name).exit_code for name in FORMATS] == [0] * len(FORMATS)
    assert run("search", "Again").stdout.startswith(id_)


@pytest.mark.parametrize("depth", [90, 400, 5000])
def test_a_deeply_nested_log_is_imported_or_refused(run, tmp_path, depth):
    use = f'{{"type": "tool_use", "id": "a", "name": "b", "input": {nested(depth)}}}'
    log = tmp_path / "log.json"
    log.write_text(f'[{{"role": "user", "content": "Hi"}}, {{"role": "assistant", "content": [{use}]}}]')
    assert run("check", str(log)).exit_code in (1, 2)
    assert run("import", str(log)).exit_code == (0 if depth < 100 else 2)
    assert run("search", "Hi").exit_code == 0
