"""Finds the request that a script is to repeat."""

import asyncio
import json
import re
from typing import Any

from desktop_chat.config.profiles import ANTHROPIC_ADDRESS, origin_of
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.converse import to_converse
from desktop_chat.conversation.logs import Log
from desktop_chat.conversation.messages import BEDROCK
from desktop_chat.conversation.options import Options
from desktop_chat.conversation.timeline import steps_along
from desktop_chat.formats.calling import ApiCall
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.inspection import all_steps, attempt_of, exchange
from desktop_chat.workspace.log_import import shown_log


async def api_call(chat: Chat, number: int | None) -> ApiCall:
    """With no number: a log's own, the last one sent on this branch, or the one that would continue it."""
    if number is None and (log := await shown_log(chat)) and (body := _request_in(log, chat.options)):
        return _call(chat, BEDROCK if log.dialect == "converse" else "anthropic", body, None)
    for attempt in _candidates(chat, number):
        if sent := (await exchange(chat, attempt)).request:
            return _call(chat, attempt.provider, await asyncio.to_thread(_parsed, sent), attempt)
    if number is not None:
        raise ChatError(f"This conversation has sent no request {number}.")
    provider, body = chat.backend(chat.options).provider, await chat.request_body()
    return _call(
        chat, provider, await asyncio.to_thread(to_converse, body) if provider == BEDROCK else body, None
    )


def _request_in(log: Log, options: Options) -> dict[str, Any] | None:
    """Faults and all, with only the settings added that a bare message list lacks."""
    messages = log.body["messages"][: -1 if log.ends_with_response else None]
    if not messages:
        return None
    body = {**log.body, "messages": messages}
    if log.dialect == "converse":
        return {"modelId": bedrock_model_id(options.model)} | body
    # An InvokeModel body is Anthropic's, but for its version and its model's id.
    if body.pop("anthropic_version", None):
        body["model"] = anthropic_model_id(str(body.get("model", options.model)))
    defaults = {"model": anthropic_model_id(options.model), "max_tokens": options.max_tokens}
    return body if log.has_setup else defaults | body


def anthropic_model_id(model: str) -> str:
    return re.sub(r"^.*anthropic\.(claude-.*?)(-v\d[:\d]*)?$", r"\1", model)


def bedrock_model_id(model: str) -> str:
    return re.sub(r"^claude-", "global.anthropic.claude-", model)


def _candidates(chat: Chat, number: int | None) -> list[Attempt]:
    conversation = chat.conversation
    steps = [step for step in all_steps(chat).values() if step.kind == "request"]
    if number is None:
        steps = [step for step in steps_along(conversation, conversation.branch, steps) if not step.is_sample]
        # A request that failed before it left has no body, so a few are tried.
        return [attempt_of(conversation, step) for step in reversed(steps[-20:])]
    return [attempt_of(conversation, step) for step in steps if step.id == number]


def _parsed(sent: bytes) -> dict[str, Any]:
    try:
        body = json.loads(sent)
    except (ValueError, RecursionError) as error:
        raise ChatError(f"The recorded request is damaged: {error}.") from error
    if not isinstance(body, dict):
        raise ChatError("The recorded request is not a JSON object.")
    return body


def _call(chat: Chat, provider: str, body: dict[str, Any], attempt: Attempt | None) -> ApiCall:
    backend, url = chat.backend(chat.options), attempt.url if attempt else ""
    origin = backend.account.rpartition(" at ")[2] if backend.provider == provider else ""
    if provider != BEDROCK:
        return ApiCall(False, body, _address(origin, url))
    region = re.search(r"(?:^bedrock |//bedrock-runtime\.)([a-z]{2}(?:-[a-z]+)+-\d)\b", f"{origin} {url}")
    model = {"modelId": attempt.model} if attempt else {}
    return ApiCall(True, model | body, _address(origin, url), region[1] if region else "")


def _address(origin: str, url: str) -> str:
    """Only ever on the profile's own origin: a recorded address may come from a stranger's archive."""
    if not origin.startswith("http") or origin == origin_of(ANTHROPIC_ADDRESS):
        return ""
    base = re.fullmatch(r"(https?://[\w.-]+(?::\d{1,5})?)((?:/[\w.~-]+)*?)/(?:v1/messages|model/.*)", url)
    return origin + (base[2] if base and origin_of(base[1]) == origin else "")
