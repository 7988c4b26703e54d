"""Profiles, and that a key goes only to its own origin."""

import json

import pytest
from msgspec.structs import replace

from desktop_chat.config.paths import ConfigError
from desktop_chat.config.profiles import ANTHROPIC, BEDROCK, LOCAL_SERVERS, Profile
from desktop_chat.conversation.notices import Remedy, RequestError
from desktop_chat.network.route import Route
from desktop_chat.workspace.exports import export_text
from tests.support.api_server import ApiServer
from tests.support.commands import server_variables
from tests.support.driving import attempts, server_profile, stored_bytes
from tests.support.replies import ErrorEvent, HttpError, RawResponse, Reply, thinking


@pytest.fixture
def elsewhere():
    with ApiServer(key=None) as other:
        yield other


def set_variables(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


async def test_profiles_and_keys_survive_a_restart(launcher, workspace, server):
    second = replace(server_profile(server, "Second"), model="claude-opus-5-6")
    await workspace.accounts.save_profile(second, key=f" {server.key}\n", default=True)
    await (await launcher.restart(workspace)).new_chat().send("Go")
    assert server.requests[0].body["model"] == "claude-opus-5-6"
    assert server.requests[0].headers["Authorization"] == f"Bearer {server.key}"


async def test_every_preset_can_be_saved_and_only_anthropic_needs_a_key(workspace, server):
    for preset in (ANTHROPIC, BEDROCK, *LOCAL_SERVERS):
        await workspace.accounts.save_profile(preset)
    needs_key = {profile.name: profile.needs_key for profile in workspace.accounts.profiles[1:]}
    assert needs_key == {
        "Anthropic": True,
        "Amazon Bedrock": False,
        "Ollama": False,
        "llama.cpp": False,
        "LM Studio": False,
    }
    with pytest.raises(RequestError, match="has no API key"):
        await workspace.accounts.connect("Anthropic")


async def test_testing_a_connection_checks_the_key_and_remembers_the_models(launcher, workspace, server):
    profile = workspace.accounts.default_profile
    with pytest.raises(RequestError, match="did not accept the API key"):
        await workspace.accounts.test(profile, "sk-wrong", Route())
    models = await workspace.accounts.test(profile, f"{server.key}\n", Route())
    assert [model.id for model in models] == list(server.models)
    assert (await launcher.restart(workspace)).accounts.models(profile.name) == models


async def test_the_environment_is_the_default_until_a_profile_is_saved(launcher, server, home, monkeypatch):
    set_variables(monkeypatch, server_variables(server))
    workspace = launcher.open(home)
    chat = workspace.new_chat()
    await chat.send("Go")
    assert (chat.options.profile, chat.notice) == ("Environment", None)
    await workspace.accounts.save_profile(server_profile(server))
    assert workspace.accounts.default_profile.name == "Test"
    assert b"Environment" not in (home / "settings.toml").read_bytes()
    assert server.key.encode() not in stored_bytes(home)
    assert not (home / "keys.json").exists()


async def test_credentials_in_the_environment_do_not_reach_a_saved_profile(
    launcher, server, elsewhere, home, monkeypatch
):
    others = {"ANTHROPIC_AUTH_TOKEN": server.key, "ANTHROPIC_CUSTOM_HEADERS": f"X-Gateway: {server.key}"}
    set_variables(monkeypatch, server_variables(server) | others)
    workspace = launcher.open(home)
    await workspace.accounts.save_profile(server_profile(elsewhere))
    await workspace.new_chat().send("Go")
    assert server.key not in str(elsewhere.requests[0].headers)
    assert server.requests == []


async def test_a_rename_keeps_the_key_and_a_new_origin_clears_it(workspace, server, elsewhere, home):
    accounts = workspace.accounts
    old = accounts.default_profile
    renamed = replace(old, name="Renamed", address=f"{server.url}/v1/")
    await accounts.save_profile(renamed, old=old)
    await workspace.new_chat().send("Go")
    assert server.requests[0].headers["Authorization"] == f"Bearer {server.key}"
    await accounts.save_profile(replace(renamed, address=elsewhere.url), old=renamed)
    await workspace.new_chat().send("Go")
    assert server.key not in str(elsewhere.requests[0].headers) + (home / "keys.json").read_text()


async def test_an_address_edited_by_hand_gets_no_key(workspace, chat, server, elsewhere):
    path = workspace.accounts.file.path
    path.write_text(path.read_text().replace(server.url, elsewhere.url))
    workspace.accounts.reload()
    await chat.send("Go")
    assert server.key not in str(elsewhere.requests[0].headers)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_a_redirect_is_not_followed(chat, server, elsewhere, status):
    target = f"{elsewhere.url}/v1/messages"
    server.script(RawResponse(b"", status, headers={"Location": target}))
    await chat.send("Go")
    assert (elsewhere.requests, chat.notice.detail, chat.notice.remedies[0]) == ([], target, Remedy.SETTINGS)


async def test_the_key_is_in_no_database_log_or_export_even_if_the_server_quotes_it(
    workspace, chat, server, home, caplog
):
    quote = f"Bad key {server.key}"
    replies = [
        HttpError(401, "authentication_error", quote, {"x-echo": quote}),
        Reply("Hi", fault=ErrorEvent(3, "authentication_error", quote)),
        RawResponse(
            json.dumps({"error": quote}).encode(), 200, "application/json", {"x-should-retry": "false"}
        ),
        RawResponse(b"\xff" + quote.encode(), 200, "application/json"),
        RawResponse(b"", 302, headers={"Location": f"/login?key={server.key}"}),
        Reply("Fine."),
    ]
    server.script(*replies)
    for _ in replies:
        await chat.send("Go")
    assert "Bad key (hidden)" in attempts(chat)[0].failure.detail
    assert chat.notice is None
    assert server.key.encode() not in stored_bytes(home)
    assert server.key not in caplog.text + await export_text(workspace, chat.id, "anthropic")


async def test_deleting_a_profile_removes_its_key_and_its_chats_say_so(workspace, chat, server, home):
    await workspace.accounts.delete_profile(workspace.accounts.default_profile)
    await chat.send("Go")
    assert (chat.notice.text, server.requests) == ("The profile “Test” does not exist.", [])
    assert server.key not in (home / "keys.json").read_text()


async def test_a_name_taken_by_another_process_keeps_its_key(launcher, workspace, server, home):
    late, profile = launcher.open(home).accounts, server_profile(server, "Second")
    await workspace.accounts.save_profile(profile, key="first")
    with pytest.raises(ConfigError, match="taken"):
        await late.save_profile(profile, key="second")
    assert await launcher.open(home).accounts.key(profile) == "first"


async def test_with_broken_settings_chats_open_but_nothing_is_sent_or_overwritten(
    launcher, workspace, chat, server, monkeypatch
):
    await chat.send("Go")
    set_variables(monkeypatch, server_variables(server))
    workspace.accounts.file.path.write_text("theme = ")
    workspace = await launcher.restart(workspace)
    chat = workspace.open(chat.id)
    await chat.send("Again")
    assert "line 1" in chat.notice.detail
    assert (workspace.accounts.default_profile, len(server.requests)) == (None, 1)
    with pytest.raises(ConfigError, match="line 1"):
        await workspace.accounts.save_profile(Profile("New"), key="secret")
    assert workspace.accounts.file.path.read_text() == "theme = "


async def test_a_renamed_profile_keeps_its_conversations_and_their_thinking(workspace, chat, server):
    accounts, old = workspace.accounts, workspace.accounts.default_profile
    server.script(Reply(thinking("Hm."), "One."))
    await chat.send("Go")
    await accounts.save_profile(replace(old, name="Renamed"), old=old)
    newcomer = await accounts.save_profile(Profile(old.name, address="http://127.0.0.1:9"))
    await chat.send("Again")
    assert chat.notice is None and b'"Hm."' in server.requests[1].raw
    assert (accounts.default_profile.name, await accounts.key(newcomer)) == ("Renamed", "")
