"""`search`, `--attach`, `--web`, `--preset` and the spending limit."""

import json

from tests.support.driving import database, sent_blocks
from tests.support.files import pdf, picture, saved
from tests.support.replies import RawResponse, Reply


def test_search_prints_snippets_and_json(run, server):
    server.script(Reply("Cuộc hội thoại \x1b[2J --dry-run"), Reply("Something else"))
    run("ask", "First")
    run("ask", "Second")
    (found,) = json.loads(run("search", "hoi", "thoai", "--json").stdout)
    assert (
        found["title"] == "First" and found["id"] in run("list").stdout and found["hits"][0]["message"] == 2
    )
    assert "    Reply: Cuộc hội thoại \\x1b[2J" in run("search", "--dry-run").stdout
    nothing = run("search", '"unbalanced OR (', "--json")
    assert (nothing.exit_code, json.loads(nothing.stdout)) == (0, [])


def test_attach_sends_the_files_before_the_text(run, server, tmp_path):
    files = {"a.png": picture(), "b.pdf": pdf(), "c.txt": b"Notes"}
    flags = [part for item in files.items() for part in ("--attach", str(saved(tmp_path, *item)))]
    assert run("chat", *flags, input="Read these\nThanks\n").exit_code == 0
    first, _, second = server.requests[1].body["messages"]
    assert [block["type"] for block in first["content"]] == ["image", "document", "document", "text"]
    assert (
        len(second["content"]) == 1
        and sent_blocks(server.requests[0], "document")[1]["source"]["data"] == "Notes"
    )


def test_a_refused_attachment_sends_and_stores_nothing(run, server, tmp_path):
    path = saved(tmp_path, "long.pdf", pdf(101))
    refused = run("ask", "Read", "--attach", str(path), "--model", "claude-haiku-4-5")
    assert refused.exit_code == 2 and "101 pages. Haiku 4.5 reads up to 100" in refused.stderr
    assert server.requests == [] and run("list").stdout == ""


def test_web_fetch_beside_an_attachment_needs_yes(run, server, tmp_path):
    flags = ("--web", "fetch", "--attach", str(saved(tmp_path, "a.txt", b"Secret")))
    held = run("ask", "Go", *flags)
    assert held.exit_code == 1 and "pass --yes" in held.stderr and server.requests == []
    assert run("ask", "Go", *flags, "--yes").exit_code == 0
    assert server.requests[0].body["tools"][-1]["name"] == "web_fetch"


def test_citations_are_numbered_in_the_answer(run, server, recordings):
    server.script(RawResponse((recordings / "a-web-search-stream/response.sse").read_bytes()))
    answer = run("ask", "The weather?", "--web", "search")
    assert "→ web_search(" in answer.stderr and answer.stdout.count("[2]") == 2
    assert answer.stdout.endswith("https://abc7news.com/weather/\n")


def test_a_preset_gives_way_to_flags(run, server, home):
    assert "no preset named" in run("ask", "Go", "--preset", "Brief").stderr
    with database(home) as db:
        preset = {"Brief": {"system": "Be brief.", "max_tokens": 99, "profile": "Gone", "model": "other"}}
        db.execute("INSERT INTO state VALUES ('presets', ?)", (json.dumps(preset),))
    run("ask", "Go", "--preset", "Brief", "--max-tokens", "77")
    body = server.requests[0].body
    assert (body["system"], body["max_tokens"], body["model"]) == ("Be brief.", 77, "claude-sonnet-5-6")


def test_the_limit_holds_for_the_command_line_too(run, server, home):
    (home / "settings.toml").write_text("daily_limit = 0.000001")
    assert run("ask", "One").exit_code == 0
    held = run("ask", "Two")
    assert held.exit_code == 1 and "reached your limit" in held.stderr and len(server.requests) == 1
