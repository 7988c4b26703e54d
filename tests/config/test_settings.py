"""The settings file, as people edit it."""

import pytest
from msgspec.structs import replace

from desktop_chat.config.paths import ConfigError, home_folder
from desktop_chat.config.profiles import Profile
from desktop_chat.config.settings import Settings, SettingsFile

TEXT = """\
# My settings
theme = "dark"  # easier at night

[[profiles]]
name = "Café"  # the laptop
address = "http://127.0.0.1:11434"

[[profiles]]
name = "Work"  # billed to the team
model = "claude-opus-5-6"
"""
CAFE, WORK = Profile("Café", address="http://127.0.0.1:11434"), Profile("Work", model="claude-opus-5-6")
NEW = Profile("New")


@pytest.fixture
def file(home):
    settings = SettingsFile(home / "settings.toml")
    settings.path.write_bytes(TEXT.encode())
    return settings


def test_a_missing_file_gives_the_defaults(home):
    assert SettingsFile(home / "none.toml").load() == Settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_and_changes_however_it_was_saved(file, encoding, newline):
    file.path.write_text(TEXT.rstrip(), encoding, newline=newline)
    assert file.load() == Settings("", "dark", (CAFE, WORK))
    changed = file.change(lambda old: replace(old, default_profile="New", profiles=(*old.profiles, NEW)))
    assert file.load() == changed


@pytest.mark.parametrize(
    "profiles", [(CAFE, WORK, NEW), (WORK,), (CAFE, replace(WORK, name="Job", address="http://[::1]:80"))]
)
def test_a_change_keeps_comments(file, profiles):
    file.change(lambda old: Settings("Work", "light", profiles))
    assert file.load() == Settings("Work", "light", profiles)
    for comment in ("# My settings", "# easier at night", "# billed to the team"):
        assert comment in file.path.read_text("utf-8")


@pytest.mark.parametrize(
    "text", ["", TEXT, 'profiles = []\ntheme = "dark"', 'profiles = [{name = "A"}]\ntheme = "dark"']
)
def test_profiles_come_and_go_in_any_layout(file, text):
    file.path.write_bytes(text.encode())
    for profiles in [(NEW,), (NEW, CAFE), (WORK, CAFE), (), (CAFE, WORK), (WORK,)]:
        changed = file.change(
            lambda old, new=profiles: replace(old, profiles=new, default_profile=str(len(new)))
        )
        assert file.load() == changed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"dark"', b"dark", "line 2: Invalid value"),
        (b'"dark"', b'"drak"', "line 2: Invalid enum value 'drak'"),
        (b"theme", b"them", "line 2: Object contains unknown field `them`"),
        ("é".encode(), b"\xe9", "line 5: the text is not UTF-8"),
        (b"http://", b"", "line 6: .* is not an address"),
        (b'"http', b'" http', "line 6: .* is not an address"),
        (b"http://", b"http://me:secret@", "line 6: The address cannot hold"),
        (b'name = "Work"', b"", "line 8: Object missing required field `name`"),
        (b"Work", "Café".encode(), "line 9: .* is taken"),
        (b"Work", b"Sample", "line 9: .* is taken"),
        (b'"claude-opus-5-6"', b"5", "line 10: Expected `str`"),
        (b'model = "claude-opus-5-6"', b'key = "secret"', "line 10: Object contains unknown field `key`"),
        (b'6"\n', b"6", "line 10: Unterminated string"),
    ],
)
def test_a_broken_file_names_its_line_and_is_not_overwritten(file, old, new, message):
    broken = TEXT.encode().replace(old, new)
    file.path.write_bytes(broken)
    with pytest.raises(ConfigError, match=message) as raised:
        file.change(lambda settings: replace(settings, theme="light"))
    assert "secret" not in str(raised.value).removeprefix(str(file.path))
    assert file.path.read_bytes() == broken


def test_a_change_that_would_break_the_file_is_refused(file):
    with pytest.raises(ConfigError, match="taken"):
        file.change(lambda old: replace(old, profiles=(*old.profiles, WORK)))
    assert file.path.read_bytes() == TEXT.encode()


def test_the_default_folder_is_per_user(home, monkeypatch):
    monkeypatch.delenv("DESKTOP_CHAT_HOME")
    monkeypatch.setattr("platformdirs.user_config_path", lambda name, author: home / "config" / name)
    assert home_folder() == home / "config" / "desktop-chat"
    assert home_folder().is_dir()


def test_a_folder_that_cannot_be_made_is_explained(file, monkeypatch):
    monkeypatch.setenv("DESKTOP_CHAT_HOME", str(file.path))
    with pytest.raises(ConfigError, match="Could not create"):
        home_folder()
