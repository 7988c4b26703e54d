"""Syntax highlighting."""

from html import escape

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_alias
from pygments.token import Token
from pygments.util import ClassNotFound

_CLASSES = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Tag: "keyword",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Builtin: "name",
    Token.Name.Decorator: "name",
    Token.Name.Attribute: "name",
    Token.Literal.String: "string",
    Token.Literal.Number: "number",
    Token.Generic.Inserted: "string",
    Token.Generic.Deleted: "deleted",
    Token.Generic.Heading: "name",
    Token.Generic.Subheading: "name",
}


def load_lexer(language: str) -> Lexer | None:
    """Slow the first time for each language, as its patterns are compiled."""
    try:
        lexer: Lexer = get_lexer_by_alias(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return None
    # Its first use loads more.
    highlighted("a", lexer)
    return lexer


def highlighted(code: str, lexer: Lexer) -> str:
    parts = []
    for kind, text in lexer.get_tokens(code + "\n"):
        while kind.parent is not None and kind not in _CLASSES:
            kind = kind.parent
        name = _CLASSES.get(kind)
        parts.append(f'<span class="{name}">{escape(text)}</span>' if name else escape(text))
    head, _, tail = "".join(parts).rpartition("\n")
    return head + tail
