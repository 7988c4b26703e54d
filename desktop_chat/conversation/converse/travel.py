"""Fits stored blocks to the provider that they go to next, and says what could not come along."""

from desktop_chat.conversation import blocks
from desktop_chat.conversation.blocks import JSON_MARK, Block
from desktop_chat.conversation.converse.attachments import document_name
from desktop_chat.conversation.converse.content import fits_converse, note_for
from desktop_chat.conversation.converse.extras import EXTRAS
from desktop_chat.conversation.messages import BEDROCK, Message

BESIDE_DOCUMENT = "(See the attached document.)"


class Journey:
    """One request's messages, in order, on their way to one provider."""

    def __init__(self, provider: str) -> None:
        self.left_behind: list[tuple[int, str]] = []
        """Each is a message's id and a phrase."""
        self._to_bedrock = provider == BEDROCK
        self._document_names: set[str] = set()

    def is_home(self, message: Message) -> bool:
        """Whether this is a reply that the same API wrote."""
        return message.reply is not None and (message.reply.provider == BEDROCK) == self._to_bedrock

    def content_of(self, message: Message) -> list[Block]:
        content = self._fitted(message.content, message)
        if self._to_bedrock and _lacks_text_beside_document(content):
            content.append(blocks.text_block(BESIDE_DOCUMENT))
        return content

    def _fitted(self, content: list[Block], message: Message) -> list[Block]:
        fitted = []
        for block in content:
            if fits_converse(block) if self._to_bedrock else not str(block.get("type")).startswith(EXTRAS):
                fitted.append(self._adapted(block, message))
                continue
            kind = next(iter(block["block"]), "") if block.get("type") == EXTRAS else block.get("type")
            if kind == "cachePoint":
                continue
            if guarded := _guarded_text(block):
                fitted.append(blocks.text_block(guarded))
            # A note in a reply would teach the model to write such notes.
            elif message.role == "user":
                fitted.append(note_for(kind))
            self.left_behind.append((message.id, _phrase(block, kind)))
        return fitted

    def _adapted(self, block: Block, message: Message) -> Block:
        kind = block.get("type")
        if kind == "tool_result":
            block = {**block, "content": self._fitted(block["content"], message)}
        elif kind == "text" and block.get("citations") and message.reply and not self.is_home(message):
            self.left_behind.append((message.id, "citations"))
            block = _without(block, "citations")
        elif kind == "document" and self._to_bedrock:
            block = {**block, "title": self._unique_name(block.get("title"))}
        if not self._to_bedrock and (EXTRAS in block or JSON_MARK in block):
            return _without(block, EXTRAS, JSON_MARK)
        return block

    def _unique_name(self, title: str | None) -> str:
        """Converse refuses two documents of one name."""
        name = base = document_name(title)
        number = 1
        while name in self._document_names:
            number += 1
            name = f"{base} ({number})"
        self._document_names.add(name)
        return name


def _lacks_text_beside_document(content: list[Block]) -> bool:
    return any(block.get("type") == "document" for block in content) and not blocks.text_of(content).strip()


def _guarded_text(block: Block) -> str:
    match block:
        case {"block": {"guardContent": {"text": {"text": str(text)}}}}:
            return text
    return ""


def _phrase(block: Block, kind: object) -> str:
    if blocks.is_server_call(block) or blocks.is_server_result(block) or kind in ("toolUse", "toolResult"):
        return "server tool calls and their results"
    return "guardrail marks" if _guarded_text(block) else f"{kind} content"


def _without(block: Block, *names: str) -> Block:
    return {name: value for name, value in block.items() if name not in names}
