"""A branch as Markdown, for reading. A viewer finds no HTML in it and no image to load."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

lazy from markdown_it import MarkdownIt

from desktop_chat.conversation.blocks import Block, is_server_result
from desktop_chat.conversation.citations import Citations
from desktop_chat.conversation.jsontext import pretty, well_formed
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.readable import words_in

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CODE_OR_MARKUP = re.compile(r"\\.|(?<!`)(`+)[^`]+\1(?!`)|(<|!(?=\[))")


def export(title: str, branch: Sequence[Message]) -> str:
    parts, speaker = [f"# {_literal(title or 'Conversation')}"], ""
    tools: dict[str, str] = {}
    for message in branch:
        now = "User" if message.is_prompt else "Assistant"
        if now != speaker:
            parts.append(f"## {now}")
        speaker = now
        tools |= {call.id: call.name for call in message.calls}
        citations = Citations(message.content)
        # Citations split one sentence of a reply over several blocks.
        for is_text, group in groupby(enumerate(message.content), lambda item: item[1].get("type") == "text"):
            if is_text and message.reply:
                parts.append(_prose(citations.marked(block for _, block in group)))
            else:
                parts += [
                    part for position, block in group for part in _block(block, message, position, tools)
                ]
        parts += [_prose(sources)] if (sources := citations.listed()) else []
    return "\n\n".join(parts) + "\n"


def _block(block: Block, message: Message, position: int, tools: dict[str, str]) -> Iterator[str]:
    match block.get("type"):
        case "text":
            yield _prose(str(block.get("text", "")) if message.typed is None else message.typed)
        case "thinking":
            if text := str(block.get("thinking", "")).strip():
                yield from ("**Thinking**", _fenced(text))
        case "tool_use":
            written = message.reply.fragments.get(position) if message.reply else None
            yield f"**Call: {_literal(str(block.get('name', '')))}**"
            yield _fenced(written or pretty(block.get("input")), "json")
        case "tool_result":
            tool = _literal(tools.get(str(block.get("tool_use_id")), "unknown call"))
            yield f"**{'Error' if block.get('is_error') else 'Result'}: {tool}**"
            for part in block["content"]:
                yield _fenced(str(part.get("text", ""))) if part.get("type") == "text" else _other(part)
        case _ if position < len(message.labels):
            yield f"*(Attached: {_literal(message.labels[position].name)})*"
        case _:
            yield _other(block)


def _other(block: Block) -> str:
    name = _literal(str(block.get("type")))
    if block.get("type") in ("image", "document", "redacted_thinking"):
        return f"*({name}, not shown)*"
    if is_server_result(block) and (words := words_in(block)):
        return f"**{name}**\n\n{_fenced(words)}"
    return f"**{name}**\n\n{_fenced(pretty(block), 'json')}"


def _visible(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], well_formed(text).replace("\r\n", "\n"))


def _literal(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>&~#]|\b_|_\b", r"\\\g<0>", " ".join(_visible(text).split()))


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{_visible(text)}\n{fence}"


def _prose(text: str) -> str:
    """Keeps its Markdown, unless that would bring in HTML or run on into what follows."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    lines = _visible(text).split("\n")
    blocks = [token.map for token in parser.parse("\n".join(lines)) if token.type in ("fence", "code_block")]
    code = {number for span in blocks if span for number in range(*span)}
    escaped = "\n".join(
        line if number in code else _CODE_OR_MARKUP.sub(lambda m: "\\" * bool(m[2]) + m[0], line)
        for number, line in enumerate(lines)
    )
    parser.options["html"] = True
    tokens = parser.parse(f"{escaped}\n\n---")
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    is_safe = tokens[-1].type == "hr" and not kinds & {"html_block", "html_inline", "image"}
    return escaped if is_safe else _fenced(text)
