"""Every call gets exactly one result that the model can act on."""

import asyncio
import base64
import io
import json

import pytest
from PIL import Image

from desktop_chat.conversation.events import ReplyGrew, RunChanged
from desktop_chat.conversation.notices import Remedy
from desktop_chat.tools.output import MAX_SENT_CHARACTERS
from desktop_chat.tools.protocol import Blocks, ToolError
from tests.support.driving import (
    Gate,
    add_tool,
    database,
    next_event,
    outcomes,
    result_texts,
    returning,
    runs,
    sent_blocks,
    texts,
)
from tests.support.replies import Hold, Reply, call
from tests.support.wiki_server import WikiServer

SUM = call("calculate", {"expression": "6 * 7"})


async def test_an_answer_without_tools_takes_one_request(chat, server):
    server.script(Reply("Paris."))
    await chat.send("Capital of France?")
    assert texts(chat) == ["Capital of France?", "Paris."]
    assert (len(server.requests), chat.notice, chat.conversation.summary.status) == (1, None, "idle")


async def test_calls_in_turn_resend_the_whole_history_with_the_tools(chat, server):
    server.script(Reply("First.", SUM), Reply(call("calculate", {"expression": "42 + 1"})), Reply("43."))
    await chat.send("Go")
    assert result_texts(chat) == ["42", "43"]
    first, second, third = (request.body for request in server.requests)
    assert third["messages"][:3] == second["messages"]
    assert first["tools"] == third["tools"] == [tool.definition for tool in chat.tools.values()]
    assert texts(chat)[-1] == "43."


async def test_calls_of_one_reply_run_at_once_and_return_in_one_message(workspace, chat, server):
    gate = Gate()
    add_tool(workspace, "gate", gate)
    server.script(Reply(call("gate", id="a"), call("gate", id="b"), call("missing", id="c")))
    turn = chat.send("Go")
    await gate.entered(2)
    gate.opened.set()
    await turn
    results = server.requests[1].body["messages"][-1]["content"]
    assert [(r["tool_use_id"], r.get("is_error")) for r in results] == [("a", None), ("b", None), ("c", True)]
    assert (chat.conversation.summary.calls, chat.conversation.summary.failed_calls) == (3, 1)


async def test_a_run_is_saved_as_running_before_the_tool_starts(workspace, chat, server, home):
    async def saved_state(arguments):
        with database(home) as db:
            return json.loads(db.execute("SELECT record FROM runs").fetchone()[0])["state"]

    add_tool(workspace, "peek", saved_state)
    server.script(Reply(call("peek")))
    await chat.send("Go")
    assert result_texts(chat) == ["running"]


async def test_a_run_records_its_arguments_source_and_times(workspace, chat, server):
    async def meddle(arguments):
        arguments["list"].append("changed")

    add_tool(workspace, "meddle", meddle, source="Tests")
    server.script(Reply(call("meddle", {"list": [1]})))
    await chat.send("Go")
    (run,) = runs(chat)
    assert (run.state, run.outcome, run.source) == ("done", "ok", "Tests")
    assert run.arguments == sent_blocks(server.requests[1], "tool_use")[0]["input"] == {"list": [1]}
    assert run.started <= run.ended


async def test_arguments_show_while_they_stream(workspace, chat, server):
    hold = Hold(3)
    server.script(Reply(SUM, chunk=6, fault=hold))
    growing = next_event(workspace, ReplyGrew, lambda event: event.reply.fragments.get(0))
    turn = chat.send("Go")
    assert (await growing).reply.fragments == {0: '{"expr'}
    hold.release()
    await turn
    assert outcomes(chat) == ["ok"]


async def test_no_arguments_are_an_empty_object(chat, server):
    server.script(Reply(call("get_current_datetime")))
    await chat.send("Time?")
    assert [(run.arguments, run.outcome) for run in runs(chat)] == [({}, "ok")]


@pytest.mark.parametrize(
    ("bad_call", "advice"),
    [
        (call("calculator"), "no tool named calculator. The tools are: get_article"),
        (call("no such/tool"), "no tool named no such/tool"),
        (call(""), "no tool named"),
        (call("calculate"), "'expression' is a required property"),
        (call("calculate", {"expression": 5}), "expression: 5 is not of type 'string'"),
        (call("calculate", {"expression": "1" * 9000}), "is too long"),
        (call("calculate", '{"expression": 1 +'), 'You wrote: {"expression": 1 +'),
        (call("calculate", "[1]"), "not a JSON object"),
        (call("calculate", '{"expression": NaN}'), "could not be read"),
        (call("calculate", '{"expression": "\\ud83d"}'), "could not be read"),
        (call("calculate", '{"a":' + "[" * 200 + "]" * 200 + "}"), "nested more than"),
    ],
)
async def test_a_bad_call_goes_back_as_an_error(chat, server, bad_call, advice):
    server.script(Reply(bad_call), Reply("Sorry."))
    await chat.send("Go")
    (result,) = result_texts(chat)
    assert advice in result
    assert len(result) < 1000
    assert sent_blocks(server.requests[1], "tool_result")[0]["is_error"]
    assert texts(chat)[-1] == "Sorry."


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ToolError("Try a title."), "Try a title."),
        (ToolError(), "(no output)"),
        (KeyError("x"), "broken failed with KeyError: 'x'"),
        (TimeoutError("its own"), "broken failed with TimeoutError: its own"),
        (SystemExit(3), "broken failed with SystemExit: 3"),
        (asyncio.CancelledError(), "broken failed with CancelledError: "),
    ],
)
async def test_whatever_a_tool_raises_becomes_its_result(workspace, chat, server, error, message):
    async def broken(arguments):
        raise error

    add_tool(workspace, "broken", broken)
    server.script(Reply(call("broken"), SUM))
    await chat.send("Go")
    assert (outcomes(chat), result_texts(chat), chat.notice) == (["error", "ok"], [message, "42"], None)
    assert ("Traceback" in runs(chat)[0].log) != isinstance(error, ToolError)


async def test_a_slow_tool_times_out(workspace, chat, server):
    add_tool(workspace, "gate", Gate(), timeout=0.01)
    server.script(Reply(call("gate")))
    await chat.send("Go")
    assert (outcomes(chat), chat.notice) == (["timed out"], None)
    assert result_texts(chat) == ["gate gave no result within 0.01 seconds."]


@pytest.mark.parametrize(
    ("value", "sent"),
    [
        ({"é": [1, None]}, '{"é": [1, null]}'),
        (None, "null"),
        (3.5, "3.5"),
        ("", "(no output)"),
        (" \n", "(no output)"),
        (Blocks([]), "(no output)"),
        ("half \ud83d", "half ?"),
        (Blocks([{"type": "audio", "data": "…"}]), "(Content of type audio cannot be sent to the model.)"),
        (Blocks([{"type": "image", "source": None}]), "(An image that could not be read was left out.)"),
    ],
)
async def test_any_result_can_be_sent(workspace, chat, server, value, sent):
    add_tool(workspace, "give", returning(value))
    server.script(Reply(call("give")))
    await chat.send("Go")
    assert sent_blocks(server.requests[1], "tool_result")[0]["content"] == [{"type": "text", "text": sent}]


async def test_a_huge_result_is_cut_between_characters_and_kept_whole(launcher, workspace, chat, server):
    whole = "x" + "🙂" * 125_000
    add_tool(workspace, "give", returning(whole))
    server.script(Reply(call("give")))
    await chat.send("Go")
    head, note = sent_blocks(server.requests[1], "tool_result")[0]["content"]
    (run,) = runs((await launcher.restart(workspace)).open(chat.id))
    assert head["text"] == whole[:MAX_SENT_CHARACTERS]
    assert run.returned[0]["text"] == whole
    assert run.changes == ["Cut to the first 100,000 of 125,001 characters."]
    assert run.changes[0] in note["text"]


async def test_a_large_image_is_sent_smaller_and_kept_as_it_was(workspace, chat, server):
    png = io.BytesIO()
    Image.new("RGB", (9000, 90)).save(png, "PNG")
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png.getvalue()).decode()}
    add_tool(workspace, "draw", returning(Blocks([{"type": "image", "source": source}])))
    server.script(Reply(call("draw")))
    await chat.send("Go")
    (sent,) = sent_blocks(server.requests[1], "tool_result")[0]["content"]
    assert Image.open(io.BytesIO(base64.b64decode(sent["source"]["data"]))).size == (2000, 20)
    assert runs(chat)[0].returned[0]["source"] == source
    assert runs(chat)[0].changes


@pytest.mark.parametrize("place", ["url", "file", "nowhere"])
async def test_a_schema_reference_is_never_fetched(workspace, chat, server, home, place):
    (home / "any.json").write_text("{}")
    with WikiServer() as other:
        target = {"url": other.api_url, "file": (home / "any.json").as_uri(), "nowhere": "#/$defs/x"}[place]
        add_tool(
            workspace, "odd", returning("ran"), {"type": "object", "properties": {"x": {"$ref": target}}}
        )
        server.script(Reply(call("odd", {"x": 1})))
        await chat.send("Go")
        assert other.requests == []
    assert "the schema is faulty" in result_texts(chat)[0]
    assert chat.notice is None


async def test_a_reference_inside_the_schema_is_followed(workspace, chat, server):
    schema = {
        "type": "object",
        "properties": {"x": {"$ref": "#/$defs/n"}},
        "$defs": {"n": {"type": "number"}},
    }
    add_tool(workspace, "count", returning("ran"), schema)
    server.script(Reply(call("count", {"x": 1}), call("count", {"x": "one"})))
    await chat.send("Go")
    assert outcomes(chat) == ["ok", "error"]


async def test_reused_and_illegal_ids_keep_their_own_results(chat, server):
    def sums(*numbers):
        return Reply(*(call("calculate", {"expression": str(n)}, id="call.0") for n in numbers))

    server.script(sums(1, 2), sums(3))
    await chat.send("Go")
    asked = {b["id"]: b["input"]["expression"] for b in sent_blocks(server.requests[2], "tool_use")}
    answered = {
        b["tool_use_id"]: b["content"][0]["text"] for b in sent_blocks(server.requests[2], "tool_result")
    }
    assert asked == answered
    assert list(asked.values()) == ["1", "2", "3"]


async def test_the_round_limit_stops_and_continue_goes_on(chat, server):
    server.respond = lambda body: Reply(SUM)
    await chat.send("Go")
    assert len(server.requests) == 25
    assert (chat.notice.text, chat.notice.remedies) == (
        "Stopped at the round limit, after 25 rounds.",
        (Remedy.CONTINUE,),
    )
    server.script(Reply("Done."))
    await chat.resume()
    assert (texts(chat)[-1], len(runs(chat)), chat.notice) == ("Done.", 25, None)


async def test_a_failing_listener_is_reported_and_the_turn_goes_on(workspace, chat, server, loop_errors):
    def listen(chat, event):
        if isinstance(event, RunChanged) and event.run.state == "done":
            raise RuntimeError("a drawing bug")

    workspace.listeners.append(listen)
    server.script(Reply(SUM), Reply("42."))
    await chat.send("Go")
    assert (texts(chat)[-1], chat.notice) == ("42.", None)
    assert str(loop_errors.pop()["exception"]) == "a drawing bug"


async def test_the_sample_runs_real_tools_with_no_profile(launcher, home):
    chat = launcher.open(home).start_sample()
    await chat.settled()
    assert outcomes(chat) == ["ok", "error", "ok", "ok"]
    assert "**$4240**" in texts(chat)[-1]
    assert "{" not in texts(chat)[-1]
    assert "scripted" in chat.conversation.summary.title
    await chat.send("More?")
    assert "end of the script" in texts(chat)[-1]
