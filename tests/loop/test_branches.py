"""Edit, retry and shrink add branches, and remove nothing."""

from desktop_chat.conversation.history import CLEARED
from desktop_chat.conversation.notices import Remedy
from tests.support.driving import messages, outcomes, sent_blocks, sent_texts, texts
from tests.support.replies import HttpError, Reply, call, thinking

TOO_LONG = HttpError(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum")


def summing(number):
    return Reply(thinking("Sum."), call("calculate", {"expression": str(number)}))


def contents(request):
    results = [block["content"][0]["text"] for block in sent_blocks(request, "tool_result")]
    return sent_texts(request), results


async def test_retry_and_edit_keep_the_old_branches_across_a_restart(launcher, workspace, chat, server):
    server.script(Reply("First"), Reply("Second"), Reply("Third"))
    await chat.send("Question")
    prompt, first = messages(chat)
    await chat.retry(first.id)
    await chat.send("Edited", in_place_of=prompt.id)
    assert sent_texts(server.requests[2]) == ["Edited"]
    await chat.show_branch(prompt.id)
    assert texts(chat) == ["Question", "Second"]
    await chat.show_branch(first.id)
    chat = (await launcher.restart(workspace)).open(chat.id)
    assert texts(chat) == ["Question", "First"]
    assert [chat.conversation.message(id_).text for id_ in chat.conversation.siblings(prompt.id)] == [
        "Question",
        "Edited",
    ]


async def test_retrying_an_answer_does_not_rerun_its_tools(chat, server):
    server.script(summing(1), Reply("First"), Reply("Second"))
    await chat.send("Go")
    await chat.retry(chat.conversation.head)
    assert (outcomes(chat), texts(chat)[-1]) == (["ok"], "Second")
    assert server.requests[2].raw == server.requests[1].raw


async def test_shrinking_cuts_a_little_more_each_time(chat, server):
    server.script(summing(1), Reply("A"), summing(2))
    server.respond = lambda body: TOO_LONG
    await chat.send("One")
    await chat.send("Two")
    for _ in range(4):
        assert Remedy.SHRINK in chat.notice.remedies
        await chat.shrink()
    assert [contents(request) for request in server.requests[3:]] == [
        (["One", "A", "Two"], ["1", "2"]),
        (["One", "A", "Two"], [CLEARED, "2"]),
        (["Two"], ["2"]),
        (["Two"], [CLEARED]),
    ]
    assert "Nothing more can be left out" in chat.notice.text
    assert outcomes(chat) == ["ok", "ok"]


async def test_a_cut_holds_for_later_turns_and_spares_new_results(launcher, workspace, chat, server):
    server.script(
        summing(1), Reply("A"), Reply("Cu", stop_reason="model_context_window_exceeded"), Reply("B")
    )
    await chat.send("One")
    await chat.send("Two")
    await chat.shrink()
    server.script(summing(2))
    await (await launcher.restart(workspace)).open(chat.id).send("Three")
    assert contents(server.requests[-1]) == (["One", "A", "Two", "B", "Three"], [CLEARED, "2"])


async def test_a_shrink_with_nothing_to_cut_leaves_the_reply_on_screen(chat, server):
    server.script(Reply("Most of it", stop_reason="model_context_window_exceeded"))
    await chat.send("Go")
    await chat.shrink()
    assert (texts(chat), chat.notice.remedies[0]) == (["Go", "Most of it"], Remedy.EDIT)
