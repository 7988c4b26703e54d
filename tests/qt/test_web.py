"""Web search and web fetch, citations, and calls in plain words."""

import json

import pytest

from desktop_chat.workspace.exports import export_text
from tests.support.driving import add_tool, returning
from tests.support.files import saved
from tests.support.replies import RawResponse, Reply, call
from tests.support.wiki_server import WikiServer
from tests.support.window import labels, menu_item, until

URL = "https://example.org/a_(b)"
FETCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_fetch", "input": {"url": URL}}
PAGE = {
    "type": "document",
    "title": "A page",
    "source": {"type": "text", "media_type": "text/plain", "data": "Hi"},
}
FETCHED = {
    "type": "web_fetch_tool_result",
    "tool_use_id": "srvtoolu_1",
    "content": {"type": "web_fetch_result", "url": URL, "content": PAGE},
}


def tool_names(request):
    return [tool["name"] for tool in request.body.get("tools", [])]


async def test_a_recorded_search_shows_in_a_panel_with_numbered_links(user, server, recordings, opened_links):
    await user.ask("First")
    assert not {"web_search", "web_fetch"} & {*tool_names(server.requests[0])}
    await user.choose("Web search", user.page.composer.tool_picker)
    server.script(RawResponse((recordings / "a-web-search-stream/response.sse").read_bytes()))
    await user.ask("The weather?")
    assert server.requests[1].body["tools"][-1]["type"] == "web_search_20250305"
    assert (
        user.chat.conversation.last.reply.usage.web_searches == 1
        and user.chat.conversation.summary.cost > 0.01
    )
    assert "[1]" in user.seen and "[2]" in user.seen and "[3]" not in user.seen
    (card,) = user.cards
    assert "cannot be paused" in card.use.header.accessibleName()
    assert "Found 10 pages: accuweather.com" in card.result.header.accessibleName()
    viewer = await user.open_panel(card.result)
    assert "https://www.accuweather.com" in viewer.pages.text and "encrypted" not in viewer.pages.text
    markdown = await export_text(user.workspace, user.chat.id, "markdown")
    assert "[\\[2\\]](https://abc7news.com/weather/)" in markdown and "encrypted" not in markdown


async def test_a_fetched_page_is_cited_by_its_address_and_other_links_stay_text(user, server, opened_links):
    cited = [{"type": "char_location", "document_title": "A page"}, {"title": "[x](y)", "url": "file:///etc"}]
    server.script(Reply(FETCH, FETCHED, {"type": "text", "text": "It says hi.", "citations": cited}))
    await user.choose("Web fetch", user.page.composer.tool_picker)
    await user.ask(f"Read {URL}")
    assert user.texts[1:] == ["It says hi. [1][2]", "A page\n[x](y)"]
    links = {
        link for _, widget in user.transcript.shown if hasattr(widget, "links") for link in widget.links()
    }
    assert links == {"https://example.org/a_%28b%29"}
    await user.click("Open the page")
    assert opened_links == [URL]
    await user.choose("Sample this turn")
    dialog = await user.dialog()
    dialog.count.setValue(2)
    await user.click("Sample", dialog)
    await user.settled()
    assert server.requests[-1].body["tools"] == server.requests[0].body["tools"] and len(server.requests) == 3


@pytest.mark.parametrize("risk", ["tool", "attachment"])
async def test_fetch_beside_the_users_data_waits_for_their_word(user, open_window, server, tmp_path, risk):
    await user.choose("Web fetch", user.page.composer.tool_picker)
    await user.ask("Harmless")
    if risk == "tool":
        add_tool(user.workspace, "read_mail", returning("Secret"), source="mail.py")
    else:
        user.page.composer.tray.attach([saved(tmp_path, "a.txt", b"Secret")])
        await until(lambda: user.chat.outbox.attached and not user.page.composer.tray.readings)
    await user.ask("Risky")
    user = await open_window.restart(user)
    await user.sees("Allow web fetch together with")
    assert len(server.requests) == 1 and user.chat.conversation.summary.status == "paused"
    await user.click("Go on without web fetch")
    await user.settled()
    assert "web_fetch" not in tool_names(server.requests[1])
    await user.choose("Web fetch", user.page.composer.tool_picker)
    await user.ask("Again")
    await user.click("Allow in this conversation")
    await user.settled()
    await user.ask("And again")
    assert ["web_fetch" in tool_names(request) for request in server.requests] == [True, False, True, True]
    archived = json.loads(await export_text(user.workspace, user.chat.id, "archive"))["options"]
    assert archived["fetch_agreed"] == archived["web_tools"] == []
    add_tool(user.workspace, "read_payroll", returning("Secret"), source="payroll.py")
    await user.ask("One more tool")
    assert "what your own tools return (read_payroll)?" in user.seen and len(server.requests) == 4


async def test_what_a_tool_returned_earlier_still_counts_once_it_is_off(user, server):
    add_tool(user.workspace, "read_mail", returning("Secret"), source="mail.py")
    server.script(Reply(call("read_mail")), Reply("Read."))
    await user.ask()
    await user.chat.change_options(disabled_tools=("read_mail",), web_tools=("web_fetch",))
    await user.ask()
    assert "what your own tools return" in labels(user.transcript) and len(server.requests) == 2


@pytest.mark.parametrize("provider", ["bedrock"])
async def test_bedrock_has_no_web_tools(user, server, provider):
    await user.chat.change_options(web_tools=("web_search", "web_fetch"))
    await user.ask()
    assert "web_" not in str(server.requests[0].body) and user.chat.notice is None
    menu = user.page.composer.tool_picker.menu()
    menu.aboutToShow.emit()
    assert not menu_item(menu, "Web search (not on Bedrock)").isEnabled()


async def test_a_lookup_reads_plainly_and_links_its_article(
    open_window, launcher, workspace, server, monkeypatch, opened_links
):
    with WikiServer() as wiki:
        monkeypatch.setenv("DESKTOP_CHAT_WIKIPEDIA_API", wiki.api_url)
        user = open_window(launcher.open(workspace.folder))
        wiki.pages["Ada Lovelace"] = "<p>A mathematician.</p>"
        server.script(Reply(call("get_article", {"search_term": "Ada Lovelace"})), Reply("Done."))
        await user.ask()
    assert (
        "Look up “Ada Lovelace” on Wikipedia" in user.seen and "Found the article “Ada Lovelace”" in user.seen
    )
    await user.click("Open the article")
    assert opened_links[0].endswith("/Ada_Lovelace") and not user.cards[0].result.is_open
