"""Seeded mixes of all that a user, a server and a crash can do. No request may ever be rejected."""

import asyncio
import itertools
import random
from collections import Counter

import pytest

from desktop_chat.config.profiles import DEFAULT_BEDROCK_MODEL
from desktop_chat.conversation import rules
from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.breakpoints import Breakpoint, Stub
from desktop_chat.conversation.events import StateChanged
from desktop_chat.conversation.options import DEFAULT_MODEL, DEFAULT_SYSTEM
from desktop_chat.loop.decisions import Answer, Deny, Proceed
from desktop_chat.workspace import debugger
from tests.support.driving import add_tool, messages, next_event, server_profile
from tests.support.replies import Drop, EndEarly, ErrorEvent, HttpError, RawResponse, Reply, call, thinking

SEEDS = range(10)
STEPS = 30
STOP_REASONS = ("max_tokens", "refusal", "model_context_window_exceeded", "schema_enforcement_failed", "new")
OPTIONS = (
    *({"system": text} for text in (DEFAULT_SYSTEM, "Other", "")),
    *({"profile": name} for name in ("Test", "Second")),
    *({"tools_on": value} for value in (True, True, False)),
    *({"disabled_tools": names} for names in ((), ("calculate",))),
    *({"round_limit": limit} for limit in (1, 2, 25)),
    *({"thinking": kind} for kind in ("summarized", "off")),
    *({"short_answers": value} for value in (True, False)),
    *(
        {"breakpoints": rules}
        for rules in ((), (), (Breakpoint(),), (Breakpoint("after", errors_only=True),))
    ),
    *({"stubs": stubs} for stubs in ((), (Stub("work", "timed out"),))),
    {"model": "claude-sonnet-5-6", "tool_choice": "auto"},
    {"model": "claude-opus-5-6", "tool_choice": "none"},
    {"model": "claude-sonnet-4-6", "tool_choice": "work"},
    {"model": "claude-haiku-4-5", "tool_choice": "any"},
)


class UnrulyModel:
    def __init__(self, seed, may_pause):
        self._may_pause = may_pause
        self._random = random.Random(seed)
        self._numbers = itertools.count()

    def __call__(self, body):
        choice, chance = self._random.choice, self._random.random
        if chance() < 0.1:
            return choice(
                [RawResponse(b""), *(HttpError(status, "error", "No") for status in (400, 429, 529))]
            )
        blocks = [block for _ in range(choice([0, 1, 2, 2, 3, 4])) for block in self._blocks()]
        reason = choice(STOP_REASONS) if chance() < 0.15 else None
        if chance() < 0.1:
            blocks += [self._search(), *choice([[], [thinking("Wait."), "Soon."]])]
            reason = "pause_turn" if self._may_pause else reason
        fault = choice([Drop, EndEarly, ErrorEvent])(self._random.randrange(12)) if chance() < 0.1 else None
        return Reply(
            *self._open_searches(body), *blocks, stop_reason=reason, fault=fault, chunk=choice([5, 99])
        )

    def _blocks(self):
        work = call("work", {"number": next(self._numbers)}, id=self._random.choice([None, None, "same.id"]))
        odd = [call("no such"), call("work", '{"cut'), "", " ", "half \ud83d", {"type": "novel"}]
        return self._random.choice(
            [
                ["Text"],
                [thinking("Hm."), "Text"],
                [thinking("")],
                [work],
                [thinking("Hm."), work],
                [self._random.choice(odd)],
            ]
        )

    def _search(self):
        return {
            "type": "server_tool_use",
            "id": f"srv_{next(self._numbers)}",
            "name": "web_search",
            "input": {},
        }

    @staticmethod
    def _open_searches(body):
        """Their results, which the API sends first."""
        sent = [block for message in body["messages"] for block in message["content"]]
        answered = {block.get("tool_use_id") for block in sent}
        return [
            {"type": "web_search_tool_result", "tool_use_id": block["id"], "content": []}
            for block in sent
            if block["type"] == "server_tool_use" and block["id"] not in answered
        ]


class RestlessUser:
    def __init__(self, seed, launcher, workspace):
        self.chat = workspace.new_chat()
        self.worked = []
        self._fresh_numbers = itertools.count(100_000)
        self._random = random.Random(seed)
        self._launcher = launcher
        self._workspace = workspace
        add_tool(workspace, "work", self._work)

    async def _work(self, arguments):
        number = arguments["number"]
        self.worked.append(number)
        await asyncio.sleep(0)
        if number % 5 == 0:
            raise RuntimeError("A fault in the tool")
        return ["", "half \udc00", {"json": number}][number % 3]

    async def step(self):
        chat, choice = self.chat, self._random.choice
        everything = [chat.conversation.message(id_) for id_ in range(1, chat.conversation.next_id)]
        prompts, replies = [m.id for m in everything if m.is_prompt], [m.id for m in everything if m.reply]
        if chat.options.model == DEFAULT_BEDROCK_MODEL:
            await chat.change_options(model=DEFAULT_MODEL)  # The server knows this id under both APIs.
        if self._random.random() < 0.4:
            await chat.change_options(**choice(OPTIONS))
        if self._random.random() < 0.1:
            add_tool(self._workspace, "extra", self._work, {"type": "object", "title": choice("ab")})
        actions = [lambda: chat.send("Go")] * 5
        if prompts:
            actions += [chat.resume, chat.resume, chat.shrink, lambda: chat.resume(drop_thinking=True)]
            actions += [lambda: chat.send("Edited", in_place_of=choice(prompts))]
        if replies:
            actions += [lambda: chat.retry(choice(replies)), lambda: chat.show_branch(choice(replies))]
        answered = [
            run
            for m, after in itertools.pairwise(messages(chat))
            for run in chat.conversation.current_runs(m.id, after)
        ]
        if answered and not chat.is_paused:
            actions += [
                lambda: debugger.edit_and_branch(chat, choice(answered), choice(["before", "after"]))
            ] * 2
        if paused := chat.conversation.paused_runs():
            actions += [lambda: self._decide(choice(paused))] * 30
        choice(actions)()
        if chat.is_running and self._random.random() < 0.5:
            await self._some_moment()
            await choice([self._stop, self._stop, self._restart, self._crash])()
        await self.chat.settled()

    def _decide(self, run):
        step = self._random.random() < 0.3
        # New arguments, so that a call that the user repeats can be told from one that ran twice unasked.
        proceed = Proceed(step, {"number": next(self._fresh_numbers)})
        decision = self._random.choice([proceed, proceed, Answer([text_block("")], step, step), Deny("No")])
        debugger.decide(self.chat, run.id, decision)

    async def _some_moment(self):
        events, wanted = itertools.count(), self._random.randrange(25)
        await next_event(
            self._workspace,
            object,
            lambda event: (
                next(events) >= wanted or (isinstance(event, StateChanged) and not self.chat.is_running)
            ),
        )
        for _ in range(self._random.randrange(4)):
            await asyncio.sleep(0)

    async def _stop(self):
        self.chat.stop()

    async def _restart(self):
        self._reopen(await self._launcher.restart(self._workspace))

    async def _crash(self):
        count = len(self.worked)
        self._reopen(await self._launcher.crash(self._workspace))
        del self.worked[count:]  # A killed process would have started no more.

    def _reopen(self, workspace):
        self._workspace = workspace
        self.chat = workspace.open(self.chat.id) if workspace.summaries() else workspace.new_chat()


def assert_each_call_has_one_result(chat):
    for message, following in itertools.pairwise(messages(chat)):
        runs = chat.conversation.current_runs(message.id, following)
        assert [run.position for run in runs] == [each.position for each in message.calls]
        assert all(run.state == "done" for run in runs)
        assert following.runs == [run.id for run in runs]
        assert not runs or following.content == [run.result for run in runs]


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_mix_of_actions_and_faults_gives_a_rejected_request(
    launcher, workspace, server, caplog, provider, seed
):
    # With every other seed, a Bedrock conversation also moves to Anthropic and back. Converse never pauses.
    second = "anthropic" if seed % 2 else provider
    await workspace.accounts.save_profile(server_profile(server, "Second", second), key=server.key)
    server.respond = UnrulyModel(seed, may_pause=provider == "anthropic")
    user = RestlessUser(seed, launcher, workspace)
    for _ in range(STEPS):
        await user.step()
        chat = user.chat
        assert (server.rejections, caplog.messages, chat.holds_lock) == ([], [], False)
        assert_each_call_has_one_result(chat)
        if chat.is_saved:
            problems = rules.check(await chat.request_body(provider))
            assert [problem for problem in problems if problem.path != "tool_choice"] == []
    assert set(Counter(user.worked).values()) <= {1}
    assert len(server.requests) > STEPS / 3
