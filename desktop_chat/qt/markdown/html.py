"""Markdown to the HTML that Qt draws. HTML in the source stays text, and no image is ever loaded."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from desktop_chat.qt.controls import OPENABLE_SCHEMES
from desktop_chat.qt.markdown.chunks import MAX_COLUMNS

_RULE = re.compile(r"[-|: \t]{100,}")
_BARE_LINK = re.compile(r"(https?://(?:[^\s<>()\"`　-〿＀-￯]|\([^\s<>()]*\))+(?<![.,;:!?'*\]]))")


class _Renderer(RendererHTML):
    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return escape(f"![{tokens[idx].content}]({tokens[idx].attrs['src']})")

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        env["in_link"] = True
        return f'<a href="{escape(str(tokens[idx].attrs["href"]))}">'

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        env["in_link"] = False
        return "</a>"

    def td_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        # Qt drops a cell's borders when it has a style of its own.
        alignment = str(tokens[idx].attrs.get("style", "left")).removeprefix("text-align:")
        return f'<{tokens[idx].tag} align="{alignment}">'

    th_open = td_open

    def softbreak(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "<br>"

    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        parts = [tokens[idx].content] if env.get("in_link") else _BARE_LINK.split(tokens[idx].content)
        return "".join(
            f'<a href="{part}">{part}</a>' if index % 2 else part
            for index, part in enumerate(map(escape, parts))
        )


class Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False}, renderer_cls=_Renderer)
        self.enable(["table", "strikethrough"])
        # A definition may be in another chunk than its use, so both are shown as written.
        self.disable("reference")

    def html(self, markdown: str) -> str:
        is_too_wide = any(rule.strip("| \t").count("|") >= MAX_COLUMNS for rule in _RULE.findall(markdown))
        with self.reset_rules() if is_too_wide else nullcontext():
            if is_too_wide:
                self.disable("table")
            # Qt would show the final line break as a space.
            return str(self.render(markdown)).rstrip()

    def validateLink(self, url: str) -> bool:
        return url.partition(":")[0].lower() in OPENABLE_SCHEMES
