"""Parses what repr and pprint write. Nothing is evaluated: a constructor becomes a dict of its keywords."""

import base64
import re
from typing import Any

from desktop_chat.conversation.jsontext import MAX_NESTING
from desktop_chat.formats.reading.errors import TOO_DEEP, TextFault

# The possessive quantifiers never backtrack, which keeps time linear and memory flat.
_TOKEN = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+(?:
      (?P<mark>[][{}(),:])
    | (?P<string>(?:[bB]?[rR]?|[uU])(?:
          '{3}(?:[^'\\]++|\\.|'{1,2}+[^'\\]|'{1,2}+\\.)*+'{3}
        | "{3}(?:[^"\\]++|\\.|"{1,2}+[^"\\]|"{1,2}+\\.)*+"{3}
        | '(?:[^'\\\n]++|\\.)*+' | "(?:[^"\\\n]++|\\.)*+"))
    | (?P<label>Out\ ?\[\d*+\]:|```\w*+)
    | (?P<keyword>[^\W\d][\w.]*+)\s*+=
    | (?P<call>[^\W\d][\w.]*+)(?:\[[\w., ]*+\])?\s*+\(
    | (?P<name>-?[^\W\d][\w.]*+)
    | (?P<number>-?\d++(?:\.\d*+)?(?:[eE][-+]?\d++)?)
    | (?P<object><(?:[^<>\n]++|<[^<>\n]*+>)*+>)
    | (?P<end>\Z)
    | (?P<other>\.\.\.|.))""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(
    r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|[0-7]{1,3}|\r?\n|.)"
)
_ESCAPED = dict(zip("abfnrtv\\'\"", "\a\b\f\n\r\t\v\\'\"", strict=True)) | {"\n": "", "\r\n": ""}
_CONSTANTS = {"True": True, "False": False, "None": None, "true": True, "false": False, "null": None}
_UNSET = ("NOT_GIVEN", "Omit")
_AS_TEXT = "Python objects that JSON has no form for were kept as their printed text."


def printed_values(text: str, notes: list[str]) -> list[Any]:
    parser = _Parser(text)
    values = parser.values()
    notes += [_AS_TEXT] * parser.met_objects
    return values


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    if code in _ESCAPED:
        return _ESCAPED[code]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else match[0]


class _Parser:
    def __init__(self, text: str) -> None:
        self.met_objects = False
        self._text = text
        self._tokens = _TOKEN.finditer(text)
        self._advance()

    def values(self) -> list[Any]:
        values = []
        while self._kind != "end":
            if self._kind in ("label", "keyword"):
                self._advance()
            else:
                values.append(self._value(0))
        return values

    def _advance(self) -> None:
        match = next(self._tokens)
        self._kind: str = match.lastgroup or ""
        self._token: str = match[self._kind]
        self._start: int = match.start(self._kind)

    def _take(self, mark: str) -> bool:
        found = self._token == mark
        if found:
            self._advance()
        return found

    def _fault(self, cause: str) -> TextFault:
        return TextFault(cause, self._text, self._start)

    def _unexpected(self, wanted: str) -> TextFault:
        if self._kind == "end":
            return self._fault(f"it is cut off where {wanted} should follow")
        if self._token in ("'", '"'):
            return self._fault("a string is not closed on its line")
        if self._token == "...":
            return self._fault("a part was left out as “...”; save the whole with json.dump or repr")
        return self._fault(
            f"it is neither JSON nor printed Python: expected {wanted}, not {self._token[:30]!r}"
        )

    def _value(self, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise self._fault(TOO_DEEP)
        if self._kind == "string":
            return self._string()
        if self._kind == "call":
            return self._call(depth + 1)
        if self._take("{"):
            return self._dict(depth + 1)
        if self._take("["):
            return self._items("]", depth + 1)
        if self._take("("):
            return self._parenthesised(depth + 1)
        value = self._scalar()
        self._advance()
        return value

    def _scalar(self) -> Any:
        token = self._token
        if self._kind == "number":
            try:
                return int(token) if token.lstrip("-").isdigit() else float(token)
            except ValueError as error:
                raise self._fault("a number has too many digits") from error
        if self._kind == "object" or token in ("nan", "inf", "-inf"):
            self.met_objects = True
            return token
        if token in _CONSTANTS or token in _UNSET:
            return _CONSTANTS.get(token)
        raise self._unexpected("a value")

    def _string(self) -> str:
        """pprint writes a long string as several. Bytes become base64, as they do on the wire."""
        start, pieces, prefix = self._start, [], ""
        while self._kind == "string":
            quoted = self._token.lstrip("bBrRuU")
            prefix = self._token[: -len(quoted)].lower()
            body = quoted[3:-3].replace("\r\n", "\n") if quoted[:3] == quoted[0] * 3 else quoted[1:-1]
            pieces.append(body if "r" in prefix or "\\" not in body else _ESCAPE.sub(_unescaped, body))
            self._advance()
        if "b" not in prefix:
            return "".join(pieces)
        try:
            return base64.b64encode("".join(pieces).encode("latin-1")).decode()
        except UnicodeEncodeError as error:
            raise TextFault("bytes hold a character that is no byte", self._text, start) from error

    def _end_item(self, closer: str) -> None:
        if not self._take(",") and self._token != closer:
            raise self._unexpected(f"a comma or {closer}")

    def _items(self, closer: str, depth: int) -> list[Any]:
        items = []
        while not self._take(closer):
            items.append(self._value(depth))
            self._end_item(closer)
        return items

    def _parenthesised(self, depth: int) -> Any:
        if self._take(")"):
            return []
        first = self._value(depth)
        if self._take(")"):
            return first
        self._end_item(")")
        return [first, *self._items(")", depth)]

    def _dict(self, depth: int) -> Any:
        fields: dict[str, Any] = {}
        while not self._take("}"):
            key = self._value(depth)
            if not fields and self._token in (",", "}"):
                return self._set(key, depth)
            if isinstance(key, dict | list):
                raise self._fault("a dict has a key that JSON has no form for")
            if not self._take(":"):
                raise self._unexpected("a colon")
            fields[str(key)] = self._value(depth)
            self._end_item("}")
        return fields

    def _set(self, first: Any, depth: int) -> str:
        self.met_objects = True
        self._end_item("}")
        members = [first, *self._items("}", depth)]
        # Only scalars are shown, so that nested sets cannot double their escapes at each level.
        return "{" + ", ".join(str(member) for member in members if not isinstance(member, dict | list)) + "}"

    def _call(self, depth: int) -> Any:
        start, positional, fields = self._start, [], {}
        self._advance()
        while self._token != ")":
            if self._kind == "keyword":
                name = self._token
                self._advance()
                fields[name] = self._value(depth)
            else:
                positional.append(self._value(depth))
            self._end_item(")")
        end = self._start + 1
        self._advance()
        if not positional:
            # The SDK prints the fields that were never set, and does not send them.
            return {name: value for name, value in fields.items() if value is not None}
        if len(positional) == 1 and not fields and isinstance(positional[0], dict | list):
            return positional[0]
        self.met_objects = True
        return self._text[start:end]
