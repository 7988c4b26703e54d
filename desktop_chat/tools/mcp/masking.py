"""Finds the secrets in commands, addresses and headers, so that they are not shown."""

import re
from collections.abc import Iterable
from itertools import pairwise

from desktop_chat.tools.mcp.variables import REFERENCE

MASK = "***"
_NAME = r"(?:key|token|secret|passw(?:or)?d|pwd|credentials?|auth|authorization|cookie|signature|\bsig|_pat)"
# No spaces or shell operators: a mask must never hide part of what a command does.
_VALUE = r"(?:\$\{[^{}]*\}|[\w.~+/=%:@!*,-])+"
_INLINE = re.compile(
    rf"(?:{_NAME}[\"']?[=:] ?[\"']?(?:(?:Bearer|Basic|Token) )?|\bBearer |://[^/\s:@]*:(?=[^/\s]*@))"
    rf"(?P<secret>(?<=:)[^/\s;|`()]+(?=@)|{_VALUE})"
    r"|://(?P<login>[\w.~%-]+)@",
    re.IGNORECASE,
)
_SHORTEST_SECRET = 4


def is_secret_name(name: str) -> bool:
    return bool(re.search(rf"{_NAME}(?:$|[_-])", name, re.IGNORECASE))


def secrets_in(words: Iterable[str]) -> list[str]:
    """The values that an address or a command line's words mark as secret."""
    words = list(words)
    inline = [match["secret"] or match["login"] for word in words for match in _INLINE.finditer(word)]
    flagged = [
        value
        for flag, value in pairwise(words)
        if re.fullmatch(rf"-[\w-]*{_NAME}", flag, re.IGNORECASE) and re.fullmatch(f"(?!-){_VALUE}", value)
    ]
    return [secret for secret in inline + flagged if not REFERENCE.fullmatch(secret)]


def masked(text: str, secrets: Iterable[str]) -> str:
    """A very short secret is masked only as a value, since it would also match ordinary text."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
        else:
            text = re.sub(rf"(?:^|(?<=[=:])){re.escape(secret)}(?=$|[@&])", MASK, text)
    return text
