"""Backups, restoring and exporting everything from the command line."""

import json

import pytest

from tests.support.backups import spoil_header
from tests.support.driving import DATABASE, database


def listed(run, *command):
    return [summary["id"] for summary in json.loads(run(*command, "--json").stdout)]


def test_asking_makes_a_backup_that_restores(run, home):
    assert "no sound backup" in run("restore", "--all").stderr
    run("ask", "Hello")
    ids = listed(run, "list")
    name, *_ = run("backup", "--list").stdout.split()
    assert "nothing new" in run("backup").stderr
    with database(home) as db:
        db.executescript("PRAGMA foreign_keys = ON; DELETE FROM conversations")
    assert listed(run, "restore", "--list") == ids and listed(run, "list") == []
    assert listed(run, "restore", "--from", name, "--all") == listed(run, "list") == ids
    assert "is missing" in run("restore", "--all").stderr


def test_a_damaged_database_is_replaced_only_when_asked(run, home):
    run("ask", "Hello")
    assert "not damaged" in run("restore", "--damaged").stderr
    spoil_header(home / DATABASE)
    assert run("restore", "--all").exit_code == 2 and run("backup", "--list").stdout
    assert "The damaged file is kept as" in run("restore", "--damaged").stderr
    assert "Hello" in run("list").stdout


def test_a_failed_backup_does_not_fail_the_turn(run, home):
    (home / "backups").touch()
    result = run("ask", "Hello")
    assert result.exit_code == 0 and "Warning: Could not back up" in result.stderr


def test_everything_moves_to_another_folder(run, tmp_path, monkeypatch):
    path = tmp_path / "all.zip"
    assert "no conversations" in run("export", "--all", "-o", str(path)).stderr
    run("ask", "Hello")
    ids = listed(run, "list")
    assert "Could not save" in run("export", "--all", "-o", str(tmp_path / "none" / "a.zip")).stderr
    assert run("export", "--all", "-o", str(path)).exit_code == 0
    monkeypatch.setenv("DESKTOP_CHAT_HOME", str(tmp_path / "other"))
    assert run("import", "-", input=path.read_bytes()).exit_code == 0
    assert listed(run, "import", str(path)) == listed(run, "list") == ids


@pytest.mark.parametrize(
    "command",
    ["export", "export --all", "export abc --all", "restore", "restore a --all", "restore --all --from x"],
)
def test_a_wrong_call_is_refused(run, command):
    assert run(*command.split()).exit_code == 2
