import pytest

from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.stream import LiveReply


def built(block, *deltas):
    live = LiveReply()
    live.add({"type": "content_block_start", "index": 7, "content_block": block})
    for delta in deltas:
        live.add({"type": "content_block_delta", "index": 7, "delta": delta})
        # Reading while it grows, as a window does, must not change the result.
        assert len(live.content) >= len(live.fragments)
    live.add({"type": "content_block_stop", "index": 7})
    return live


@pytest.mark.parametrize("kind", ["text", "thinking"])
def test_an_emoji_split_across_deltas_is_joined(kind):
    halves = [{"type": f"{kind}_delta", kind: half} for half in ("\ud83d", "\ude42")]
    assert built({"type": kind, kind: ""}, *halves).content == [{"type": kind, kind: "🙂"}]


def test_arguments_split_anywhere_are_the_same():
    written = '{"a": ["\\ud83d\\ude42\\n", 1.5e3, 12345678901234567890123]}'
    for cut in range(len(written) + 1):
        pieces = [
            {"type": "input_json_delta", "partial_json": part} for part in (written[:cut], written[cut:])
        ]
        live = built({"type": "tool_use"}, *pieces)
        assert (live.content[0]["input"], live.fragments) == (
            {"a": ["🙂\n", 1500, 12345678901234567890123]},
            {},
        )


def test_an_unknown_block_takes_its_own_deltas_and_ignores_others():
    deltas = [{"type": "compaction_delta", "content": "ab"}, {"type": "novel_delta", "content": "?"}]
    assert built({"type": "compaction", "content": None}, *deltas * 2).content[0]["content"] == "abab"


def test_usage_is_overwritten_and_a_later_delta_keeps_the_stop_details():
    live = LiveReply()
    live.add(
        {"type": "message_start", "message": {"usage": {"input_tokens": 5, "cache_read_input_tokens": 7}}}
    )
    for delta, count in [({"stop_reason": "refusal", "stop_details": {"category": "x"}}, 2), ({}, 3)]:
        live.add(
            {"type": "message_delta", "delta": delta, "usage": {"output_tokens": count, "input_tokens": None}}
        )
    assert (live.usage, live.usage.total_input) == (Usage(5, 3, 7), 12)
    assert (live.stop_reason, live.stop_details) == ("refusal", {"category": "x"})
