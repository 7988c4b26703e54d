"""One pure function from a branch to the request that continues it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from desktop_chat.conversation import web
from desktop_chat.conversation.converse.tools import PLACEHOLDER_TOOL
from desktop_chat.conversation.history import History, kept_messages, sendable_history
from desktop_chat.conversation.messages import BEDROCK, Message
from desktop_chat.conversation.options import TOOL_MODES, Model, Options, Setup

_CONTENT = ("system", "tools", "messages")
MIN_THINKING_BUDGET = 1024
NO_TEMPERATURE = "the temperature (only Bedrock takes one)"
NO_THINKING = "thinking (Claude refuses it beside a temperature)"


@dataclass(frozen=True)
class Request:
    body: dict[str, Any]
    """In the shape of the Anthropic Messages API."""
    setup: Setup
    history: History
    left_behind: list[str]
    """What this request is the first to leave out, other than earlier thinking."""

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.body.items() if name not in _CONTENT}

    @property
    def unproven_part(self) -> dict[str, Any]:
        """The body from the last turn that the API has taken. What comes before needs no second check."""
        messages = self.history.messages
        prompts = (
            index
            for index in reversed(range(self.history.accepted))
            if messages[index]["role"] == "user"
            and messages[index]["content"][0].get("type") != "tool_result"
        )
        return {**self.body, "messages": messages[next(prompts, 0) :]}

    def with_settings(self, settings: dict[str, Any]) -> Request:
        content = {name: value for name, value in self.body.items() if name in _CONTENT}
        return replace(self, body=content | settings)


def choose_setup(
    branch: Sequence[Message],
    options: Options,
    definitions: list[dict[str, Any]],
    stored_setup: Callable[[str], Setup],
) -> Setup:
    """The set-up changes only at a user message: a turn keeps the one that it began with."""
    replies = [message for message in branch if message.reply and message.reply.setup]
    previous = stored_setup(replies[-1].reply.setup) if replies and replies[-1].reply else None
    if previous and not branch[-1].is_prompt:
        return previous
    # Calls in the history need their definitions, even once tools are off.
    if previous and not definitions and any(message.calls for message in replies):
        definitions = [tool for tool in previous.tools if not web.runs_on_server(tool)]
    taken = {tool["name"] for tool in definitions}
    wanted = set(options.web_tools if options.tools_on else ()) - taken
    return Setup(
        options.system, definitions + [tool for name, tool in web.DEFINITIONS.items() if name in wanted]
    )


def build_request(
    branch: Sequence[Message],
    setup: Setup,
    options: Options,
    model: Model,
    account: str,
    provider: str,
    *,
    drop_thinking: bool = False,
) -> Request:
    starts_turn = bool(branch) and branch[-1].is_prompt
    if provider == BEDROCK:
        setup = Setup(setup.system, [tool for tool in setup.tools if not web.runs_on_server(tool)])
        setup = _setup_for_converse(branch, setup, _tool_choice(options, setup, starts_turn=starts_turn))
    history = sendable_history(branch, setup, account, provider, drop_thinking=drop_thinking)
    max_tokens = min(options.max_tokens, model.max_tokens or options.max_tokens)
    temperature = options.temperature if provider == BEDROCK else None
    thinking = _thinking(options, model, max_tokens)
    unsent = NO_TEMPERATURE if temperature != options.temperature else None
    # A temperature is always a deliberate choice, while thinking is the default.
    if temperature is not None and thinking and thinking["type"] in ("adaptive", "enabled"):
        thinking, unsent = _no_thinking(model), NO_THINKING
    # What rarely changes comes first, so that stored bodies share their beginnings.
    fields = {
        "system": setup.system if setup.system.strip() else None,
        "tools": setup.tools or None,
        "messages": history.messages,
        "model": options.model,
        "max_tokens": max_tokens,
        "tool_choice": _tool_choice(options, setup, starts_turn=starts_turn),
        "thinking": thinking,
        "temperature": temperature,
        "output_config": {"effort": options.effort} if options.effort in model.efforts else None,
        "stop_sequences": list(options.stop_sequences) or None,
        "cache_control": {"type": "ephemeral"},
    }
    body = {name: value for name, value in fields.items() if value is not None}
    news = [unsent] if unsent and not _was_reported(unsent, branch, provider) else []
    return Request(body, setup, history, history.left_behind + news)


def _setup_for_converse(branch: Sequence[Message], setup: Setup, choice: dict[str, str] | None) -> Setup:
    """The tools that Converse will really get, as thinking is bound to those."""
    if any(message.calls for message in kept_messages(branch)):
        return setup if setup.tools else Setup(setup.system, [PLACEHOLDER_TOOL])
    return Setup(setup.system, []) if choice == {"type": "none"} else setup


def _was_reported(phrase: str, branch: Sequence[Message], provider: str) -> bool:
    """Since the conversation last came to this provider."""
    replies = (message.reply for message in reversed(branch) if message.reply)
    return any(phrase in r.left_behind for r in takewhile(lambda r: r.provider == provider, replies))


def _tool_choice(options: Options, setup: Setup, *, starts_turn: bool) -> dict[str, str] | None:
    if options.forces_tool and starts_turn:
        is_mode = options.tool_choice in TOOL_MODES
        return {"type": "any"} if is_mode else {"type": "tool", "name": options.tool_choice}
    usable = options.tools_on and any(tool["name"] not in options.disabled_tools for tool in setup.tools)
    if setup.tools and (options.tool_choice == "none" or not usable):
        return {"type": "none"}
    return None


def _no_thinking(model: Model) -> dict[str, Any] | None:
    off = next((kind for kind in ("disabled", "between_tools") if kind in model.thinking_types), None)
    return {"type": off} if off and model.can_think else None


def _thinking(options: Options, model: Model, max_tokens: int) -> dict[str, Any] | None:
    types = model.thinking_types
    if options.thinking == "off" and model.can_skip_thinking:
        return _no_thinking(model)
    display = "summarized" if options.thinking == "summarized" else "omitted"
    if "adaptive" in types:
        return {"type": "adaptive", "display": display}
    # The API refuses a budget beside a forced tool, and a turn cannot start to think halfway.
    if "enabled" in types and max_tokens > MIN_THINKING_BUDGET and not options.forces_tool:
        budget = max(MIN_THINKING_BUDGET, max_tokens // 2)
        return {"type": "enabled", "budget_tokens": budget, "display": display}
    return None
