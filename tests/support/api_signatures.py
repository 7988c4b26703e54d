"""Signs thinking blocks with all that came before them, and recognises what the server has sent."""

import hashlib
import json
import re
from typing import NamedTuple

THINKING_BLOCKS = ("thinking", "redacted_thinking")


def as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def token_of(block):
    """The opaque string that vouches for a thinking block."""
    return block.get("signature") or block.get("data")


class Seal(NamedTuple):
    """What a signature states. It is self-contained, so it holds on another server too."""

    text: str
    prefix: str
    previous_thinking: str
    thinking_count: int

    def encode(self):
        return "sig." + ".".join(map(str, self))

    @classmethod
    def decode(cls, signature):
        match = re.fullmatch(r"sig\.(\w+)\.(\w+)\.(\w+)\.(\d+)", signature)
        return cls(match[1], match[2], match[3], int(match[4])) if match else None


class Prefix:
    """A running hash of a conversation. Message boundaries are left out, as the API merges messages."""

    def __init__(self, body):
        system = [_essence(block) for block in as_blocks(body.get("system") or [])]
        tools = [_essence(tool) for tool in body.get("tools", []) if not tool.get("defer_loading")]
        self._hash = hashlib.sha256(digest([system, sorted(map(digest, tools))]).encode())
        self._previous_thinking = "none"
        self._thinking_count = 0

    @classmethod
    def after(cls, body):
        """The prefix of a reply to this request."""
        prefix = cls(body)
        for message in body["messages"]:
            for block in as_blocks(message["content"]):
                prefix.add(message["role"], block)
        return prefix

    def add(self, role, block):
        if block["type"] in THINKING_BLOCKS:
            # Kept out of the hash, because thinking may be removed from the start.
            self._previous_thinking = digest(token_of(block))
            self._thinking_count += 1
        elif block["type"] != "text" or block["text"].strip():  # Blank text cannot be sent back.
            self._hash.update(digest([role, _essence(block)]).encode())

    def seal(self, text):
        return Seal(digest(text), self._hash.hexdigest()[:24], self._previous_thinking, self._thinking_count)

    def admits(self, seal):
        """Whether a block with this seal may come next: only leading thinking may have gone."""
        here = self.seal("")
        return (
            seal.prefix == here.prefix
            and here.thinking_count <= seal.thinking_count
            and here.previous_thinking in ("none", seal.previous_thinking)
        )


class Ledger:
    """What one server has sent that carries no proof of its own."""

    def __init__(self):
        self.seals = {}  # By token, for thinking that was scripted as a dict.
        self.recorded_tokens = set()
        self._pauses = set()

    def note_pause(self, blocks):
        self._pauses.add(_ending(blocks))

    def ends_in_pause(self, blocks):
        return _ending(blocks) in self._pauses

    def note_recording(self, raw):
        """Let a client continue from a recording. It may be malformed on purpose, so it is not parsed."""
        text = raw.decode(errors="replace")
        self.recorded_tokens.update(re.findall(r'"(?:signature|data)":\s*"([^"]+)"', text))
        if re.search(r'"stop_reason":\s*"pause_turn"', text):
            self._pauses.update(re.findall(r'"id":\s*"([^"]+)"', text))


def _ending(blocks):
    """Identify a reply by its last block other than thinking, which a client may remove."""
    last = next((block for block in reversed(blocks) if block["type"] not in THINKING_BLOCKS), {})
    return last.get("id") or last.get("tool_use_id") or digest(_essence(last))


def _essence(block):
    """A block or tool without the details that do not reach the model."""
    essence = {key: value for key, value in block.items() if key != "cache_control" and value is not None}
    if block.get("type") == "tool_result":
        essence["content"] = [_essence(part) for part in as_blocks(block.get("content") or [])]
    return essence
