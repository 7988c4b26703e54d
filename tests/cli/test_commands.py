"""What each command prints, and its exit code."""

import json

import pytest

from tests.support.driving import DATABASE, sent_texts
from tests.support.replies import Drop, HttpError, Reply, call, thinking

SUM = call("calculate", {"expression": "6 * 7"})
ESCAPES = "\x1b]52;c;aGk=\x07\x9b2J\x7f\rred"


def only_id(run):
    (summary,) = json.loads(run("list", "--json").stdout)
    return summary["id"]


def test_ask_prints_only_the_answer_on_stdout(run, server):
    server.script(
        Reply(thinking("Hm."), "Let me see.", SUM, call("nope")), Reply("Lost", fault=Drop(3)), Reply("42.")
    )
    result = run("ask", "Six sevens?")
    assert (result.exit_code, result.stdout) == (0, "42.\n")
    for line in (
        "Let me see.",
        '→ calculate(expression: "6 * 7")',
        "← calculate ✓ OK",
        "← nope ✕ Error",
        "Retry 1 of 4",
    ):
        assert line in result.stderr


def test_options_reach_the_request(run, server):
    flags = "--provider anthropic --model claude-sonnet-4-6 --system Terse --max-tokens 99 --stop A --stop B"
    assert run("ask", "-", *flags.split(), "--tool-choice", "calculate", input="From stdin").exit_code == 0
    body = server.requests[0].body
    assert (body["model"], body["system"], body["max_tokens"]) == ("claude-sonnet-4-6", "Terse", 99)
    assert (body["stop_sequences"], body["tool_choice"]) == (
        ["A", "B"],
        {"type": "tool", "name": "calculate"},
    )
    assert sent_texts(server.requests[0]) == ["From stdin"]


@pytest.mark.parametrize("reply", ["I think <answer>42</answer>, yes.", "42", "<answer>\n42"])
def test_short_prints_just_the_answer(run, server, reply):
    server.script(Reply("First <answer>a guess</answer>", SUM), Reply(reply, chunk=1))
    assert run("ask", "--short", "Six sevens?").stdout == "42\n"


def test_continue_keeps_the_history_and_the_options(run, server):
    server.script(Reply("A"))
    run("ask", "One", "--system", "Terse")
    assert run("ask", "Two", "--continue", only_id(run)[:5]).exit_code == 0
    assert (sent_texts(server.requests[1]), server.requests[1].body["system"]) == (
        ["One", "A", "Two"],
        "Terse",
    )


def test_chat_goes_on_after_a_failure_until_the_user_leaves(run, server):
    server.script(Reply("A"), HttpError(400, "invalid_request_error", "odd"), Reply("C"))
    result = run("chat", input="One\n\nTwo\nThree\nexit\nNever sent\n")
    assert (result.exit_code, result.stdout) == (0, "A\nC\n")
    assert sent_texts(server.requests[-1]) == ["One", "A", "Two", "Three"]
    assert f"--continue {only_id(run)}" in result.stderr


@pytest.mark.parametrize(
    ("reply", "printed", "advice"),
    [
        (HttpError(401, "authentication_error", "no"), "", "ANTHROPIC_API_KEY"),
        (Reply("Cut o", stop_reason="max_tokens"), "Cut o\n", "raise --max-tokens"),
        (Reply("Refused", stop_reason="refusal"), "", "declined"),
        (Reply(), "", "no answer"),
        (Reply(SUM), "", "round limit"),
    ],
)
def test_an_unfinished_turn_exits_with_1_and_says_what_to_do(run, server, reply, printed, advice):
    server.respond = lambda body: reply
    result = run("ask", "Go")
    assert (result.exit_code, result.stdout) == (1, printed)
    assert advice in result.stderr
    assert only_id(run) in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask"], "Missing argument"),
        (["ask", " "], "empty"),
        (["ask", "Go", "--max-tokens", "0"], "--max-tokens"),
        (["ask", "Go", "--tool-choice", "nope"], "calculate"),
        (["ask", "Go", "--stop", " "], "white space"),
        (["ask", "Go", "--profile", "Nope"], "Environment"),
        (["ask", "Go", "--continue", "abc"], "No conversation"),
        (["ask", "Go", "--continue", ""], "No conversation"),
        (["export", "../x"], "No conversation"),
        (["export", "abc", "--format", "nope"], "anthropic"),
    ],
)
def test_a_wrong_call_exits_with_2_and_saves_nothing(run, server, arguments, cause):
    result = run(*arguments)
    assert (result.exit_code, result.stdout, server.requests) == (2, "", [])
    assert cause in result.stderr
    assert run("list", "--json").stdout == "[]\n"


def test_with_no_profile_ask_says_how_to_get_one(run):
    result = run("ask", "Go", env={"ANTHROPIC_API_KEY": None, "ANTHROPIC_BASE_URL": None})
    assert result.exit_code == 2
    assert "Set ANTHROPIC_API_KEY" in result.stderr


@pytest.mark.parametrize(("name", "cause"), [("settings.toml", "line 1"), (DATABASE, "not a database")])
def test_an_unreadable_file_exits_with_2(run, server, home, name, cause):
    (home / name).write_text("broken " * 99)
    result = run("ask", "Go")
    assert (result.exit_code, server.requests) == (2, [])
    assert cause in result.stderr


def test_list_is_newest_first(run):
    run("ask", "Old")
    run("ask", "New\nlines")
    listed = json.loads(run("list", "--json").stdout)
    assert [summary["title"] for summary in listed] == ["New lines", "Old"]
    assert [line.split()[0] for line in run("list").stdout.splitlines()] == [item["id"] for item in listed]


def test_export_is_the_request_body_even_where_the_profile_is_gone(run, server, home):
    server.script(Reply(thinking("Hm."), SUM), Reply("42."))
    run("ask", "Go")
    exported = run("export", only_id(run), "--format", "anthropic").stdout
    sent = server.requests[1].body
    answer = {"role": "assistant", "content": [{"type": "text", "text": "42."}]}
    assert json.loads(exported) | {"stream": True} == sent | {"messages": [*sent["messages"], answer]}
    assert server.key not in exported
    no_profile = {"ANTHROPIC_API_KEY": None, "ANTHROPIC_BASE_URL": None}
    assert run("export", only_id(run), "-o", str(home / "out.json"), env=no_profile).stdout == ""
    assert (home / "out.json").read_text() == exported


def test_a_failed_export_leaves_the_output_file_alone(run, home):
    (home / "out.json").write_text("precious")
    assert run("export", "abc", "-o", str(home / "out.json")).exit_code == 2
    assert (home / "out.json").read_text() == "precious"


def test_an_output_file_that_cannot_be_written_is_a_wrong_call(run, home):
    run("ask", "Go")
    result = run("export", only_id(run), "-o", str(home / "missing" / "out.json"))
    assert result.exit_code == 2
    assert "out.json" in result.stderr


def test_open_hands_the_id_to_the_window(run):
    opened = []
    assert run("open", "abc", obj=lambda id_: opened.append(id_) or 0).exit_code == 0
    assert opened == ["abc"]


def test_terminal_escapes_are_never_printed(run, server):
    server.script(
        Reply(ESCAPES, call(ESCAPES, {ESCAPES: ESCAPES})),
        HttpError(529, "x", ESCAPES),
        Reply(ESCAPES),
        HttpError(400, "x", ESCAPES),
    )
    outputs = [run("chat", input=f"{ESCAPES.replace(chr(13), '')}\nAgain\n").output, run("list").output]
    outputs += [run("list", "--json").output, exported := run("export", only_id(run)).output]
    for output in outputs:
        assert "red" in output
        assert output.replace("\n", "").isprintable()
    assert json.loads(exported)["messages"][1]["content"][0]["text"] == ESCAPES
