"""A block in the form that a provider's API has for it."""

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.converse import block_to_converse
from desktop_chat.conversation.converse.travel import Journey
from desktop_chat.conversation.messages import BEDROCK, Message


def as_received(block: Block, provider: str) -> Block:
    return block_to_converse(block) if provider == BEDROCK else block


def as_sent(result: Block, provider: str) -> Block:
    (travelled,) = Journey(provider).content_of(Message(id=0, parent=0, role="user", content=[result]))
    return as_received(travelled, provider)
