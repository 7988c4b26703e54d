"""Finds the secrets in commands, addresses and headers, so that they are not shown."""

import re
from collections.abc import Iterable

from desktop_chat.tools.mcp.variables import REFERENCE

MASK = "***"
_NAME = r"(?:key|token|secret|passw(?:or)?d|pwd|credentials?|auth|authorization|cookie|signature|\bsig|_pat)"
# No spaces or shell operators: a mask must never hide part of what a command does.
_VALUE = r"(?:\$\{[^{}]*\}|[\w.~+/=%:@!*,-])+"
_MARKED = (
    rf"{_NAME}[\"']?[=:] ?[\"']?(?:(?:Bearer|Basic|Token) )?({_VALUE})",
    rf"(?:\bBearer|(?<!\S)-[\w-]*{_NAME}) (?!-)({_VALUE})",
    r"://[^/\s:@]*:([^/\s;|`()]+)@",
    r"https?://([\w.~%-]+)@",
    # Hosted servers put a token in the path, and some keys are known by their start.
    r"https?://[^\s?]*/((?=[^/]*\d)[\w=-]{32,})(?![\w.=-])",
    r"\b((?:sk-|[sr]k_live_|gh[opsu]_|github_pat_|xox[abp]-)[\w-]{16,})",
)
_SHORTEST_SECRET = 4


def is_secret_name(name: str) -> bool:
    return bool(re.search(rf"{_NAME}(?:$|[_-])", name, re.IGNORECASE))


def secrets_in(text: str) -> list[str]:
    """The values that an address or a command line marks as secret."""
    found = [secret for pattern in _MARKED for secret in re.findall(pattern, text, re.IGNORECASE)]
    return [secret for secret in found if not REFERENCE.fullmatch(secret)]


def masked(text: str, secrets: Iterable[str]) -> str:
    """A very short secret is masked only as a value, since it would also match ordinary text."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
        else:
            text = re.sub(rf"(?:^|(?<=[=:])){re.escape(secret)}(?=$|[@&])", MASK, text)
    return text
