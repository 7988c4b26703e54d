"""The readers against small samples, whole and damaged."""

import gzip
import json
import pprint
import random

import pytest

from desktop_chat.formats.reading import UnreadableLog, files, read_logs

CALL = {"type": "tool_use", "id": "t1", "name": "add", "input": {"a": None, "b": -1.5}}
RESULT = {"type": "tool_result", "tool_use_id": "t1", "content": "é😀"}
HISTORY = [
    {"role": "user", "content": "Add"},
    {"role": "assistant", "content": [CALL]},
    {"role": "user", "content": [RESULT]},
]
EVENTS = [
    {"type": "message_start", "message": {"model": "m", "usage": {"input_tokens": 3}}},
    {"type": "content_block_start", "index": 0, "content_block": {**CALL, "input": {}}},
    {
        "type": "content_block_delta",
        "index": 0,
        "delta": {"type": "input_json_delta", "partial_json": json.dumps(CALL["input"])},
    },
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
]
CONVERSE_EVENTS = [
    {"messageStart": {"role": "assistant"}},
    {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": "Hi"}}},
    {"messageStop": {"stopReason": "end_turn"}},
]
PRINTED = """Out[3]:
messages = [{'role': 'user', 'content': ('A' "dd")},
 {'role': 'assistant', 'content': [ToolUseBlock (id='t1', input={'a': None, 'b': -1.5}, name='add',
    caller=None, type='tool_use')]},  # a comment
 {'role': 'user', 'content': [a.New(type='tool_result', tool_use_id='t1', content='\\xe9\\U0001f600')]}]"""


def text(words):
    return {"type": "text", "text": words}


def line(uuid, parent, role, content, message_id=None, **fields):
    message = {"role": role, "content": content, "id": message_id}
    return {"type": role, "uuid": uuid, "parentUuid": parent, "message": message, **fields}


def record(messages, response=None, operation="InvokeModel", **fields):
    bodies = {"input": {"inputBodyJson": {"messages": messages}}, "output": {"outputBodyJson": response}}
    return {"operation": operation, "modelId": "m", "timestamp": "2025-01-01T00:00:00Z", **bodies, **fields}


def jsonl(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def sse(events):
    return "".join(f"event: e\ndata: {json.dumps(event)}\n\n" for event in events)


def read(source):
    return read_logs(source.encode(), "x.log")


SECOND_CALL, SECOND_RESULT = {**CALL, "id": "t2"}, {**RESULT, "tool_use_id": "t2"}
TRANSCRIPT = [
    {"type": "summary", "summary": "Adding"},
    line("1", None, "user", "Add", timestamp="1970-01-01T00:01:00Z"),
    line("x", "1", "assistant", [text("Abandoned")], "m0"),
    line("s", None, "user", "Sub-task", isSidechain=True),
    line("2", "1", "assistant", [CALL], "m1"),
    line("3", "2", "assistant", [SECOND_CALL], "m1"),
    line("4", "3", "user", [SECOND_RESULT]),
    line("5", "2", "user", [RESULT]),
    {"type": "progress", "uuid": "6", "parentUuid": "5"},
    line("7", "6", "assistant", [text("API Error")], "m2", isApiErrorMessage=True),
    line("8", "7", "user", "Go on"),
]
RECORDS = [
    record([{"role": "user", "content": [{**text("Add"), "cache_control": {}}]}], EVENTS),
    record([{"role": "user", "content": [{"text": "Other"}]}], CONVERSE_EVENTS, "ConverseStream"),
    {"operation": "Converse", "modelId": "m", "input": {"inputBodyS3Path": "s3://b/k"}},
    record(HISTORY, {"content": [text("Done")], "stop_reason": "end_turn"}),
]
SAMPLES = {
    "request": json.dumps({"model": "m", "messages": HISTORY}, indent=1),
    "printed": PRINTED,
    "stream": sse(EVENTS),
    "transcript": jsonl(TRANSCRIPT),
    "invocations": jsonl(RECORDS),
}


@pytest.mark.parametrize(
    "source", [json.dumps(HISTORY), jsonl(HISTORY), pprint.pformat(HISTORY, width=9), PRINTED]
)
def test_a_message_list(source):
    [log] = read(source)
    assert (log.body, log.dialect, log.has_setup) == ({"messages": HISTORY}, "anthropic", False)


def test_a_broken_history_is_kept():
    broken = [HISTORY[2], HISTORY[2], {"role": "tool", "content": None}, "text", [CALL], {"content": 3}]
    assert read(json.dumps(broken))[0].body["messages"] == broken


def test_a_lone_message_and_a_lone_surrogate():
    message = {"role": "user", "content": "\ud83d"}
    assert read(json.dumps(message))[0].body["messages"] == [message]


def test_the_majority_sets_the_dialect():
    messages = [{"role": "user", "content": [{"text": "a"}, {"text": "b"}, RESULT]}]
    assert read(json.dumps(messages))[0].dialect == "converse"
    assert read(json.dumps(messages + HISTORY))[0].dialect == "anthropic"


def test_a_printed_response_follows_its_request():
    response = (
        "Message(content=[TextBlock(citations=None, text='Hi', type='text')], usage=Usage(input_tokens=2))"
    )
    [log] = read(f"{ {'model': 'm', 'messages': HISTORY} }\n{response}")
    assert log.body["messages"] == [*HISTORY, {"role": "assistant", "content": [text("Hi")]}]
    assert log.ends_with_response and log.replies[3].usage.input == 2


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        (r"b'\x89P' b'NG'", "iVBORw=="),
        (r"'it\'s\n\\n\q'", "it's\n\\n\\q"),
        ("'''a\n'b'''", "a\n'b"),
        ("(1,)", [1]),
        ("OrderedDict({1: True})", {"1": True}),
        ("datetime.date(2025, 1, 2)", "datetime.date(2025, 1, 2)"),
        ("<Mode.A: 1>", "<Mode.A: 1>"),
        ("exit(1)", "exit(1)"),
    ],
)
def test_printed_values(printed, value):
    assert read(f"{{'role': 'user', 'content': {printed}}}")[0].body["messages"][0]["content"] == value


def test_a_transcript_is_what_the_api_got():
    main, side = read(SAMPLES["transcript"])
    assert main.body["messages"] == [
        HISTORY[0],
        {"role": "assistant", "content": [CALL, SECOND_CALL]},
        {"role": "user", "content": [SECOND_RESULT, RESULT, text("Go on")]},
    ]
    assert main.times == {0: 60}
    assert any("abandoned branches: 1" in note for note in main.notes)
    assert side.body["messages"] == [{"role": "user", "content": "Sub-task"}]


def test_records_that_extend_each_other_are_one_conversation():
    other, log = read(SAMPLES["invocations"])
    assert log.body["messages"] == [*HISTORY, {"role": "assistant", "content": [text("Done")]}]
    assert {at: facts.stop_reason for at, facts in log.replies.items()} == {1: "tool_use", 3: "end_turn"}
    assert any("S3" in note for note in log.notes)
    assert (other.dialect, other.body["messages"][1]["content"]) == ("converse", [{"text": "Hi"}])


def test_a_rejected_request_is_kept_and_a_throttled_one_is_not():
    failures = [record(HISTORY, errorCode=code) for code in ("ValidationException", "ThrottlingException")]
    rejected, _ = read(jsonl([*failures, RECORDS[-1]]))
    assert rejected.notes == ["The request failed with ValidationException."]


def test_a_stream_that_is_cut_off_says_so():
    [log] = read(sse(EVENTS[:4])[:-10])
    assert len(log.body["messages"]) == 1
    assert "The stream is cut off before the end of the reply." in log.notes


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_ordinary_files_equal_clean_ones(kind, encoding):
    data = f"\n{SAMPLES[kind]}\n\n".replace("\n", "\r\n").encode(encoding)
    assert read_logs(data, "x") == read_logs(gzip.compress(data), "x") == read(SAMPLES[kind])


def test_a_last_line_cut_inside_a_character_is_skipped():
    logs = read_logs((SAMPLES["transcript"] + '{"type": "😀').encode()[:-1], "x")
    assert "cut off" in logs[0].notes[-2]
    assert [log.body for log in logs] == [log.body for log in read(SAMPLES["transcript"])]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "empty"),
        (b'{"a": "\xe9"}', r"not UTF-8 text \(byte 7\)"),
        (b'{"a": 1}\n{"a"\n{"a": 1}\n', "line 3, column 1"),
        (b"[{'role': 'user'}, ...]", "left out.*line 1, column 20"),
        (b"[{'role': 'user'}", "cut off"),
        (b"__import__('os').getcwd()", "neither JSON nor printed Python"),
        (b'{"messages": "hi"}', "not a list"),
        (b"[" * 102 + b"]" * 102, "nested"),
        (b"[" * 100_000, "nested"),
        (b"A(a=" * 100_000, "nested"),
        (b"1" * 5000, "digits"),
        (b"\x1f\x8b" + b"x" * 20, "gzip"),
        (sse(EVENTS * 2).encode(), "second reply.*event 6"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(data, message):
    with pytest.raises(UnreadableLog, match=f"x.log: .*{message}"):
        read_logs(data, "x.log")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit(monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(UnreadableLog, match="larger than"):
        read_logs(pack(b" " * 1001), "x")


def reshaped(value, chance):
    if chance.random() < 0.03:
        return chance.choice([None, 1, True, "", "user", "\ud83d", [], {}, [[]], [None], {"type": []}, CALL])
    if isinstance(value, dict):
        return {name: reshaped(item, chance) for name, item in value.items() if chance.random() > 0.02}
    return [reshaped(item, chance) for item in value] if isinstance(value, list) else value


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        at, source = chance.randint(0, len(data)), chance.randint(0, len(data))
        insert = chance.choice([data[source : source + 9], chance.randbytes(1), b"", b"\\", b"'", b"("])
        data = data[:at] + insert + data[at + chance.choice([0, 1, 9, len(data)]) :]
    return data


def test_damage_raises_only_unreadable_log(seed=0, rounds=1500):
    chance = random.Random(seed)
    for _ in range(rounds):
        values = reshaped(chance.choice([HISTORY, EVENTS, CONVERSE_EVENTS, TRANSCRIPT, RECORDS]), chance)
        write = chance.choice([json.dumps, repr, sse]) if isinstance(values, list) else json.dumps
        pack = chance.choice([bytes, bytes, bytes, gzip.compress])
        sample = pack(chance.choice(list(SAMPLES.values())).encode())
        for data in (write(values).encode(), damaged(sample, chance)):
            try:
                logs = read_logs(data, "x.log")
            except UnreadableLog as error:
                assert "x.log" in str(error)
            else:
                assert logs and all(isinstance(log.body["messages"], list) for log in logs)
