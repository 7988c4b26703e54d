"""The two-way translation between our Anthropic shapes and Bedrock Converse's JSON, with bytes as base64."""

from desktop_chat.conversation.converse.bodies import from_converse, to_converse
from desktop_chat.conversation.converse.content import block_from_converse, block_to_converse

__all__ = ["block_from_converse", "block_to_converse", "from_converse", "to_converse"]
