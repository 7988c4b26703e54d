"""Bedrock and company networks, from the window."""

import json
import os

import pytest

from desktop_chat.config.settings import Network
from tests.support.converse_account import REGION
from tests.support.debugging import viewed
from tests.support.driving import result_texts, server_profile, stored_bytes
from tests.support.proxy import ResigningProxy
from tests.support.replies import Reply, call
from tests.support.wiki_server import WikiServer
from tests.support.window import find_button, labels, retype, until

# Only the proxy is ever asked for this name.
BEHIND_PROXY = "https://llm.company.test"


async def test_a_bedrock_profile_is_set_up_tested_and_used(newcomer, server):
    os.environ.update(server.aws.variables)
    await newcomer.click("Use Amazon Bedrock")
    dialog = await newcomer.dialog()
    (form,) = dialog.forms
    assert not form.key.isVisible()
    retype(form.address, server.url)
    form.region.setEditText("not a region")
    await newcomer.click("Test connection", dialog)
    await until(lambda: "is not a region" in form.outcome.text())
    form.region.setEditText(REGION)
    await newcomer.click("Test connection", dialog)
    await until(lambda: "✓ Connected. The server lists" in form.outcome.text())
    await newcomer.click("Save", dialog)
    await until(newcomer.editor.isVisible)
    await newcomer.ask()
    assert (
        newcomer.texts[-1] == "Hello from the test server." and b"inferenceConfig" in server.requests[-1].raw
    )


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
async def test_raw_views_are_what_crossed_the_wire(user, server):
    server.script(Reply(call("get_current_datetime", {"timezone": "UTC"})))
    await user.ask()
    for panel in (user.cards[0].use, user.cards[0].result):
        await user.click("Raw", await user.open_panel(panel))
    _, asked, answered = json.loads(server.requests[1].raw)["messages"]
    assert [json.loads(text) for text in viewed(user.cards[0])] == [
        asked["content"][0],
        answered["content"][0],
    ]


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
async def test_temperature_is_offered_on_bedrock_only(user, server, provider):
    await user.click("Options")
    dialog = await user.dialog()
    assert (dialog.temperature.isVisible(), dialog.temperature.text()) == (provider == "bedrock", "")
    if provider == "bedrock":
        retype(dialog.temperature, "0,3")
        retype(dialog.model.lineEdit(), "global.anthropic.claude-sonnet-4-6")
        await user.click("Save", dialog)
        await user.ask()
        assert json.loads(server.requests[0].raw)["inferenceConfig"]["temperature"] == 0.3
        assert "Not sent to this provider: thinking" in user.seen


async def test_moving_to_bedrock_marks_what_cannot_travel(user, server):
    await user.workspace.accounts.save_profile(server_profile(server, "AWS", "bedrock"))
    server.script(Reply({"type": "hologram", "depth": 3}, "One."))
    await user.ask()
    await user.choose("Profile: AWS", user.page.composer.model_picker)
    await user.ask("Again")
    assert "Not sent to this provider: hologram content." in user.seen and user.chat.notice is None


@pytest.mark.parametrize("provider", ["bedrock"])
async def test_where_streaming_is_not_permitted_it_says_so(user, server):
    server.aws.may_stream = False
    await user.ask()
    assert "stream" in labels(user.transcript).lower() and user.texts[-1] == "Hello from the test server."


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
async def test_a_proxy_that_re_signs_tls_works_and_each_failing_stage_is_named(user, server, home, tmp_path):
    async def outcome():
        form.test()
        await until(lambda: form.outcome.text() != "Testing…")
        return form.outcome.text()

    await user.choose("Settings")
    dialog = await user.dialog()
    (form,), network = dialog.forms, dialog.network
    with ResigningProxy(server.url, tmp_path, login="me:s3cret-login") as proxy:
        network.proxy.setText("127.0.0.1:9")
        form.address.setText(BEHIND_PROXY)
        form.key.setText(server.key)
        assert "Connecting to the proxy http://127.0.0.1:9 failed" in await outcome()
        network.proxy.setText(proxy.url)
        assert "Logging in to the proxy failed" in await outcome()
        network.login.setText(proxy.login)
        proxy.refusal = "403 Forbidden"
        assert "to llm.company.test was refused" in await outcome()
        proxy.refusal = None
        assert "TLS failed: the certificate of llm.company.test is not trusted" in await outcome()
        network.ca_file.setText(proxy.ca_file)
        assert "✓ Connected" in await outcome()
        await user.click("Save", dialog)
        await until(lambda: not find_button(user.window, "Save"))
        await user.ask()
        assert user.texts[-1] == "Hello from the test server." and set(proxy.targets) == {
            "llm.company.test:443"
        }
    assert b"s3cret-login" not in stored_bytes(home)


@pytest.mark.parametrize("through", ["settings", "environment"])
async def test_the_tools_use_the_proxy_and_a_bypassed_server_does_not(
    launcher, server, home, tmp_path, through
):
    os.environ["DESKTOP_CHAT_WIKIPEDIA_API"] = "https://wiki.company.test/w/api.php"
    workspace = launcher.open(home)
    await workspace.accounts.save_profile(server_profile(server), key=server.key)
    with WikiServer() as wiki, ResigningProxy(wiki.api_url, tmp_path) as proxy:
        if through == "settings":
            await workspace.accounts.save_network(Network(proxy.url, "127.0.0.0/8", proxy.ca_file))
        else:
            os.environ.update(ALL_PROXY=proxy.url, NO_PROXY="127.0.0.1", SSL_CERT_FILE=proxy.ca_file)
        server.script(Reply(call("get_article", {"search_term": "Ben Stiller"})))
        chat = workspace.new_chat()
        await chat.send("Go")
    assert result_texts(chat)[0].startswith("Title: Ben Stiller") and set(proxy.targets) == {
        "wiki.company.test:443"
    }
