"""Damaged logs are found out, and repaired into requests that the stand-in API accepts."""

import copy
import json
import random

import pytest

from desktop_chat.conversation.converse import to_converse
from desktop_chat.conversation.logs import Log, ReplyFacts
from desktop_chat.conversation.rules import examine, repair
from tests.support.api_models import MODELS
from tests.support.api_rules import check_envelope, check_request, parse_body
from tests.support.api_signatures import Ledger, Prefix
from tests.support.converse_rules import read_converse

TOOL = {"name": "t", "input_schema": {"type": "object", "properties": {"n": {"type": "integer"}}}}
both_dialects = pytest.mark.parametrize("dialect", ["anthropic", "converse"])


def judge(log):
    """Raises if the stand-in API would refuse it."""
    body = parse_body(json.dumps(log.body).encode())
    if log.dialect == "converse":
        body = read_converse(body, body.pop("modelId"))
    else:
        check_envelope(body)
    check_request(body, next(model for model in MODELS if model.id == body["model"]), Ledger())


def text(words):
    return {"type": "text", "text": words}


def valid(dialect, rounds=(2, 1), thinks=False):
    """For each round: a prompt, that many calls, their results and an answer. Then one more prompt."""
    body = {"model": MODELS[0].id, "max_tokens": 99, "system": "Be brief", "tools": [TOOL], "messages": []}

    def add(role, *content):
        if thinks and role == "assistant":
            signature = Prefix.after(body).seal("Hm").encode()
            content = ({"type": "thinking", "thinking": "Hm", "signature": signature}, *content)
        body["messages"].append({"role": role, "content": list(content)})

    for number, count in enumerate(rounds):
        ids = [f"id{number}_{index}" for index in range(count)]
        add("user", text(f"Prompt {number}"))
        add("assistant", *({"type": "tool_use", "id": id_, "name": "t", "input": {"n": 1}} for id_ in ids))
        add("user", *({"type": "tool_result", "tool_use_id": id_, "content": [text("Out")]} for id_ in ids))
        add("assistant", text("Answer"))
    add("user", text("Prompt last"))
    return Log(dialect=dialect, body=copy.deepcopy(to_converse(body) if dialect == "converse" else body))


class Round:
    """Handles on one round of a log, in either dialect."""

    def __init__(self, log, number=0):
        self.converse = log.dialect == "converse"
        self.body, self.messages, self.at = log.body, log.body["messages"], number * 4
        self.prompt, self.asking, self.answering, self.answer = self.messages[self.at : self.at + 4]
        self.calls, self.results = self.asking["content"], self.answering["content"]
        self.call, self.result = self.calls[-1], self.results[-1]
        self.tools = self.body.get("toolConfig", self.body)["tools"]
        self.tool, self.id, self.result_id = self.tools[0], "id", "tool_use_id"
        if self.converse:
            self.call, self.result = self.call["toolUse"], self.result["toolResult"]
            self.tool, self.id, self.result_id = self.tool["toolSpec"], "toolUseId", "toolUseId"
        self.schema = self.tool["inputSchema"]["json"] if self.converse else self.tool["input_schema"]

    def text(self, words, foreign=False):
        return {"text": words} if self.converse != foreign else text(words)

    def set_id(self, new):
        self.call[self.id] = self.result[self.result_id] = new

    def behead(self):
        self.messages.remove(next(message for message in self.messages if message["role"] == "user"))

    def reuse_id(self):
        """Within one reply: an earlier edit that no rule can see would void the thinking after it."""
        self.calls.append(self.calls[-1])
        self.results.append(self.results[-1])

    def swap(self):
        self.messages[self.at + 1 : self.at + 3] = [self.answering, self.asking]

    def foreign_result(self):
        id_ = self.result[self.result_id]
        ours = {"type": "tool_result", "tool_use_id": id_, "content": "Out"}
        self.results[-1] = (
            ours if self.converse else {"toolResult": {"toolUseId": id_, "content": [{"json": {}}]}}
        )

    def unsigned(self):
        ours = {"type": "thinking", "thinking": "Hm"}
        self.calls.insert(
            0, {"reasoningContent": {"reasoningText": {"text": "Hm"}}} if self.converse else ours
        )

    def openai_result(self):
        self.messages[self.at + 2] = {
            "role": "tool",
            "tool_call_id": self.result[self.result_id],
            "content": "x",
        }


# By name: the damage, the end of a path that it is found at in the first round, and words of the cause.
DAMAGES = {
    "unanswered": (lambda r: r.results.pop(), "messages.1.content.1", "no result"),
    "no results": (lambda r: r.messages.pop(r.at + 2), "messages.1.content.0", "no result"),
    "no reply": (lambda r: r.messages.pop(r.at + 1), "messages.1.content.0", "answers no call"),
    "wrong id": (lambda r: r.result.update({r.result_id: "x"}), "messages.2.content.1", "answers no call"),
    "twice": (lambda r: r.results.append(r.results[0]), "messages.2.content.2", "result already"),
    "after text": (lambda r: r.results.insert(0, r.text("Prompt x")), "messages.2.content.1", "come before"),
    "late": (
        lambda r: r.messages[r.at + 4]["content"].append(r.results.pop()),
        "messages.4.content.1",
        "between",
    ),
    "early": (Round.swap, "messages.1.content.0", "before its call"),
    "reused id": (Round.reuse_id, "messages.1.content.2", "same id"),
    "bad id": (lambda r: r.set_id("a b"), "messages.1.content.1", "characters"),
    "role": (lambda r: r.answering.update(role="tool"), "messages.2.role", "role is tool"),
    "results as reply": (lambda r: r.answering.update(role="assistant"), "messages.2.content.0", "the user"),
    "calls as user": (lambda r: r.asking.update(role="user"), "messages.1.content.0", "the assistant"),
    "system": (
        lambda r: r.messages.insert(0, {"role": "system", "content": "x"}),
        "messages.0.role",
        "system",
    ),
    "headless": (Round.behead, "messages.0", "starts with"),
    "raw output": (lambda r: r.result.update(content={"a": 1}), ".content", "list of blocks"),
    "bare string": (lambda r: r.prompt.update(content=["Prompt x"]), "messages.0.content.0", "not an object"),
    "nested": (lambda r: r.asking.update(content=[r.calls]), "messages.1.content.0", "flat list"),
    "string input": (lambda r: r.call.update(input='{"n": 1}'), ".input", "an object"),
    "blank": (lambda r: r.calls.insert(0, r.text("")), "messages.1.content.0", "blank"),
    "empty": (lambda r: r.answer.update(content=[]), "messages.3", "empty"),
    "whole response": (lambda r: r.answer.update(usage={}), "messages.3", "usage"),
    "surrogate": (lambda r: r.results.append(r.text("\ud800")), "messages.2.content.2.text", "surrogate"),
    "unsigned": (Round.unsigned, "messages.1.content.0", "signature"),
    "tool name": (lambda r: r.tool.update(name="a.b"), ".name", "letters"),
    "same tool": (lambda r: r.tools.append(r.tools[0]), ".name", "Two tools"),
    "root": (lambda r: r.schema.update(anyOf=[{}]), "chema", "root"),
    "schema": (lambda r: r.schema.update(required="n"), "chema", "required"),
    "foreign result": (Round.foreign_result, "messages.2.content.1", "spells"),
    "foreign text": (lambda r: r.results.append(r.text("Prompt x", True)), "messages.2.content.2", "spells"),
    "foreign field": (
        lambda r: r.body.update({"max_tokens": 9, "inferenceConfig": {"maxTokens": 9}}),
        "okens",
        "spells",
    ),
    "openai": (Round.openai_result, "messages.2.tool_call_id", "OpenAI"),
}


def errors(log):
    return [problem for problem in examine(log).problems if not problem.is_warning]


def assert_repairable(log):
    before = json.dumps(log.body)
    mended = repair(log)
    assert json.dumps(log.body) == before
    assert errors(mended) == [] and mended.notes and mended.dialect == log.dialect
    judge(mended)
    assert json.dumps(mended.body).count("Prompt") == before.count("Prompt")
    assert repair(mended).body == mended.body


@both_dialects
def test_a_valid_log_is_left_alone(dialect):
    log = valid(dialect, thinks=True)
    judge(log)
    assert examine(log).problems == []
    assert "signatures" in " ".join(examine(log).unchecked)
    assert (repair(log).body, repair(log).notes) == (log.body, [])


@both_dialects
@pytest.mark.parametrize("name", DAMAGES)
def test_each_damage_is_found_in_its_place(dialect, name):
    damage, path, words = DAMAGES[name]
    log = valid(dialect)
    damage(Round(log))
    assert any(problem.path.endswith(path) and words in problem.cause for problem in errors(log)), errors(log)
    assert_repairable(log)


@both_dialects
def test_damaged_histories_are_repaired(dialect):
    for seed in range(150):
        dice = random.Random(seed)
        log = valid(dialect, [dice.randint(1, 3) for _ in range(3)], thinks=seed % 2)
        # From the end, so that one damage does not move the next one's round.
        rounds = [Round(log, number) for number in sorted(dice.sample(range(3), dice.randint(1, 3)))[::-1]]
        for round_, name in zip(rounds, dice.sample(list(DAMAGES), 3), strict=False):
            DAMAGES[name][0](round_)
        assert errors(log), seed
        assert_repairable(log)


@both_dialects
def test_an_id_from_an_earlier_turn_is_reused(dialect):
    log = valid(dialect)
    Round(log, 1).set_id("id0_0")
    assert [problem.path for problem in errors(log)] == ["messages.5.content.0"]
    assert_repairable(log)


@both_dialects
def test_the_coding_mistake_is_named(dialect):
    log = valid(dialect, [3])
    del Round(log).results[:2]
    assert ["Only the last" in problem.mistake for problem in errors(log)] == [True, True]


@both_dialects
def test_thinking_survives_only_before_the_first_change(dialect):
    log = valid(dialect, thinks=True)
    Round(log, 1).result["content"] = 5
    assert json.dumps(repair(log).body).count("signature") == 3


@both_dialects
def test_a_response_may_hold_open_calls_and_is_no_prefill(dialect):
    log = valid(dialect)
    del log.body["messages"][2:]
    assert len(errors(log)) == 2
    log.ends_with_response = True
    assert examine(log).problems == []


@both_dialects
def test_suspect_things_are_warnings(dialect):
    log = valid(dialect)
    Round(log).call["input"] = {"n": "one"}
    log.body["messages"].pop()
    if dialect == "converse":
        log.body["toolConfig"]["toolChoice"] = {"any": {}}
    else:
        log.body |= {"tool_choice": {"type": "any"}, "temperature": 0, "model": "claude-3-opus-20240229"}
    assert [problem.is_warning for problem in examine(log).problems] == [True] * (
        3 if dialect == "converse" else 5
    )
    assert_repairable(log)


def test_converse_needs_its_tools_only_where_the_source_has_a_setup():
    log = valid("converse", thinks=True)
    del log.body["toolConfig"]
    assert [problem.path for problem in errors(log)] == ["toolConfig"]
    assert_repairable(log)
    log.has_setup = False
    assert examine(log).problems == [] and "only messages" in examine(log).unchecked[0]


@both_dialects
def test_only_converse_refuses_a_message_for_each_result(dialect):
    log = valid(dialect)
    log.body["messages"].insert(3, {"role": "user", "content": [Round(log).results.pop()]})
    assert [problem.path for problem in errors(log)] == ["messages.3"] * (dialect == "converse")
    judge(repair(log))


def test_facts_follow_their_messages():
    log = valid("anthropic")
    del log.body["messages"][0]
    log.replies, log.times = {0: ReplyFacts("m")}, {1: 5.0}
    assert (repair(log).replies, repair(log).times) == ({1: ReplyFacts("m")}, {2: 5.0})


def recorded(recordings):
    for meta in sorted(recordings.glob("*/meta.json")):
        for step in json.loads(meta.read_bytes())["steps"]:
            if step["status"] == 200 and step.get("request"):
                body = json.loads((meta.parent / step["request"]).read_bytes())
                yield Log(dialect="converse" if meta.parent.name[0] == "b" else "anthropic", body=body)


def test_what_the_real_apis_accepted_has_no_errors(recordings):
    logs = list(recorded(recordings))
    assert len(logs) > 30
    for log in logs:
        assert errors(log) == errors(repair(log)) == []


def test_the_recorded_orphan_is_found(recordings):
    body = json.loads((recordings / "a-400-orphan-result/request.2.json").read_bytes())
    [problem] = errors(Log(dialect="anthropic", body=body))
    assert problem.path == "messages.1.content.0" and "not appended" in problem.mistake


WORDS = """
type text role content user assistant system tool_use tool_result toolUse toolResult toolUseId id name
input tool_use_id thinking signature reasoningContent image document source json cachePoint tool_calls
function tool_choice toolChoice tools toolSpec any tool enabled server_tool_use status error $ref properties
"""


def any_json(dice, depth=0):
    words = WORDS.split()
    kind = dice.randrange(4 if depth < 3 else 2)
    if kind < 2:
        return dice.choice(words if kind else [None, True, 0, -1, 1.5, float("nan"), "", " ", [], {}])
    items = [any_json(dice, depth + 1) for _ in range(dice.randint(1, 3))]
    return items if kind == 2 else {dice.choice(words): item for item in items}


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


@both_dialects
def test_any_json_is_examined_and_repaired(dialect):
    for seed in range(300):
        dice = random.Random(seed)
        log = valid(dice.choice([dialect, dialect, "anthropic", "converse"]), [2], thinks=True)
        log.dialect, log.has_setup, log.ends_with_response = dialect, seed % 5 > 0, seed % 3 == 0
        for place in dice.choices(list(containers(log.body)), k=dice.randint(1, 5)):
            keys = [*place, dice.choice(WORDS.split())] if isinstance(place, dict) else range(len(place))
            place[dice.choice(keys)] = any_json(dice)
        examine(log)
        assert errors(repair(log)) == [], seed


def test_bottomless_nesting_is_a_problem_like_any_other():
    content = []
    for _ in range(5000):
        content = [content]
    log = Log(dialect="anthropic", body={"messages": [{"role": "user", "content": content}]}, has_setup=False)
    assert any("too deeply" in problem.cause for problem in errors(log))
    assert errors(repair(log)) == []
